package history

import (
	"reflect"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/rules"
)

// A Program is a service that was the user's own program, and what the run showed of its habits.
// It emits no events, so their absence from the history means nothing.
type Program struct {
	Service string `json:"service"`
	// Tags is whether it says which parts of an answer are not live: by the user's word, or because it was seen to.
	Tags bool `json:"tags,omitempty"`
	// DropsID is whether calls came from it with no request id.
	DropsID bool `json:"drops_id,omitempty"`
	// SkipsCalls is whether it left out calls while all was well, as a cache does.
	SkipsCalls bool `json:"skips_calls,omitempty"`
}

// ProgramNames returns the services that were the user's own programs.
func (h *History) ProgramNames() (names []string) {
	for _, p := range h.Programs {
		names = append(names, p.Service)
	}
	return names
}

// Hidden reports whether a service or an instance was the user's own program.
func (h *History) Hidden(name string) bool {
	return slices.ContainsFunc(h.Programs, func(p Program) bool {
		return p.Service == name || slices.ContainsFunc(h.Nodes, func(i topology.Instance) bool { return i.Name == name && i.Role == p.Service })
	})
}

// Missed reports whether a step needs a service that a program replaced, and so did not do what it says.
func (h *History) Missed(step scenario.Step) bool {
	switch {
	case len(h.Programs) == 0:
		return false
	case step.Service != "", step.Flush != "":
		return h.Hidden(step.Target())
	case step.Link != "":
		links, _ := h.Nodes.Select(step.Link)
		return slices.ContainsFunc(links, func(l topology.Link) bool { return h.Hidden(l.From) && !h.Nodes.Named(l.To)[0].IsService() })
	}
	before, after := h.Scenario.Rules, h.Scenario.Rules
	changed := func(p Program) bool { return !reflect.DeepEqual(after.Of(p.Service), before.Of(p.Service)) }
	return step.WriteRules != "" || step.Publish.Apply(&after) == nil && slices.ContainsFunc(h.Programs, changed)
}

// FirstFault returns the time of the timeline's first step, or of the first visit
// that failed if that is earlier. Until then no program has had a reason to fall back.
func (h *History) FirstFault() time.Duration {
	first := h.Scenario.Duration
	for _, step := range h.Scenario.Timeline {
		first = min(first, step.At)
	}
	for _, v := range h.Visits.All() {
		if !v.OK() {
			return min(first, v.At)
		}
	}
	return first
}

// observePrograms notes which programs tag, and which drop request ids, given the services that had calls with none.
func (h *History) observePrograms(anonymous map[string]bool) {
	if len(h.Programs) == 0 {
		return
	}
	tagged := h.taggedByPrograms()
	for i, p := range h.Programs {
		for _, callee := range h.Nodes.Callees(p.Service) {
			p.Tags, p.DropsID = p.Tags || tagged[callee], p.DropsID || anonymous[callee]
		}
		h.Programs[i] = p
	}
}

// taggedByPrograms returns the services that have a tag which no described caller can have added.
func (h *History) taggedByPrograms() map[string]bool {
	tagged := map[string]bool{}
	for _, mark := range h.Marks.List {
		for _, tag := range mark.Tags {
			tagged[tag.Service] = true
		}
	}
	for g := range h.Scenario.Rules.Guards() {
		if g.Kind == rules.FallbackGuard && !h.Hidden(g.Owner) {
			delete(tagged, g.Callee)
		}
	}
	return tagged
}

// excusePrograms takes back the findings of untagged parts, if a program's habits would explain them.
func (h *History) excusePrograms() {
	trouble, entries := h.FirstFault(), h.Scenario.Entries()
	early := map[string]bool{}
	for _, r := range h.Requests {
		if r.Untagged && r.Planned+r.Latency < trouble {
			early[entries[r.Load].Service] = true
		}
	}
	excused := false
	for i, p := range h.Programs {
		if !h.CallsOut(p) {
			continue
		}
		for entry := range early {
			p.SkipsCalls = p.SkipsCalls || !p.DropsID && h.Nodes.Reached(entry)[p.Service]
		}
		h.Programs[i], excused = p, excused || !p.Tags || p.DropsID || p.SkipsCalls
	}
	for i := range h.Requests {
		h.Requests[i].Untagged = h.Requests[i].Untagged && !excused
	}
}

// CallsOut reports whether a program has callees, and so can leave a part out of an answer.
func (h *History) CallsOut(p Program) bool {
	return len(h.Nodes.ServicesCalledBy(h.Nodes.Named(p.Service)[0])) > 0
}
