package history

import (
	"iter"
	"math"
	"slices"

	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/units"
)

var forever = units.Window{To: math.MaxInt64}

// VisitsTo returns the arrivals at a service or an instance, in order.
func (h *History) VisitsTo(name string) iter.Seq[Visit] {
	return h.VisitsIn(name, forever)
}

// VisitsIn is VisitsTo for the arrivals in a window.
func (h *History) VisitsIn(name string, w units.Window) iter.Seq[Visit] {
	named := make([]bool, len(h.Nodes))
	for i, node := range h.Nodes {
		named[i] = node.Is(name)
	}
	from, to := h.Visits.In(w)
	return func(yield func(Visit) bool) {
		for i := from; i < to; i++ {
			if v := h.Visits.Get(i); named[v.Node] && !yield(v) {
				return
			}
		}
	}
}

// Arrivals counts the calls that reached a service or an instance in a window.
func (h *History) Arrivals(name string, w units.Window, load string) int {
	n := 0
	for v := range h.VisitsIn(name, w) {
		if h.causedBy(v, load) {
			n++
		}
	}
	return n
}

// CallCounts holds how many calls each node got.
type CallCounts struct {
	nodes  topology.Topology
	counts []int
}

// To returns how many went to a service or an instance.
func (c CallCounts) To(name string) (n int) {
	for i, node := range c.nodes {
		if node.Is(name) {
			n += c.counts[i]
		}
	}
	return n
}

// CallsFor counts the calls that the requests planned in a window made, however late those calls arrived.
// A call that came from a program with no request id counts for the window in which it arrived.
func (h *History) CallsFor(w units.Window, load string) CallCounts {
	counts := make([]int, len(h.Nodes))
	for _, v := range h.Visits.All() {
		planned := v.At
		if v.Request != Outside {
			planned = h.Requests[v.Request].Planned
		}
		if h.fromLoad(v) && w.Contains(planned) && h.causedBy(*v, load) {
			counts[v.Node]++
		}
	}
	return CallCounts{h.Nodes, counts}
}

// CallsByService counts the calls that the load's requests made to each service that can be seen.
func (h *History) CallsByService() map[string]int {
	calls := map[string]int{}
	for i, count := range h.CallsFor(forever, "").counts {
		if node := h.Nodes[i]; node.Kind == topology.Service && !h.Hidden(node.Name) {
			calls[node.Role] += count
		}
	}
	return calls
}

// InFlight returns, for each of some windows that follow one another, the most
// requests that a service or an instance held at once.
func (h *History) InFlight(name string, windows ...units.Window) []int {
	return h.InFlightOf(name, "", windows...)
}

// InFlightOf is InFlight for the requests of one load, or of all if that is empty.
func (h *History) InFlightOf(name, load string, windows ...units.Window) []int {
	var open Overlap
	add := func(w units.Window) (peak int) {
		for v := range h.VisitsIn(name, w) {
			if h.causedBy(v, load) {
				peak = max(peak, open.Add(v.At, v.End()))
			}
		}
		return peak
	}
	add(units.Window{To: windows[0].From})
	peaks := make([]int, len(windows))
	for i, w := range windows {
		peaks[i] = open.At(w.From)
		peaks[i] = max(peaks[i], add(w))
	}
	return peaks
}

// fromLoad reports whether the load led to a visit. A program need not pass on the id that shows it.
func (h *History) fromLoad(v *Visit) bool {
	return v.Request != Outside || slices.ContainsFunc(h.Programs, func(p Program) bool { return p.DropsID })
}

func (h *History) causedBy(v Visit, load string) bool {
	return load == "" || v.Request != Outside && h.inLoad(&h.Requests[v.Request], load)
}
