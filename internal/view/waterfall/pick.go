// Package waterfall shows single requests: each call and attempt that one made, on its own time axis.
package waterfall

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/explain"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/units"
)

// A Source is what the numbers in a run's records refer to. Its fields are as in a [history.History].
type Source struct {
	System   system.System
	Nodes    topology.Topology
	Paths    []history.Path
	Marks    history.Marks
	Untraced bool
}

// Records are what nodes reported of some requests.
type Records struct {
	Visits   history.VisitList
	Calls    []history.Call
	Refusals []history.Refusal
}

// A Stretch is a part of a run, with two of the requests that were planned in it.
type Stretch struct {
	units.Window
	// Typical has the commonest outcome, and the median latency of those that have it.
	Typical *Waterfall
	// Bad is the slowest of those with the worst outcome. It is nil if it fared just as Typical did.
	Bad *Waterfall
	// Harm is the share of its requests that were not fresh, or not within the SLO.
	Harm float64
}

// Span says when the stretch was.
func (s Stretch) Span() string { return explain.Instant(s.From) + ".." + explain.Instant(s.To) }

// OfStory cuts a run where each chapter of its story begins, and returns the stretches that have any request.
func OfStory(h *history.History, story []explain.Chapter) (stretches []Stretch) {
	var cuts []time.Duration
	for _, chapter := range story {
		cuts = append(cuts, chapter.From)
	}
	cuts = append(cuts, checkedTimes(h.Scenario)...)
	slices.Sort(cuts)
	slo := h.SLO().Within
	source := &Source{System: h.Scenario.System, Nodes: h.Nodes, Paths: h.Paths, Marks: h.Marks, Untraced: h.Untraced}
	first, from := 0, time.Duration(0)
	for _, to := range append(cuts, h.Scenario.Duration) {
		n := sort.Search(len(h.Requests)-first, func(i int) bool { return h.Requests[first+i].Planned >= to })
		if requests := h.Requests[first : first+n]; n > 0 {
			s := source.choose(requests, func(i int) int { return first + i })
			s.Window, s.Harm = units.Window{From: from, To: to}, harm(requests, slo)
			stretches = append(stretches, s)
		}
		first, from = first+n, to
	}
	source.fill(stretches, Records{h.Visits, h.Calls, h.Refusals})
	return stretches
}

// checkedTimes returns where the first few checks begin and end, for a run whose faults are not known and so make no chapters.
func checkedTimes(s scenario.Scenario) (times []time.Duration) {
	const most = 8
	if len(s.Timeline) > 0 {
		return nil
	}
	for _, c := range s.Expect[:min(len(s.Expect), most)] {
		times = append(times, c.During.From, c.During.To)
	}
	return times
}

// Among picks from one or more requests of a run that is still going on. numbers has the number of each.
func (src *Source) Among(requests []history.Request, numbers []int, records ...Records) Stretch {
	s := src.choose(requests, func(i int) int { return numbers[i] })
	src.fill([]Stretch{s}, records...)
	return s
}

// choose returns a stretch whose requests have no rows yet.
func (src *Source) choose(requests []history.Request, number func(i int) int) Stretch {
	of := func(i int) *Waterfall {
		return &Waterfall{Number: number(i), Request: requests[i], Mark: src.Marks.Of(requests[i].Answer)}
	}
	s := Stretch{Typical: of(typicalOf(requests)), Bad: of(worstOf(requests))}
	if s.Bad.Outcome == s.Typical.Outcome && s.Bad.Latency == s.Typical.Latency {
		s.Bad = nil
	}
	return s
}

// Waterfalls returns the one or two that the stretch has.
func (s Stretch) Waterfalls() []*Waterfall {
	return slices.DeleteFunc([]*Waterfall{s.Typical, s.Bad}, func(w *Waterfall) bool { return w == nil })
}

// Kinds returns the kinds of span that its waterfalls have, in the order of a key.
func (s Stretch) Kinds() []Kind {
	used := map[Kind]bool{}
	for _, w := range s.Waterfalls() {
		for _, row := range w.Rows {
			for _, span := range row.Spans {
				used[span.Kind] = true
			}
		}
	}
	return slices.DeleteFunc([]Kind{Working, Queued, Waiting, Backoff, Wasted, Ended}, func(k Kind) bool { return !used[k] })
}

// Worst returns the index of the stretch with the most harm, or -1 if there is no stretch.
func Worst(stretches []Stretch) int {
	worst := -1
	for i, s := range stretches {
		if worst < 0 || s.Harm > stretches[worst].Harm {
			worst = i
		}
	}
	return worst
}

// typicalOf takes the median of an even sample, which spares it a long sort.
func typicalOf(requests []history.Request) int {
	const sampleSize = 1000
	var counts [len(history.Outcomes)]int
	for i := range requests {
		counts[requests[i].Outcome]++
	}
	commonest := history.Outcome(slices.Index(counts[:], slices.Max(counts[:])))
	var sample []int
	seen, every := 0, counts[commonest]/sampleSize+1
	for i := range requests {
		if requests[i].Outcome != commonest {
			continue
		}
		if seen%every == 0 {
			sample = append(sample, i)
		}
		seen++
	}
	slices.SortStableFunc(sample, func(a, b int) int { return cmp.Compare(requests[a].Latency, requests[b].Latency) })
	return sample[len(sample)/2]
}

func worstOf(requests []history.Request) (worst int) {
	badness := func(r *history.Request) int { return slices.Index(history.Outcomes[:], r.Outcome) }
	for i := range requests {
		r, w := &requests[i], &requests[worst]
		if cmp.Or(cmp.Compare(badness(r), badness(w)), cmp.Compare(r.Latency, w.Latency)) > 0 {
			worst = i
		}
	}
	return worst
}

func harm(requests []history.Request, slo time.Duration) float64 {
	harmed := 0
	for i := range requests {
		if requests[i].Outcome != history.Fresh || requests[i].Late(slo) {
			harmed++
		}
	}
	return float64(harmed) / float64(len(requests))
}
