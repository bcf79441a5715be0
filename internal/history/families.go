package history

import (
	"iter"
	"slices"
)

// Families yields each visit that the load caused, in order of arrival, with the
// visits that its calls made while it lasted. Those are good until yield returns.
//
// A visit that does not say where it came from, since a user's program called it,
// belongs to the latest open visit of its request that calls anything.
func (h *History) Families() iter.Seq2[*Visit, []*Visit] {
	return func(yield func(*Visit, []*Visit) bool) {
		calls := make([]bool, len(h.Nodes))
		for i, node := range h.Nodes {
			calls[i] = len(h.Nodes.ServicesCalledBy(node)) > 0
		}
		f := families{h: h, latest: make([]int32, len(h.Requests)), ties: make([]tie, 64), parents: h.visibleParents(), calls: calls}
		var children []*Visit
		for rows := h.Visits.rows; int(f.first) < len(rows); f.first++ {
			for ; f.next == f.first || int(f.next) < len(rows) && rows[f.next].at() <= f.tie(f.first).End(); f.next++ {
				f.add()
			}
			parent := f.tie(f.first)
			children = children[:0]
			for child := parent.lastChild; child > 0; child = f.tie(child).elder {
				children = append(children, &f.tie(child).Visit)
			}
			if slices.Reverse(children); parent.Request != Outside && !yield(&parent.Visit, children) {
				return
			}
		}
	}
}

// visibleParents returns, for each path, the nearest above it whose service records its visits.
func (h *History) visibleParents() []uint32 {
	parents := make([]uint32, len(h.Paths))
	for i, path := range h.Paths {
		parents[i] = path.Parent
		for parents[i] != NoPath && h.Hidden(h.Paths[parents[i]].Service) {
			parents[i] = h.Paths[parents[i]].Parent
		}
	}
	return parents
}

// families holds the ties of the visits from first up to next. So its memory
// grows with the visits that overlap, and not with the run.
type families struct {
	h           *History
	first, next int32
	ties        []tie // a ring, whose length is a power of two
	// latest has, for each request, one more than the index of its latest visit that calls anything.
	latest  []int32
	parents []uint32
	// calls says which nodes call anything.
	calls []bool
}

type tie struct {
	Visit
	// lastChild and elder are indexes of visits, or 0: the first visit is nobody's child.
	lastChild, elder int32
	// earlier is what latest was before this visit.
	earlier int32
}

func (f *families) tie(i int32) *tie { return &f.ties[int(i)&(len(f.ties)-1)] }

// add ties the next visit to its parent.
func (f *families) add() {
	if int(f.next-f.first) == len(f.ties) {
		f.ties = slices.Repeat(f.ties, 2)
	}
	v := f.tie(f.next)
	*v = tie{}
	f.h.Visits.Read(int(f.next), &v.Visit)
	if v.Request == Outside {
		return
	}
	unplaced := f.h.Paths[v.Path].Attempt == 0
	for i := f.latest[v.Request] - 1; i >= f.first; i = f.tie(i).earlier - 1 {
		if parent := f.tie(i); (parent.Path == f.parents[v.Path] || unplaced) && v.At <= parent.End() {
			v.elder, parent.lastChild = parent.lastChild, f.next
			break
		}
	}
	if f.calls[v.Node] {
		v.earlier, f.latest[v.Request] = f.latest[v.Request], f.next+1
	}
}
