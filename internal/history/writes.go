package history

import (
	"slices"

	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/scenario/system"
)

// Places numbers the places in a request's tree of calls, and returns that of each path.
// Paths share a place if they differ only in which attempt it was, at any depth.
func (h *History) Places() []uint32 {
	type key struct {
		parent, site uint32
		service      string
	}
	places, numbers := make([]uint32, len(h.Paths)), map[key]uint32{}
	var place func(path uint32) uint32
	place = func(path uint32) uint32 {
		if path != NoPath && places[path] == 0 {
			p := h.Paths[path]
			k := key{place(p.Parent), p.Site, p.Service}
			if numbers[k] == 0 {
				numbers[k] = uint32(len(numbers) + 1)
			}
			places[path] = numbers[k]
		}
		return places[path]
	}
	for path := range h.Paths {
		place(uint32(path))
	}
	return places
}

// A Write is one change that a request asked of a service, however often it was sent.
type Write struct {
	Request int32
	Service string
	// Done is how many times the service made it: it answered with a success, or worked on after its caller had left.
	Done int
}

// Writes returns those that arrived at any service, by that service's own word, in order of their first arrivals.
func (h *History) Writes() (writes []Write) {
	services := h.Scenario.Resolved()
	isWrite := h.writeTest(services)
	carriesOn := make([]bool, len(h.Nodes))
	for i, node := range h.Nodes {
		carriesOn[i] = h.Scenario.Sized(node.Role).KeepCancelled
	}
	places, index := h.Places(), map[Attempt]int{}
	for _, v := range h.Visits.All() {
		if v.Request == Outside || !isWrite(v) {
			continue
		}
		key := Attempt{v.Request, places[v.Path]}
		if _, known := index[key]; !known {
			index[key] = len(writes)
			writes = append(writes, Write{Request: v.Request, Service: h.Nodes[v.Node].Role})
		}
		if v.OK() || v.Status == event.Abandoned && carriesOn[v.Node] {
			writes[index[key]].Done++
		}
	}
	return writes
}

// writeTest returns a function that tells whether a visit is to an endpoint that writes.
// Where its path does not say which of a service's endpoints it is, it is a write if the load's request is.
func (h *History) writeTest(services system.System) func(*Visit) bool {
	var loadWrites []bool
	for _, entry := range h.Scenario.Entries() {
		loadWrites = append(loadWrites, services.Service(entry.Service).Endpoint(entry.Endpoint).Write)
	}
	surely, maybe := make([]bool, len(h.Paths)), make([]bool, len(h.Paths))
	byName := map[string]*system.Service{}
	for i := range services {
		byName[services[i].Name] = &services[i]
	}
	for i, path := range h.Paths {
		service := byName[path.Service]
		if service == nil || !slices.ContainsFunc(service.Endpoints, func(e system.Endpoint) bool { return e.Write }) {
			continue
		}
		unplaced := h.Untraced || path.Attempt == 0
		if unplaced && len(service.Endpoints) > 1 {
			maybe[i] = true
		} else {
			endpoint := service.Endpoint(path.Endpoint)
			surely[i] = len(service.Endpoints) == 1 || endpoint != nil && endpoint.Write
		}
	}
	return func(v *Visit) bool { return surely[v.Path] || maybe[v.Path] && loadWrites[h.Requests[v.Request].Load] }
}
