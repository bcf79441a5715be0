package history

import (
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/internal/scenario/topology"
)

// findUntagged marks each request that was served with a part missing, and no tag to say so.
func (h *History) findUntagged() {
	h.findUnanswered()
	h.findCoveredUp()
	if len(h.Programs) > 0 {
		h.excusePrograms()
	}
}

// findUnanswered holds each answer against what its services say that they answered.
// It knows of the calls that every request must make.
func (h *History) findUnanswered() {
	services, entries := h.Scenario.Resolved(), h.Scenario.Entries()
	numbers := map[string]int{}
	for i, service := range services {
		numbers[service.Name] = i
	}
	numberOf := make([]int, len(h.Nodes))
	for i, node := range h.Nodes {
		if numberOf[i] = -1; node.Kind == topology.Service {
			numberOf[i] = numbers[node.Role]
		}
	}
	// A bit for each service, for each request.
	width := (len(services) + 7) / 8
	answered := make([]byte, width*len(h.Requests))
	for _, v := range h.Visits.All() {
		if n := numberOf[v.Node]; v.Request != Outside && v.OK() && n >= 0 {
			answered[int(v.Request)*width+n/8] |= 1 << (n % 8)
		}
	}

	needs := map[uint64][]int{} // by load and mark
	for id := range h.Requests {
		r := &h.Requests[id]
		if !r.Outcome.Served() {
			continue
		}
		key := uint64(r.Load)<<32 | uint64(r.Mark)
		needed, known := needs[key]
		if !known {
			for _, target := range certainCalls(services, entries[r.Load], h.Marks.Of(r.Answer)) {
				if !h.Hidden(target.Service) {
					needed = append(needed, numbers[target.Service])
				}
			}
			needs[key] = needed
		}
		for _, n := range needed {
			r.Untagged = r.Untagged || answered[id*width+n/8]&(1<<(n%8)) == 0
		}
	}
}

// certainCalls returns the endpoints that must have answered, for an entry to give an answer with these tags.
func certainCalls(services system.System, entry system.Target, mark Mark) []system.Target {
	found, seen := []system.Target{entry}, map[system.Target]bool{}
	var follow func(steps []system.Step)
	follow = func(steps []system.Step) {
		for _, step := range steps {
			switch {
			case step.Chance < 1, step.Async, step.Cache != nil:
			case step.Call == system.Target{}:
				follow(step.Inner())
			case !seen[step.Call] && mark.Reason(step.Call.Service) == "":
				found, seen[step.Call] = append(found, step.Call), true
			}
		}
	}
	for i := 0; i < len(found); i++ {
		follow(services.Service(found[i].Service).Endpoint(found[i].Endpoint).Calls)
	}
	return found[1:]
}

// findCoveredUp is for the calls that only some requests make. It takes the caller's
// word that one failed for good, and looks for an answer that came through all the same.
func (h *History) findCoveredUp() {
	var suspects []Attempt
	for _, c := range h.Calls {
		r := &h.Requests[c.Request]
		failed := c.Last && c.Result != protocol.Answered
		if failed && r.Outcome.Served() && !r.Untagged && h.Marks.Of(r.Answer).Reason(h.Paths[c.Path].Service) == "" {
			suspects = append(suspects, Attempt{c.Request, c.Path})
		}
	}
	if len(suspects) == 0 {
		return
	}
	spoiled := h.FailedAttempts()
	for _, v := range h.Visits.All() {
		if !v.OK() {
			spoiled[Attempt{v.Request, v.Path}] = true
		}
	}
	for _, suspect := range suspects {
		r := &h.Requests[suspect.Request]
		// Every caller above it must have waited, and had a success, in the client's last attempt.
		path, used := h.Paths[suspect.Path], true
		for ; used && path.Parent != NoPath; path = h.Paths[path.Parent] {
			used = !path.Async && !spoiled[Attempt{suspect.Request, path.Parent}]
		}
		r.Untagged = r.Untagged || used && path.Attempt == r.Attempts && path != h.Paths[suspect.Path]
	}
}
