package explain

import (
	"cmp"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/timeheap"
	"github.com/faultshop/faultshop/services/work"
)

// A service is all the instances of one role, and what was seen of them.
type service struct {
	name  string
	index int
	size  scenario.Service
	// nodes are indexes into the history's.
	nodes []int
	// front is nginx, the gateway or the load. hidden is a user's own program. paced has a rate limit that queues.
	front, hidden, paced bool
	// joinsFetches is set if a request can wait for a cache's fetch that another began.
	joinsFetches     bool
	callers, callees []*link
	caches           []*cache
	// lifecycle has what probes and an autoscaler did to its instances.
	lifecycle []history.Event
	// ejections are those of its instances by their callers, and ejected names those instances.
	ejections tally
	ejected   []string
	// usual is the longest that its own work takes when nothing is wrong.
	usual time.Duration
	// usualIfCut is the same for work that its caller cut short, which would have taken longer.
	usualIfCut time.Duration

	slow, failing, full onset
	// badVisits counts the slow and failing visits of each of its nodes.
	badVisits          map[uint16]int
	queued, overflowed tally
	// forNobody counts the requests that it kept after their callers had left.
	forNobody int
	// arrivals are the calls that reached it, and needed is how many would have with no retry anywhere.
	arrivals, needed int
	// busy is how long its workers were held, and spent is its part of the slow requests' time.
	busy  time.Duration
	spent [uses]time.Duration
}

// A link is the calls from one service to another, and what was seen of them.
type link struct {
	from, to *service
	// pooled is set if the calls ever have a cap, and deadline if they ever pass one on. async is set if the caller does not wait for some.
	pooled, deadline, async bool

	attempts int
	results  [protocol.Results]tally
	// failed counts the attempts with no good answer, and longest is the longest that any took.
	failed  int
	longest time.Duration

	// copies are the attempts that a hedge added, and wins those of them that were answered first. byMesh are a mesh's retries.
	copies, wins, byMesh int

	// behind has the ends of its asynchronous calls, and the longest that one waited to be begun.
	behind tally

	slow, broken, late, full onset
	harms                    harms
	// arrivals are the attempts that reached the callee. needed is how many would have with no retry on this link,
	// and original how many with none anywhere.
	arrivals, needed, original int
	// awaited is how long the caller's workers waited for it, and spent is its part of the slow requests' time.
	awaited time.Duration
	spent   [uses]time.Duration
	// Its attempts are put to its limits and, by the caller's node, to those breakers that met bad calls.
	limits  []*guard
	asks    timeheap.Heap[record]
	replays map[int]*replay
}

func (l *link) String() string { return topology.Link{From: l.from.name, To: l.to.name}.String() }

func (l *link) slowestAttempt() time.Duration {
	return slices.MaxFunc(l.results[:], func(a, b tally) int { return cmp.Compare(a.longest, b.longest) }).longest
}

// A graph is the services of a run, and the links that its requests used.
type graph struct {
	// services has callees before their callers. The last is outside: nginx, or with no front the load.
	services  []*service
	byName    map[string]*service
	outside   *service
	described map[string][]system.Endpoint
	links     []*link
	// byPath has the link of each of the history's paths, and byLoad the first link of each load.
	byPath, byLoad []*link
	// exact is set in virtual time, where nothing is late without a cause.
	exact bool
	// slack is a delay too short to be called trouble.
	slack time.Duration
	// proof is how much evidence an onset needs.
	proof float64
}

