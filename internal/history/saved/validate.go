package saved

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario/system"
)

// validate checks all that the readers of a history take for granted.
func validate(h *history.History) error {
	badRow := func(request int32, path uint32, node uint16) bool {
		return request < 0 || int(request) >= len(h.Requests) || int(path) >= len(h.Paths) || int(node) >= len(h.Nodes)
	}
	badRequest := func(r history.Request) bool {
		return int(r.Load) >= len(h.Scenario.Load) || int(r.Outcome) >= len(history.Outcomes) || int(r.Mark) > len(h.Marks.List)
	}
	badVisit := func(v *history.Visit) bool {
		if v.Request == history.Outside {
			return v.Path != history.NoPath || int(v.Node) >= len(h.Nodes) || v.Took < 0
		}
		return badRow(v.Request, v.Path, v.Node) || v.Took < 0
	}
	badCall := func(c history.Call) bool { return badRow(c.Request, c.Path, c.Node) || c.Result >= protocol.Results }
	badRefusal := func(r history.Refusal) bool { return badRow(r.Request, r.Path, r.Node) || r.Guard >= protocol.Results }
	badAction := func(a history.Action) bool { return a.Step < 0 || a.Step >= len(h.Scenario.Timeline) }
	badVisits, visitsInOrder, last := false, true, time.Duration(math.MinInt64)
	for _, v := range h.Visits.All() {
		badVisits = badVisits || badVisit(v)
		visitsInOrder = visitsInOrder && v.At >= last
		last = v.At
	}
	switch {
	case len(h.Nodes) == 0, len(h.Nodes) > math.MaxUint16, !isTree(h.Paths),
		slices.ContainsFunc(h.Requests, badRequest), badVisits, slices.ContainsFunc(h.Calls, badCall),
		slices.ContainsFunc(h.Refusals, badRefusal), slices.ContainsFunc(h.Actions, badAction):
		return errors.New("a row refers to something that is not there")
	case !slices.IsSortedFunc(h.Requests, func(a, b history.Request) int { return cmp.Compare(a.Planned, b.Planned) }),
		!visitsInOrder,
		!slices.IsSortedFunc(h.Events, func(a, b history.Event) int { return cmp.Compare(a.At, b.At) }):
		return errors.New("its rows are not in order of time")
	}
	return nil
}

// isTree reports whether every path leads up to the load, through the gateway and the deepest chain of services at most.
func isTree(paths []history.Path) bool {
	for _, path := range paths {
		for depth := 0; path.Parent != history.NoPath; depth++ {
			if int(path.Parent) >= len(paths) || depth > system.MaxDepth {
				return false
			}
			path = paths[path.Parent]
		}
	}
	return len(paths) > 0
}
