package check

import (
	"slices"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/internal/words"
)

// duplicates counts the requests of which some write was done more than once.
func (w window) duplicates(bound scenario.Bound) measurement {
	repeated, arrived := map[int32]bool{}, false
	for _, write := range w.h.Writes() {
		r := w.h.Requests[write.Request]
		if !w.Window.Contains(r.Planned) || w.load != "" && w.h.Scenario.Load[r.Load].Name != w.load {
			continue
		}
		arrived = true
		if write.Done > 1 {
			repeated[write.Request] = true
		}
	}
	m := w.amount(len(repeated), bound)
	if m.partial = w.unseenWrites(); m.partial == nil && !arrived {
		m.partial = noWriteArrived
	}
	return m
}

// unseenWrites says why a write can have been repeated with no sign of it, if so.
func (w window) unseenWrites() words.Phrase {
	writers := map[string]bool{}
	for _, service := range w.h.Scenario.Resolved() {
		writers[service.Name] = slices.ContainsFunc(service.Endpoints, func(e system.Endpoint) bool { return e.Write })
		// One that passes its writes on is judged where they arrive.
		if writers[service.Name] && w.h.Hidden(service.Name) && !w.callsWriter(service) {
			return writesToProgram.With(service.Name)
		}
	}
	for _, v := range w.h.Visits.All() {
		if role := w.h.Nodes[v.Node].Role; v.Request == history.Outside && writers[role] && w.Window.Contains(v.At) {
			return anonymousWrites.With(role)
		}
	}
	return nil
}

func (w window) callsWriter(service system.Service) bool {
	services := w.h.Scenario.Resolved()
	for _, e := range service.Endpoints {
		for step := range system.Walk(e.Calls) {
			if step.Call.Service != "" && services.Service(step.Call.Service).Endpoint(step.Call.Endpoint).Write {
				return true
			}
		}
	}
	return false
}