func newGraph(h *history.History) *graph {
	g := &graph{byName: map[string]*service{}, slack: event.MaxLag, proof: proofFor(h.Visits.Len())}
	if g.exact = h.Runtime == "sim"; g.exact {
		g.slack = 10 * time.Millisecond
	}
	g.described = map[string][]system.Endpoint{}
	for _, s := range h.Scenario.Resolved() {
		g.described[s.Name] = s.Endpoints
	}
	outside := topology.Client
	for i, node := range h.Nodes {
		if node.Kind == topology.Nginx {
			outside = node.Role
		} else if !node.IsService() {
			continue
		}
		s := g.service(h, node.Role)
		s.nodes, s.front = append(s.nodes, i), node.Kind != topology.Service
	}
	g.outside = g.service(h, outside)
	g.outside.front = true

	for _, entry := range h.Scenario.Entries() {
		if h.Scenario.HasFront() {
			entry.Service = protocol.Gateway
		}
		g.byLoad = append(g.byLoad, g.link(g.outside, g.byName[entry.Service]))
	}
	g.byPath = make([]*link, len(h.Paths))
	known := map[[2]*service]*link{}
	for i, path := range h.Paths {
		ends := [2]*service{cmp.Or(g.byName[h.Caller(uint32(i))], g.outside), g.byName[path.Service]}
		if path.Attempt == 0 {
			ends[0] = nil
		}
		if ends[1] != nil && known[ends] == nil {
			known[ends] = g.link(g.trueCaller(h, ends[0], ends[1]), ends[1])
		}
		if g.byPath[i] = known[ends]; path.Async && known[ends] != nil {
			known[ends].async = true
		}
	}
	g.findCaches(h)
	g.addLifecycle(h)
	g.addEjections(h)
	return g
}

// service finds a service, or adds it.
func (g *graph) service(h *history.History, name string) *service {
	if s := g.byName[name]; s != nil {
		return s
	}
	s := &service{name: name, index: len(g.services), size: h.Scenario.Sized(name), hidden: h.Hidden(name), badVisits: map[uint16]int{}}
	p99, varies, errors := s.size.Latency.P99, !g.exact, 0.0
	for _, e := range g.described[name] {
		latency := cmp.Or(e.Latency, &s.size.Latency)
		p99, varies, errors = max(p99, latency.P99), varies || latency.P50 < latency.P99, max(errors, float64(e.Errors))
		s.usualIfCut = max(s.usualIfCut, g.nearP99(*latency))
	}
	s.usual = p99*3/2 + g.slack
	s.usualIfCut = cmp.Or(s.usualIfCut, s.usual)
	s.slow, s.failing, s.full = newOnset(0, g.proof), newOnset(errors, g.proof), newOnset(tail, g.proof)
	if varies {
		s.slow = newOnset(tail, g.proof)
	}
	g.services, g.byName[name] = append(g.services, s), s
	return s
}

// nearP99 returns a time that hardly more than one request in a hundred takes.
func (g *graph) nearP99(l work.Latency) time.Duration {
	if l.P50 == l.P99 {
		return l.P99 + g.slack
	}
	return max(l.P99-(l.P99-l.P50)/20, g.slack)
}

// link finds a link, or adds it.
func (g *graph) link(from, to *service) *link {
	if i := slices.IndexFunc(to.callers, func(l *link) bool { return l.from == from }); i >= 0 {
		return to.callers[i]
	}
	rare, common := newOnset(0, g.proof), newOnset(tail, g.proof)
	l := &link{from: from, to: to, slow: common, broken: rare, late: common, full: common}
	if g.exact {
		l.slow = rare
	}
	g.links, from.callees, to.callers = append(g.links, l), append(from.callees, l), append(to.callers, l)
	return l
}

// trueCaller allows for a user's program, which has no place of its own in the paths of its calls.
func (g *graph) trueCaller(h *history.History, named, callee *service) *service {
	makesCall := func(s *service) bool { return slices.Contains(h.Nodes.Callees(s.name), callee.name) }
	if named != nil && makesCall(named) {
		return named
	}
	for _, hidden := range []bool{true, false} {
		if i := slices.IndexFunc(g.services, func(s *service) bool { return s.hidden == hidden && makesCall(s) }); i >= 0 {
			return g.services[i]
		}
	}
	return g.outside
}
