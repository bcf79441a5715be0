package explain

import (
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
)

// A survey is a history, counted up for each service, link and guard.
type survey struct {
	*history.History
	*graph
	*rulebook

	eventsOf map[string][]*history.Event
	slo      time.Duration
	// slowRequests took that or longer, and slowTime in all.
	slowRequests int
	slowTime     time.Duration

	// places is the history's Places. For each, lastRequest and lastParent say what last arrived there.
	places      []uint32
	lastRequest []*history.Request
	lastParent  []*attempt
	// children is room for criticalPath.
	children []*attempt
}

func newSurvey(h *history.History) *survey {
	s := &survey{History: h, graph: newGraph(h), slo: h.SLO().Within, places: h.Places()}
	s.rulebook, s.eventsOf = newRulebook(h, s.graph), map[string][]*history.Event{}
	for i, e := range h.Events {
		s.eventsOf[e.Node] = append(s.eventsOf[e.Node], &h.Events[i])
	}
	s.lastRequest, s.lastParent = make([]*history.Request, len(h.Paths)), make([]*attempt, len(h.Paths))
	t := newTracer(h, s.graph)
	var steps []time.Duration
	for _, step := range h.Scenario.Timeline {
		steps = append(steps, step.At)
	}
	slices.Sort(steps)
	for r, attempts := range t.traces() {
		for ; len(steps) > 0 && steps[0] <= r.Planned; steps = steps[1:] {
			for _, v := range s.services {
				v.full.interrupt()
			}
		}
		for i := range attempts {
			s.countAttempt(r, &attempts[i])
		}
		if h.Untraced { // without the callers' word, a slow link would pass for a slow caller
			continue
		}
		for i := len(attempts) - 1; i >= 0; i-- {
			s.assess(r, &attempts[i])
		}
		if r.Late(s.slo) {
			s.chargeRequest(r, attempts)
		}
	}
	s.countRefusals()
	s.replayGuards(t)
	s.measureDemand()
	return s
}

func (s *survey) countAttempt(r *history.Request, a *attempt) {
	l := a.link
	if a.visit != nil {
		s.countArrival(r, a)
	}
	if a.resent {
		return
	}
	l.attempts++
	if a.path.Async && a.visit != nil {
		l.behind.add(a.end, a.at-a.begin+a.visit.Queued.Duration())
	}
	l.longest = max(l.longest, a.end-a.begin)
	l.results[a.result].add(a.at, a.end-a.at)
	switch {
	case a.result.Refused():
	case a.path.Cause == protocol.Hedge && a.result == protocol.Answered:
		l.copies, l.wins = l.copies+1, l.wins+1
	case a.path.Cause == protocol.Hedge:
		l.copies++
	case a.path.Cause == protocol.MeshRetry:
		l.byMesh++
	}
	if a.result == protocol.Answered || a.result == protocol.Outrun {
		return
	}
	l.failed++
	switch node, known := a.node(); {
	case known && a.result.Refused():
		s.guardAt(node, a.begin, l.to.name, a.result.String()).stopped.add(a.at, 0)
	case known && a.result == protocol.TimedOut:
		s.timeoutAt(node, a.begin, l.to.name, a.end-a.at).timedOut.add(a.end, 0)
	}
}

// countArrival tells a repeat from a call that was needed.
func (s *survey) countArrival(r *history.Request, a *attempt) {
	l, place := a.link, s.places[a.visit.Path]
	l.arrivals++
	l.to.arrivals++
	if s.lastRequest[place] != r {
		l.original++
		l.to.needed++
	}
	if s.lastRequest[place] != r || s.lastParent[place] != a.parent {
		l.needed++
	}
	s.lastRequest[place], s.lastParent[place] = r, a.parent
}

func (s *survey) countRefusals() {
	for _, refusal := range s.Refusals {
		key := refusal.Guard.String()
		if refusal.Guard == protocol.QueueFull {
			s.byName[s.Nodes[refusal.Node].Role].overflowed.add(refusal.At, 0)
			continue
		}
		if refusal.Guard == protocol.OverPerUser && s.Requests[refusal.Request].VIP {
			key = vipKey
		}
		s.guardAt(int(refusal.Node), refusal.At, "", key).stopped.add(refusal.At, 0)
	}
}
