package explain

import (
	"math"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario/system"
)

// A record is an attempt as its caller's guards saw it.
type record struct {
	// since is when the call's first attempt began. sent is at, unless the mesh made earlier tries for the same attempt.
	since, sent, begin, at, end time.Duration
	node                        int
	status                      uint16
	result                      protocol.Result
	// own is unset for a mesh's try that another followed, of which the caller's guards hear nothing.
	first, last, own, write bool
}

// replayGuards goes through the traces again, and puts the attempts on a few links to their limits and their breakers.
func (s *survey) replayGuards(t *tracer) {
	if s.Untraced {
		return
	}
	wanted := false
	for _, g := range s.guards {
		switch l := g.link; {
		case l == nil:
		case g.isLimit():
			l.limits, wanted = append(l.limits, g), true
		case l.replays == nil && g.isBreakerWithBadCalls():
			l.replays = s.newReplays(l)
			wanted = wanted || len(l.replays) > 0
		}
	}
	if !wanted {
		return
	}
	for request, attempts := range t.traces() {
		for i := range attempts {
			if a := &attempts[i]; (a.link.limits != nil || a.link.replays != nil) && !a.resent {
				s.replay(a, request.Planned)
			}
		}
	}
	for _, l := range s.links {
		s.askBefore(l, math.MaxInt64)
		for _, r := range l.replays {
			r.tellBefore(math.MaxInt64)
		}
	}
}

// replay takes an attempt of the request that was planned at some time. No later request has anything before that.
func (s *survey) replay(a *attempt, planned time.Duration) {
	l := a.link
	r, known := s.recordOf(a)
	if !known {
		return
	}
	if l.limits != nil {
		l.asks.Add(r.at, 0, r)
		s.askBefore(l, planned)
	}
	if replay := l.replays[r.node]; replay != nil {
		replay.add(r, planned)
	}
}

// askBefore puts a link's attempts from before some time to its limits, in order.
func (s *survey) askBefore(l *link, before time.Duration) {
	for l.asks.Next() < before {
		s.askOnLink(l, l.asks.Pop())
	}
}

// recordOf returns an attempt's record, if it is known which instance made it.
func (s *survey) recordOf(a *attempt) (r record, known bool) {
	node, known := a.node()
	if !known {
		return r, false
	}
	r = record{begin: a.begin, at: a.at, end: a.end, node: node, result: a.result, first: a.path.Attempt <= 1, last: a.last(), own: true}
	if a.visit != nil {
		r.status = a.visit.Status
	}
	if a.call != nil { // of which a is only the last part, if it was resent
		r.begin, r.at = a.call.At-a.call.Waited.Duration(), a.call.At
	}
	r.since, r.sent, r.write = r.begin, r.at, s.isWrite(a.path)
	if a.parent != nil && (!r.first || !r.last) {
		r.placeAmongSiblings(a)
	}
	return r, true
}

// placeAmongSiblings fills in what only the other attempts of the same call show.
func (r *record) placeAmongSiblings(a *attempt) {
	sought := a.path.Cause == protocol.MeshRetry
	for other := range a.parent.children { // from the latest back
		if other.link != a.link || other.path.Site != a.path.Site {
			continue
		}
		byMesh := other.path.Cause == protocol.MeshRetry
		if other.path.Attempt == 1 {
			r.since = other.begin
		}
		if byMesh && other.path.Attempt == a.path.Attempt+1 {
			r.own = false
		}
		if sought && !byMesh && other.path.Attempt < a.path.Attempt {
			r.sent, sought = other.at, false
		}
	}
}

func (s *survey) isWrite(path *history.Path) bool {
	endpoints := s.described[path.Service]
	return slices.ContainsFunc(endpoints, func(e system.Endpoint) bool { return e.Write && (len(endpoints) == 1 || e.Name == path.Endpoint) })
}
