// Package kit is what every service is built on. It admits a request at the
// door, gives it a worker, and hands the service's own code its guarded callees:
//
//	deadline → rate limit → concurrency → adaptive limit → queue → worker → endpoint
//
// calls.go has what an endpoint does with those callees.
package kit

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/upstream"
	"github.com/faultshop/faultshop/resilience/adaptive"
	"github.com/faultshop/faultshop/resilience/bulkhead"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/resilience/ratelimit"
	"github.com/faultshop/faultshop/rules"
	"github.com/faultshop/faultshop/services/work"
)

// An Endpoint is one thing that a service does.
type Endpoint struct {
	// With no Method and Path, it answers every request.
	Method, Path string
	work.Job
}

// A Service is one instance of a service.
type Service struct {
	name      string
	workers   *work.Pool
	callees   []upstream.Service
	endpoints []*Endpoint
	guards    atomic.Pointer[guards]
}

// guards is one version of the rules, with the state that goes with it.
type guards struct {
	rejectStatus int
	rate         *ratelimit.Limiter
	concurrency  *bulkhead.Bulkhead
	adaptive     *adaptive.Limiter
	clients      []*upstream.Client // of each callee
}

// New returns a service with no endpoints and no guards.
func New(name string, workers *work.Pool, callees ...upstream.Service) *Service {
	s := &Service{name: name, workers: workers, callees: callees}
	unguarded := new(guards)
	for _, callee := range callees {
		unguarded.clients = append(unguarded.clients, &upstream.Client{Service: callee})
	}
	s.guards.Store(unguarded)
	return s
}

// Add adds an endpoint. Call it before the service serves.
func (s *Service) Add(e *Endpoint) { s.endpoints = append(s.endpoints, e) }

// Handle adds an endpoint that is named after its path.
func (s *Service) Handle(method, path string, handler protocol.Handler) {
	s.Add(&Endpoint{method, path, work.Job{Name: path[1:], Handler: handler}})
}

// Apply puts rules in force, all at once. Calls in progress finish under the
// guards that they hold. Calls to Apply must not overlap.
func (s *Service) Apply(r rules.Service, now, origin time.Time) {
	old := s.guards.Load()
	next := &guards{
		rejectStatus: r.RejectStatus,
		rate:         upstream.KeepLimiter(old.rate, r.Limit, origin),
		concurrency:  upstream.KeepBulkhead(old.concurrency, r.Concurrency),
		adaptive:     keepAdaptive(old.adaptive, r.AdaptiveLimit),
	}
	for _, client := range old.clients {
		next.clients = append(next.clients, client.WithRule(r.Call(client.Name), now, origin))
	}
	s.guards.Store(next)
}

// Serve implements [protocol.Handler].
func (s *Service) Serve(ctx context.Context, r *protocol.Request) protocol.Reply {
	endpoint, status := s.route(r)
	if endpoint == nil {
		return protocol.Fail(status, http.StatusText(status))
	}
	r.Notes.Endpoint = endpoint.Name
	if r.TimeLeft > 0 {
		return s.admitUntilDeadline(ctx, r, endpoint)
	}
	return s.admit(ctx, r, endpoint)
}

// admit takes a request if all the limits do. They stand before the workers' queue, so a refusal is immediate.
func (s *Service) admit(ctx context.Context, r *protocol.Request, endpoint *Endpoint) protocol.Reply {
	g := s.guards.Load()
	var charged time.Time
	if g.rate != nil {
		now := clock.Now(ctx)
		decision := g.rate.Take(now)
		charged, r.Notes.Queued = now.Add(decision.Wait), decision.Wait
		if decision.Sleep(ctx) != nil {
			return protocol.Reply{}
		}
		if !decision.Allowed {
			r.Notes.Refusal = protocol.OverLimit
			return protocol.Reject(s.name, g.rejectStatus, decision.RetryAfter)
		}
	}
	noSlot := func(guard protocol.Result) protocol.Reply {
		if g.rate != nil {
			g.rate.Refund(charged)
		}
		r.Notes.Refusal = guard
		return protocol.Reject(s.name, g.rejectStatus, 0) // a slot can come free at any moment
	}
	if g.concurrency != nil {
		if !g.concurrency.TryAcquire() {
			return noSlot(protocol.OverConcurrency)
		}
		defer g.concurrency.Release()
	}
	if g.adaptive == nil {
		return s.workers.Serve(ctx, r, &endpoint.Job)
	}
	permit, allowed := g.adaptive.Allow(clock.Now(ctx))
	if !allowed {
		return noSlot(protocol.OverAdaptiveLimit)
	}
	reply := s.workers.Serve(ctx, r, &endpoint.Job)
	permit.Done(clock.Now(ctx), reply.Status == 0 || rules.FailureOfStatus(reply.Status).Has(overload))
	return reply
}

// overload is the answers that, like none at all, show an adaptive limit to be too high.
const overload = rules.Status429 | rules.Status503 | rules.Status504

func keepAdaptive(old *adaptive.Limiter, rule *rules.AdaptiveLimit) *adaptive.Limiter {
	switch {
	case rule == nil:
		return nil
	case old != nil && old.Config() == rule.Config():
		return old
	}
	return adaptive.New(rule.Config())
}

// route returns the request's endpoint, or else the status for having none.
func (s *Service) route(r *protocol.Request) (*Endpoint, int) {
	status := http.StatusNotFound
	for _, e := range s.endpoints {
		switch {
		case e.Path == "":
			return e, 0
		case e.Path != r.Path:
		case e.Method == r.Method, e.Method == http.MethodGet && r.Method == http.MethodHead:
			return e, 0
		default:
			status = http.StatusMethodNotAllowed
		}
	}
	return nil, status
}
