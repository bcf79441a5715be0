package check

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/internal/words"
)

// This file tells a busy machine from a slow system.

// MaxTransit is how long after its planned start a request may reach its first service,
// 99% of the time, when nothing in the scenario holds it up.
const MaxTransit = 2 * MaxLoadLag

// Busy returns how the machine spoiled over 1% of a window, or "" if it did not.
func Busy(h *history.History, w units.Window) string {
	return words.Sentences(busy(h, w)).Say(words.English)
}

func busy(h *history.History, w units.Window) words.Phrase {
	if lag := h.LagIn(w); lag > MaxLoadLag {
		return loadLagged.With(w, units.Round(lag), MaxLoadLag)
	}
	return cmp.Or(starved(h, w), heldUp(h, w))
}

func starved(h *history.History, w units.Window) words.Phrase {
	late := map[string]time.Duration{}
	for _, s := range h.Stalls {
		late[s.Node] += max(min(s.At+s.Took, w.To)-max(s.At+event.MaxLag, w.From), 0)
	}
	// One starved node is reason enough, and then most of them are.
	for _, node := range h.Nodes {
		if late[node.Name] > w.Length()/100 {
			return nodeStarved.With(w, node.Name, event.MaxLag, units.Round(late[node.Name]))
		}
	}
	return nil
}

// heldUp is about nginx and Toxiproxy. They report no stalls, but a burst that they
// spread out for want of CPU is no longer the burst that the scenario describes.
func heldUp(h *history.History, w units.Window) words.Phrase {
	arrived, late := 0, 0
	for _, transit := range transits(h, w) {
		if arrived++; transit > MaxTransit {
			late++
		}
	}
	if late*100 <= arrived {
		return nil
	}
	return arrivedLate.With(w, MaxTransit)
}

// usualTransit is over twice the median on a machine with time to spare. Past it, the
// other hops of a page wait as well, and together they add tens of milliseconds.
const usualTransit = 8 * time.Millisecond

// fewestForMedian keeps one slow request of a quiet service from speaking for its second.
const fewestForMedian = 10

// Crowded returns how a run shows, in any one second, that it lacked a processor, or "" if it does not.
// That is too little to doubt a verdict by, but enough to bend the figures of a short window.
// It says nothing of a run with a flaw that more room would not cure.
func (run Run) Crowded() string {
	isInvariant := func(r Result) bool { return r.Line == 0 }
	if len(run.ReasonKinds) > 0 || slices.ContainsFunc(run.Failures(), isInvariant) {
		return ""
	}
	if len(run.Stalls) > 0 {
		first := run.Stalls[0]
		return fmt.Sprintf("at %s, %s woke %s late", units.Round(first.At), first.Node, units.Round(first.Took))
	}
	bySecond := make([][]time.Duration, run.Scenario.Duration/time.Second+1)
	for planned, transit := range transits(run.History, run.Whole()) {
		bySecond[planned/time.Second] = append(bySecond[planned/time.Second], transit)
	}
	for second, all := range bySecond {
		if slices.Sort(all); len(all) == 0 {
			continue
		}
		median, longest := all[len(all)/2], all[len(all)-1]
		if median > usualTransit && len(all) >= fewestForMedian || longest > MaxTransit {
			return fmt.Sprintf("at %ds, requests took %s to arrive, and up to %s", second, units.Round(median), units.Round(longest))
		}
	}
	return ""
}

// transits returns the planned start of each of a window's requests, and how long after that it
// reached a gateway, or with no front its service. It leaves out those that the scenario itself may have held up.
func transits(h *history.History, w units.Window) iter.Seq2[time.Duration, time.Duration] {
	blocked := blockedSpans(h)
	return func(yield func(planned, transit time.Duration) bool) {
		for id, first := range entryVisits(h) {
			r := h.Requests[id]
			if first < 0 || r.Attempts != 1 || !w.Contains(r.Planned) {
				continue
			}
			arrival := h.Visits.Get(int(first)).At
			met := func(span units.Window) bool { return r.Planned < span.To && arrival >= span.From }
			if !slices.ContainsFunc(blocked, met) && !yield(r.Planned, arrival-r.Planned) {
				return
			}
		}
	}
}

// blockedSpans returns when the scenario holds requests up on their way in.
func blockedSpans(h *history.History) (spans []units.Window) {
	for _, r := range h.RuleVersions() {
		if r.Nginx.LimitReq != nil && r.Nginx.LimitReq.Delay {
			return []units.Window{h.Whole()}
		}
	}
	for _, step := range h.Scenario.Timeline {
		isDoor := func(i topology.Instance) bool { return i.Kind == topology.Gateway || i.Entry }
		if slices.ContainsFunc(h.Nodes.Named(cmp.Or(topology.ParseLink(step.Link).To, step.Pause)), isDoor) {
			span := step.Span(h.Scenario.Duration)
			span.To += MaxFaultLate // for the lift, and the backlog after it
			spans = append(spans, span)
		}
	}
	return spans
}
