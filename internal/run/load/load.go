// Package load sends a scenario's requests.
//
// In an open loop, each request starts when the schedule says, beside those that are
// still waiting, and its latency counts from that planned start. A
// generator that waited for answers would send less just when the system is
// slow, and would miss most of the slowness. closed.go has clients that do wait.
package load

import (
	"context"
	"sync"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/token"
	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/internal/upstream"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/rules"
	"github.com/faultshop/faultshop/services/catalogue"
)

// MaxInFlight bounds the generator's memory. At this many it stops keeping to
// its schedule, and the run is inconclusive.
const MaxInFlight = 50_000

// A Recorder hears of each request, as history.Recorder does.
type Recorder interface {
	Plan(history.Request) (id int)
	Complete(id int, request history.Request, reply protocol.Reply)
}

// A Generator is a system's clients.
type Generator struct {
	// Scenario gives the system. Its own load plays no part.
	Scenario scenario.Scenario
	// Reach returns the way to nginx, or to a service, for as long as life lasts.
	Reach    func(life context.Context, role string) upstream.Service
	Key      token.Key
	Recorder Recorder
	Random   random.Source
	// Origin is the start of the run.
	Origin time.Time
	// Overran is called when a closed loop goes past MostRequests, if that is set.
	MostRequests int
	Overran      func()

	// Users last from one Play to the next, which may overlap.
	mu          sync.Mutex
	users       uint32
	usersByLoad map[string]*userSet
	// due is when the next request of an open loop is, and picked how many they have had.
	due    time.Duration
	picked int32
}

// Play sends the load of a run of the given length, and returns when every
// request has ended, or soon after ctx does.
func (g *Generator) Play(ctx context.Context, loads []scenario.Load, length time.Duration) {
	g.PlayWhile(ctx, ctx, loads, length)
}

// PlayWhile is Play that starts no more requests once wanted has ended, and
// lets those in flight finish. Wanted must end when ctx does.
func (g *Generator) PlayWhile(ctx, wanted context.Context, loads []scenario.Load, length time.Duration) {
	life, cancel := clock.WithCancel(ctx)
	defer cancel()
	var open []*stream
	var sending, looping clock.Group
	defer sending.Wait(ctx)
	defer looping.Wait(ctx)
	for _, s := range g.prepare(life, loads, length) {
		if s.Clients == 0 {
			open = append(open, s)
		}
		for n := range s.Clients {
			looping.Go(ctx, func(ctx context.Context) { g.loop(ctx, wanted, s, n) })
		}
	}
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.due = clock.Forever
	}()

	for s := range schedule(open) {
		u, luck := g.pick(s)
		if clock.Sleep(wanted, s.next-clock.Since(ctx, g.Origin)) != nil {
			return
		}
		for sending.Len() >= MaxInFlight {
			if clock.Sleep(wanted, time.Millisecond) != nil {
				return
			}
		}
		request := u.request(s, s.next)
		id := g.Recorder.Plan(request)
		sending.Go(ctx, func(ctx context.Context) { g.send(ctx, s, u, id, luck, request) })
	}
}

func (g *Generator) prepare(life context.Context, loads []scenario.Load, length time.Duration) (streams []*stream) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.usersByLoad == nil {
		g.usersByLoad = map[string]*userSet{}
	}
	services, reached := g.Scenario.Resolved(), map[string]upstream.Service{}
	for i, load := range loads {
		if load.Name == "" || g.usersByLoad[load.Name] == nil {
			g.usersByLoad[load.Name] = new(userSet)
		}
		s := &stream{Load: load, index: i, span: load.Span(length), random: g.Random.Of("load").N(i), users: g.usersByLoad[load.Name]}
		*s.users = append(*s.users, make(userSet, max(load.Users-len(*s.users), 0))...)
		var role string
		role, s.method, s.path = g.address(services, g.Scenario.Entry(load))
		if _, ok := reached[role]; !ok {
			reached[role] = g.Reach(life, role)
		}
		rule := rules.Dependency{Call: rules.Call{Timeout: load.Timeout, Retry: load.Retry}}
		s.client = upstream.Client{Service: reached[role]}.WithRule(rule, g.Origin, g.Origin)
		s.root = random.Source(0).Of(role).Of(s.method).Of(s.path)
		streams = append(streams, s)
	}
	return streams
}

// address returns where, and how, a client asks for an endpoint.
func (g *Generator) address(services system.System, entry system.Target) (role, method, path string) {
	endpoint := services.Service(entry.Service).Endpoint(entry.Endpoint)
	switch {
	case g.Scenario.Front:
		return protocol.Nginx, endpoint.Method, "/" + entry.Service + endpoint.Path
	case g.Scenario.Described():
		return entry.Service, endpoint.Method, endpoint.Path
	case entry == system.ShopOrder:
		return protocol.Nginx, endpoint.Method, "/api/order"
	}
	return protocol.Nginx, endpoint.Method, "/api/product/detail"
}

// send makes a request. Its random draws follow from luck, which is the same on every runtime and under any rules.
func (g *Generator) send(ctx context.Context, s *stream, u *user, id int, luck int32, request history.Request) {
	request.Lag = history.ToMicros(clock.Since(ctx, g.Origin) - request.Planned)
	source := g.Random.N(int(luck))
	call := protocol.Request{
		Method: s.method, Path: s.path, Token: &u.token, Simulated: u.simulated,
		Trace: protocol.Trace{Request: int32(id), Shift: luck - int32(id), Key: s.key(id, source), Path: s.root},
	}
	if len(g.Scenario.System) == 0 {
		call.Query = catalogue.Get(1 + int(source.Float()*catalogue.Size)).Query()
	}
	reply, _ := s.client.Call(ctx, &call) // with an error, the reply says all that the client saw
	request.Attempts, request.Latency = call.Trace.Attempt, clock.Since(ctx, g.Origin)-request.Planned
	g.Recorder.Complete(id, request, reply)
}
