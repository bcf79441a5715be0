package check

import (
	"math"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/words"
	"github.com/faultshop/faultshop/rules"
)

// An audit holds a meter beside each limit, for each of its keys.
type audit struct {
	h       *history.History
	periods periods
	// routes has, for each load, a number that loads share if they surely share a route. writes says which are writes.
	routes []uint32
	writes []bool
	failed map[history.Attempt]bool
	// violation is the first that is found.
	violation words.Phrase
}

// unbounded returns the first limit that admitted more than it may, or nil.
//
// No guard is asked. A request that reached the next service was admitted, at
// some instant between the two arrivals, and every doubt about that instant is
// settled in the limit's favour. So a violation is certain, on any runtime.
func unbounded(h *history.History) words.Phrase {
	a := &audit{h: h, periods: periodsOf(h)}
	services, entries := h.Scenario.Resolved(), h.Scenario.Entries()
	for _, entry := range entries {
		call := protocol.Request{Method: services.Service(entry.Service).Endpoint(entry.Endpoint).Method}
		a.routes, a.writes = append(a.routes, uint32(slices.Index(entries, entry))), append(a.writes, call.IsWrite())
	}
	if !a.periods.limited {
		return nil
	}
	if h.Scenario.HasFront() {
		a.nginx()
	}
	for v, children := range h.Families() {
		if v.OK() && len(a.periods.byNode[v.Node]) > 0 {
			a.visit(v, children)
		}
	}
	for _, m := range a.periods.meters() {
		m.settle(a, math.MaxInt64)
	}
	return a.violation
}

// entryVisits returns, for each request, the index of its first visit, or -1.
func entryVisits(h *history.History) []int32 {
	first := slices.Repeat([]int32{-1}, len(h.Requests))
	for i, v := range h.Visits.All() {
		isDoor := h.Nodes[v.Node].Entry || h.Nodes[v.Node].Kind == topology.Gateway
		if isDoor && v.Request != history.Outside && first[v.Request] < 0 && h.Paths[v.Path].Attempt > 0 {
			first[v.Request] = int32(i)
		}
	}
	return first
}

// nginx has no visits of its own. A retried request counts once, which is in its limits' favour.
func (a *audit) nginx() {
	node := uint16(slices.IndexFunc(a.h.Nodes, func(i topology.Instance) bool { return i.Kind == topology.Nginx }))
	for id, first := range entryVisits(a.h) {
		if first < 0 {
			continue
		}
		r, v := &a.h.Requests[id], a.h.Visits.Get(int(first))
		// nginx reads its clock once for each batch of events, in whole milliseconds.
		admitted := span{r.Planned - a.periods.slack, v.At + time.Millisecond}
		p := a.periods.at(node, span{admitted.from, v.End()})
		if p == nil {
			continue
		}
		for _, l := range p.limits {
			switch {
			case l.Kind == rules.RateGuard:
				a.meter(l, r).admit(a, admitted)
			case r.Outcome.Served() && r.Attempts == 1 && p.Nginx.Retry == nil && a.h.Nodes[v.Node].Kind == topology.Gateway:
				a.meter(l, r).hold(a, r.Planned, span{v.At, v.End()})
			}
		}
	}
}

// visit counts a success against the limits at its node's door, and on its calls.
func (a *audit) visit(v *history.Visit, children []*history.Visit) {
	admitted := span{v.At, v.End()}
	if len(children) > 0 {
		admitted.to = children[0].At
	}
	p := a.periods.at(v.Node, span{v.At, v.End()})
	if p == nil {
		return
	}
	r := &a.h.Requests[v.Request]
	for _, l := range p.limits {
		switch {
		case l.Callee != "":
			a.calls(l, v, children)
		case l.Kind == rules.ConcurrencyGuard:
			a.meter(l, r).hold(a, v.At, a.atWork(v, children))
		case l.Per == "route" && a.writes[r.Load] != l.forWrites:
		case len(children) > 0 || !l.Front: // the gateway can dress a rejection as 200
			a.meter(l, r).admit(a, admitted)
		}
	}
}

// atWork returns a span in which a visit surely had its slot.
func (a *audit) atWork(v *history.Visit, children []*history.Visit) span {
	work := span{v.At + v.Queued.Duration() + time.Microsecond + a.periods.slack, v.End() - a.periods.slack}
	for _, child := range children {
		if !a.h.Paths[child.Path].Async {
			work = span{min(work.from, child.At), max(work.to, child.At)}
		}
	}
	return work
}

func (a *audit) calls(l *limit, v *history.Visit, children []*history.Visit) {
	if programCalling(a.h, l.Callee) != "" {
		return // its calls cannot be told from this caller's
	}
	for _, child := range children {
		if a.h.Nodes[child.Node].Role != l.Callee {
			continue
		}
		m := a.meter(l, &a.h.Requests[v.Request])
		if l.Kind == rules.RateGuard {
			if !l.replays {
				m.admit(a, span{v.At, child.At})
			}
		} else if a.waitedFor(child) && child.End() <= v.End() {
			m.hold(a, v.At, span{child.At, child.End()})
		}
	}
}

// waitedFor reports whether a visit's caller had its answer, and so kept its slot until then.
func (a *audit) waitedFor(v *history.Visit) bool {
	if a.failed == nil {
		a.failed = a.h.FailedAttempts()
	}
	return v.OK() && !a.h.Untraced && !a.failed[history.Attempt{Request: v.Request, Path: v.Path}]
}

// meter returns the one that a request counts against.
func (a *audit) meter(l *limit, r *history.Request) *meter {
	var key uint32
	switch l.Per {
	case "user":
		key = r.User
	case "address":
		key = r.Address
	case "route":
		key = a.routes[r.Load]
	}
	return l.meter(key, r.VIP)
}

func (a *audit) report(message words.Message, args ...any) {
	if a.violation == nil {
		a.violation = message.With(args...)
	}
}
