package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/topology"
)

// A Recorder builds a History while the run goes on. It is safe for concurrent use.
type Recorder struct {
	mu      lock
	h       History
	origin  time.Time // zero until the run begins
	streams []*stream
	paths   paths
	// anonymous holds the services that have had a call with no request id, probes aside.
	anonymous map[string]bool
	// endless is set for a run whose visits are taken as it goes.
	endless bool
}

// A lock is a mutex that can be left out.
type lock struct {
	sync.Mutex
	needless bool
}

func (l *lock) Lock() {
	if !l.needless {
		l.Mutex.Lock()
	}
}

func (l *lock) Unlock() {
	if !l.needless {
		l.Mutex.Unlock()
	}
}

// OneAtATime tells a new recorder that it will not be used concurrently, as in virtual time. That is much faster.
func (r *Recorder) OneAtATime() { r.mu.needless = true }

// A stream is the sink of one process.
type stream struct {
	*Recorder
	node             uint16
	role             random.Source
	received, newest uint64
	killed           bool
}

// spareRows is the most room that is kept for retries, and for what callers have to say.
const spareRows = 1_000_000

// NewRecorder returns a recorder for one run on the given nodes. A scenario with no load has no end: see Take.
func NewRecorder(s scenario.Scenario, runtime string, nodes topology.Topology) *Recorder {
	// Room for it all from the start, since growing would hold two copies at once. What is not used takes no memory.
	room := func(expected float64) int { return int(expected*1.01) + 1000 }
	visits := s.Calls()
	if s.HasFront() {
		visits += s.Requests()
	}
	calls := min(visits, spareRows)
	h := History{Scenario: s, Runtime: runtime, Nodes: nodes}
	h.Requests, h.Calls = roomFor[Request](room(s.Requests())), roomFor[Call](room(calls))
	h.Visits.MakeRoom(room(visits + calls))
	return &Recorder{h: h, endless: len(s.Load) == 0, paths: newPaths(), anonymous: map[string]bool{}}
}

// Hide tells a new recorder that a service is a program of the user's.
func (r *Recorder) Hide(p Program) { r.h.Programs = append(r.h.Programs, p) }

// Begin sets the instant that times count from. Earlier events are start-up, and are dropped.
func (r *Recorder) Begin(origin time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.origin = origin
}

// Plan records that a request is due, and returns its id. Ids rise from 0.
func (r *Recorder) Plan(request Request) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.h.Requests = append(r.h.Requests, request)
	return len(r.h.Requests) - 1
}

// Complete records how a planned request ended.
func (r *Recorder) Complete(id int, request Request, reply protocol.Reply) {
	r.mu.Lock()
	defer r.mu.Unlock()
	request.Answer = r.h.Marks.Read(reply)
	r.h.Requests[id] = request
}

// Act records an action of the timeline.
func (r *Recorder) Act(action Action) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.h.Actions = append(r.h.Actions, action)
}

// Note records what was done to a node from outside it.
func (r *Recorder) Note(node string, e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, inRun := r.since(e.At); inRun {
		r.h.Events = append(r.h.Events, Event{At: at, Kind: e.Kind, Node: node, From: e.From, Failed: e.Failed, Detail: e.Detail})
	}
}

// Killed excuses any events that a node's present process has lost.
func (r *Recorder) Killed(node string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		s.killed = s.killed || r.h.Nodes[s.node].Name == node
	}
}

// Stream returns the sink for one process of a node. Ask again after a restart.
func (r *Recorder) Stream(node string) event.Sink {
	r.mu.Lock()
	defer r.mu.Unlock()
	index := slices.IndexFunc(r.h.Nodes, func(i topology.Instance) bool { return i.Name == node })
	s := &stream{Recorder: r, node: uint16(index), role: roleOf(r.h.Nodes[index].Role)}
	r.streams = append(r.streams, s)
	return s
}

// since returns an instant as a time in the run, if it is one.
func (r *Recorder) since(t time.Time) (time.Duration, bool) {
	at := t.Sub(r.origin)
	return at, at >= 0 && !r.origin.IsZero()
}

func (s *stream) Emit(e event.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.received, s.newest = s.received+1, max(s.newest, e.Seq)
	at, inRun := s.since(e.At)
	switch node := s.h.Nodes[s.node]; {
	case !inRun:
	case e.Span != nil:
		s.record(e.Span, at)
	case e.Kind == event.LocalShare:
		s.h.LocalShare = append(s.h.LocalShare, at)
	case e.Kind == event.Overflowed:
		s.h.InconclusiveReasons = append(s.h.InconclusiveReasons, node.Name+" "+e.Detail)
	case e.Kind == event.Stalled:
		// A node that is paused stalls too, and that is no fault of the machine's.
		if !slices.ContainsFunc(s.h.Scenario.Timeline, func(step scenario.Step) bool { return node.Is(step.Pause) }) {
			s.h.Stalls = append(s.h.Stalls, Stall{At: at, Took: e.Took, Node: node.Name})
		}
	default:
		s.h.Events = append(s.h.Events, Event{
			At: at, Kind: e.Kind, Node: node.Name,
			Dependency: e.Dependency, From: e.From, To: e.To, Calls: e.Calls, Slow: e.Slow, Failed: e.Failed,
			Version: e.Version, Detail: e.Detail,
		})
	}
}

