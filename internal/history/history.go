// Package history is the record of a run, and the only evidence about it.
//
// It holds each request as its client saw it, each arrival at a service, and
// each fault, breaker transition and change of rules. Checks, reports and the
// live page all read it through the methods here, so they cannot disagree.
// Times count from the start of the run.
package history

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/rules"
)

// A History is one run of one variant. Its lists are in order of time, and its Calls in order of their ends.
type History struct {
	Scenario scenario.Scenario
	Runtime  string
	Nodes    topology.Topology
	// Programs are the services that were the user's own programs.
	Programs []Program
	// Wall is how long the run really took.
	Wall time.Duration

	Requests []Request
	// Marks are what the answers to Requests said of themselves.
	Marks Marks
	// Paths, Visits, Calls and Refusals are the traces of the requests: see trace.go.
	Paths    []Path
	Visits   VisitList
	Calls    []Call
	Refusals []Refusal
	// Untraced is set for a run that was saved before callers were heard. It has no Calls and no
	// Refusals, its visits have no time queued, and its paths do not tell attempts apart.
	Untraced bool

	Events  []Event
	Actions []Action
	// LocalShare is when gateways decided without Redis.
	LocalShare []time.Duration
	// Stalls are when the machine kept a node waiting. Virtual time has none.
	Stalls []Stall
	// InconclusiveReasons are the runtime's reasons not to trust this record.
	InconclusiveReasons []string
}

// A Stall is a node that should have woken At, and did so Took later.
type Stall struct {
	At   time.Duration `json:"at"`
	Took time.Duration `json:"took"`
	Node string        `json:"node"`
}

// An Event is anything else that a node reported. Its fields are those of an
// event.Event, but they are also the saved format, which must not change with that.
type Event struct {
	At   time.Duration `json:"at"`
	Kind event.Kind    `json:"kind"`
	Node string        `json:"node"`

	Dependency string `json:"dependency,omitempty"`
	From       string `json:"from,omitempty"`
	To         string `json:"to,omitempty"`
	Calls      int    `json:"calls,omitempty"`
	Slow       int    `json:"slow,omitempty"`
	Failed     int    `json:"failed,omitempty"`

	Version int    `json:"version,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// An Action is the beginning or the end of a step of the timeline, as it really happened.
type Action struct {
	// At is when the action was begun, and Late how long after its planned time it was confirmed.
	At   time.Duration `json:"at"`
	Late time.Duration `json:"late,omitempty"`
	// Step is an index into the scenario's timeline.
	Step int  `json:"step"`
	Lift bool `json:"lift,omitempty"`
	// Version is the version of the rules that the action wrote.
	Version int    `json:"version,omitempty"`
	Error   string `json:"error,omitempty"`
}

// Whole returns the window from the run's start to its end.
func (h *History) Whole() units.Window { return units.Window{To: h.Scenario.Duration} }

// FirstVersion is the version of the rules that a run starts with.
const FirstVersion = 1

// RuleVersions returns the rules that were published, by version.
func (h *History) RuleVersions() map[int]rules.Rules {
	current := h.Scenario.Rules
	versions := map[int]rules.Rules{FirstVersion: current}
	for _, action := range h.Actions {
		if patch := h.Scenario.Timeline[action.Step].Publish; !patch.IsZero() && patch.Apply(&current) == nil {
			versions[action.Version] = current
		}
	}
	return versions
}

// Digest returns a hash of everything that happened. Runs with the same digest
// were the same to the nanosecond.
func (h *History) Digest() string {
	hash := sha256.New()
	out := bufio.NewWriter(hash)
	write := func(a, b, c, d uint64) {
		row := out.AvailableBuffer()
		for _, n := range [...]uint64{a, b, c, d} {
			row = binary.LittleEndian.AppendUint64(row, n)
		}
		_, _ = out.Write(row) // a hash never fails
	}
	for _, r := range h.Requests {
		write(uint64(r.Planned), uint64(r.Latency), uint64(r.User)<<32|uint64(r.Mark), uint64(r.Status)<<8|uint64(r.Attempts))
	}
	for _, v := range h.Visits.All() {
		write(uint64(v.At), uint64(v.Took), uint64(v.Request)<<32|uint64(v.Path), uint64(v.Status)<<16|uint64(v.Node))
	}
	for _, c := range h.Calls {
		write(uint64(c.At), uint64(c.Took), uint64(c.Request)<<32|uint64(c.Path), uint64(c.Result)<<16|uint64(c.Node))
	}
	fmt.Fprint(out, h.Marks.List, h.Paths, h.Events, h.Actions, h.LocalShare)
	_ = out.Flush()
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// between returns the part of a list, sorted by time, that falls in a window.
func between[T any](list []T, w units.Window, at func(T) time.Duration) (from, to int) {
	compare := func(item T, t time.Duration) int { return cmp.Compare(at(item), t) }
	from, _ = slices.BinarySearchFunc(list, w.From, compare)
	to, _ = slices.BinarySearchFunc(list, w.To, compare)
	return from, to
}
