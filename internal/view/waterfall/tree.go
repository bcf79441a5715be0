package waterfall

import (
	"cmp"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
)

// An attempt is one try at a call, as its callee, its caller or both saw it.
type attempt struct {
	path    uint32
	visit   *history.Visit
	call    *history.Call
	refusal *history.Refusal

	children []*attempt
	// size counts it and all below it. troubled is whether any of them failed.
	size     int
	troubled bool
	shown    bool
}

// start is when the caller first wanted to make it.
func (a *attempt) start() time.Duration {
	if a.call != nil {
		return a.call.At - a.call.Waited.Duration()
	}
	return a.visit.At
}

// end is when the caller had its result.
func (a *attempt) end() time.Duration {
	if a.call != nil {
		return a.call.End()
	}
	return a.visit.End()
}

func (a *attempt) took() time.Duration { return a.end() - a.start() }

// outrun reports whether it was a copy of a hedged call that another copy beat, which is no failure.
func (a *attempt) outrun() bool { return a.call != nil && a.call.Result == protocol.Outrun }

func (a *attempt) failed() bool {
	return !a.outrun() && (a.call != nil && a.call.Result != protocol.Answered || a.visit != nil && !a.visit.OK())
}

// A trace is the attempts of one request, by path. A path has several if something
// below the guards sent the call again, as net/http and nginx can.
type trace struct {
	all    []*attempt
	byPath map[uint32][]*attempt
}

func (t *trace) add(a *attempt) {
	t.all, t.byPath[a.path] = append(t.all, a), append(t.byPath[a.path], a)
}

// latest returns the last attempt on a path to have begun by a time, or else the first, or nil.
func (t *trace) latest(path uint32, by time.Duration) (found *attempt) {
	for _, a := range t.byPath[path] {
		if found == nil || a.start() <= by {
			found = a
		}
	}
	return found
}

// traces are those of some requests, by their numbers.
type traces map[int32]*trace

// fill gives the requests of some stretches their rows, in one pass over the records.
func (src *Source) fill(stretches []Stretch, parts ...Records) {
	var waterfalls []*Waterfall
	for _, s := range stretches {
		waterfalls = append(waterfalls, s.Waterfalls()...)
	}
	wanted := traces{}
	for _, w := range waterfalls {
		wanted[int32(w.Number)] = &trace{byPath: map[uint32][]*attempt{}}
	}
	for _, part := range parts {
		wanted.addVisits(&part.Visits)
	}
	for _, part := range parts {
		wanted.addRefusals(part.Refusals)
		wanted.addCalls(part.Calls)
	}
	for _, w := range waterfalls {
		w.lay(src, wanted[int32(w.Number)].tree(src))
	}
}

func (all traces) addVisits(visits *history.VisitList) {
	for i := range visits.Len() {
		if t := all[visits.RequestOf(i)]; t != nil {
			v := visits.Get(i)
			t.add(&attempt{path: v.Path, visit: &v})
		}
	}
}

func (all traces) addRefusals(refusals []history.Refusal) {
	for i := range refusals {
		r := &refusals[i]
		if t := all[r.Request]; t != nil && len(t.byPath[r.Path]) > 0 {
			t.latest(r.Path, r.At).refusal = r
		}
	}
}

func (all traces) addCalls(calls []history.Call) {
	for i := range calls {
		c := &calls[i]
		t := all[c.Request]
		if t == nil {
			continue
		}
		if a := t.latest(c.Path, c.End()); a != nil && a.call == nil {
			a.call = c
		} else {
			t.add(&attempt{path: c.Path, call: c})
		}
	}
}

// tree returns a root that stands for the client. Each attempt hangs from the nearest above it that was recorded.
func (t *trace) tree(src *Source) *attempt {
	slices.SortStableFunc(t.all, func(a, b *attempt) int {
		return cmp.Or(cmp.Compare(a.start(), b.start()), cmp.Compare(src.Paths[a.path].Site, src.Paths[b.path].Site))
	})
	root := new(attempt)
	for _, a := range t.all {
		var parent *attempt
		for above := src.Paths[a.path].Parent; parent == nil && above != history.NoPath; above = src.Paths[above].Parent {
			parent = t.latest(above, a.start())
		}
		parent = cmp.Or(parent, root)
		parent.children = append(parent.children, a)
	}
	root.weigh(false)
	root.choose(maxRows - 1)
	return root
}

// weigh is told whether a copy above has been outrun. What was cut short by that is no trouble.
func (a *attempt) weigh(outrun bool) {
	a.size, a.troubled = 1, a.failed() && !outrun
	for _, child := range a.children {
		child.weigh(outrun || a.outrun())
		a.size, a.troubled = a.size+child.size, a.troubled || child.troubled
	}
}

// choose shows the way down from a to the trouble, or to where the time went. Then
// it shows other attempts, the troubled and the long first, until there are n.
// If they do not all fit, a branch that was well and took little of the time gets only its first row.
func (a *attempt) choose(n int) {
	var took time.Duration
	for _, child := range a.children {
		took = max(took, child.took())
	}
	allFit := a.size-1 <= n
	byInterest := func(a, b *attempt) int {
		switch {
		case a.troubled == b.troubled:
			return cmp.Compare(a.took(), b.took())
		case a.troubled:
			return 1
		}
		return -1
	}
	var candidates []*attempt
	for ; len(a.children) > 0; n-- {
		candidates = append(candidates, a.children...)
		a = slices.MaxFunc(a.children, byInterest)
		a.shown = true
	}
	for ; n > 0; n-- {
		candidates = slices.DeleteFunc(candidates, func(a *attempt) bool { return a.shown })
		if len(candidates) == 0 {
			return
		}
		next := slices.MaxFunc(candidates, byInterest)
		next.shown = true
		if allFit || next.troubled || 2*next.took() > took {
			candidates = append(candidates, next.children...)
		}
	}
}