// Reserve keeps a row's place, so that millions of them need no sorting.
func (s *stream) Reserve(visit bool) (ticket int) {
	if s.endless {
		return 0
	}
	s.mu.Lock()
	if visit {
		ticket = reserve(&s.h.Visits.rows)
	} else {
		ticket = reserve(&s.h.Calls)
	}
	s.mu.Unlock()
	return ticket
}

// reserve adds an empty row, and returns its ticket. Spare room is empty already, and is not touched.
func reserve[T any](rows *[]T) (ticket int) {
	ticket = len(*rows) + 1
	*rows = slices.Grow(*rows, 1)[:ticket]
	return ticket
}

// place returns the index that a ticket has kept, or else that of a new row.
func place[T any](rows *[]T, ticket int) int {
	if ticket == 0 {
		ticket = reserve(rows)
	}
	return ticket - 1
}

func (s *stream) Record(span event.Span) {
	s.mu.Lock()
	if at, inRun := s.since(span.At); inRun {
		s.record(&span, at)
	}
	s.mu.Unlock()
}

func (s *stream) record(span *event.Span, at time.Duration) {
	request, path := span.Trace.Request, uint32(NoPath)
	switch {
	case request < 0 || int(request) >= len(s.h.Requests) && !s.endless:
		request = Outside
		if !strings.HasPrefix(span.ID, protocol.ProbePrefix) && span.Callee == "" {
			s.anonymous[s.h.Nodes[s.node].Role] = true
		}
	case span.Callee != "":
		path = s.paths.find(span, roleOf(span.Callee), span.Callee)
	default:
		path = s.paths.find(span, s.role, s.h.Nodes[s.node].Role)
	}
	if span.Callee != "" {
		if request != Outside {
			i := place(&s.h.Calls, span.Ticket)
			s.h.Calls[i] = Call{at, span.Took, request, path, ToMicros(span.Waited), s.node, span.Result, span.Last}
		}
		return
	}
	if span.Result.Refused() && request != Outside {
		s.h.Refusals = append(s.h.Refusals, Refusal{at, request, path, s.node, span.Result})
	}
	i := place(&s.h.Visits.rows, span.Ticket)
	s.h.Visits.Set(i, &Visit{at, span.Took, request, path, ToMicros(span.Waited), uint16(span.Status), s.node})
}

// Take returns the rows and events that have come since the last Take, in no order, and forgets
// them. It gives every path so far. It is for a run with no end, which never calls Finish.
func (r *Recorder) Take() *History {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := &History{Paths: slices.Clone(r.paths.finish()), Visits: r.h.Visits, Calls: r.h.Calls, Refusals: r.h.Refusals, Events: r.h.Events}
	r.h.Calls, r.h.Refusals = nil, nil
	r.h.Visits, r.h.Events, r.h.LocalShare, r.h.Stalls, r.streams = VisitList{}, nil, nil, nil, nil
	return taken
}

// Finish returns the history. Call it once, after every node has stopped.
func (r *Recorder) Finish() *History {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.h
	r.origin = time.Time{}
	for _, s := range r.streams {
		if s.newest > s.received && !s.killed {
			lost := fmt.Sprintf("%d of %s's events were lost", s.newest-s.received, h.Nodes[s.node].Name)
			h.InconclusiveReasons = append(h.InconclusiveReasons, lost)
		}
	}
	h.Paths, h.Marks.index = r.paths.finish(), nil
	// A place is still empty if its process ended first.
	h.Visits.finish()
	h.Calls = slices.DeleteFunc(h.Calls, func(c Call) bool { return c.Path == NoPath })
	sortByTime(h.Calls, func(c Call) time.Duration { return c.End() })
	sortByTime(h.Refusals, func(r Refusal) time.Duration { return r.At })
	slices.SortStableFunc(h.Events, func(a, b Event) int { return cmp.Compare(a.At, b.At) })
	sortByTime(h.Stalls, func(s Stall) time.Duration { return s.At })
	slices.Sort(h.LocalShare)
	h.observePrograms(r.anonymous)
	h.findUntagged()
	return &h
}

// sortByTime costs little for a list that is in order, as those of a simulation are.
func sortByTime[T any](list []T, at func(T) time.Duration) {
	for i := 1; i < len(list); i++ {
		if at(list[i]) < at(list[i-1]) {
			slices.SortFunc(list, func(a, b T) int { return cmp.Compare(at(a), at(b)) })
			return
		}
	}
}
