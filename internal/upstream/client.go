// Package upstream is how one node calls another, and keeps the guards around that in step with the rules.
// A call goes through these, each only if its rule is on:
//
//	throttle → hedge → the chain of package guard → mesh → balancer → instance
package upstream

import (
	"context"
	"time"

	"github.com/faultshop/faultshop/cluster/discovery"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/resilience/guard"
	"github.com/faultshop/faultshop/resilience/retry"
	"github.com/faultshop/faultshop/resilience/throttle"
	"github.com/faultshop/faultshop/rules"
)

// A Service is the way to another service.
type Service struct {
	Name      string
	Resolver  *discovery.Resolver
	Transport protocol.Transport
	Random    random.Source
	// Sink hears of the calls, the breakers and the ejections. It is nil for a caller that keeps its own record.
	Sink event.Sink
}

// A Client calls a service under one version of the rules. Start with
// Client{Service: s}, and make each version from the last with WithRule.
type Client struct {
	Service
	// Rule is the one in force. Do not change it.
	Rule rules.Dependency

	throttle    *throttle.Throttle
	hedgeBudget *retry.Budget
	guards      Guards
	mesh        *mesh
	balancer    *balancer
	spares      spareRequests
}

// WithRule returns the client under a new rule. A guard whose rule is unchanged keeps its state.
func (c Client) WithRule(rule rules.Dependency, now, origin time.Time) *Client {
	c.Rule, c.spares = rule, spareRequests{}
	c.throttle = keepThrottle(c.throttle, rule.Throttle, origin)
	c.hedgeBudget = keepHedgeBudget(c.hedgeBudget, rule.Hedge)
	c.guards = c.guards.WithRule(SlowAtTies(rule), now, origin, c.report)
	c.mesh = keepMesh(c.mesh, rule.Mesh)
	c.balancer = c.keepBalancer(c.balancer, rule.Call, origin)
	return &c
}

// report emits the changes that a caller could notice.
func (s Service) report(c Change) {
	if c.Before == c.After {
		return
	}
	s.Sink.Emit(event.Event{
		Kind: event.Breaker, At: c.At, Dependency: s.Name, From: string(c.Before), To: string(c.After),
		Calls: c.Counts.Calls, Slow: c.Counts.Slow, Failed: c.Counts.Failed, Detail: c.Why,
	})
}

// Call makes a request through the guards, and leaves the number of its last attempt in its trace.
func (c *Client) Call(ctx context.Context, r *protocol.Request) (reply protocol.Reply, err error) {
	log := attemptLog{client: c, trace: r.Trace, since: clock.Now(ctx)}
	switch {
	case c.throttle != nil && !c.throttle.Allow(log.since, r.Trace.Random(c.Random).Of("throttle").Float()):
		err = errThrottled
	case c.Rule.Hedge.Applies(r.IsWrite()):
		reply, err = c.hedged(ctx, r, &log)
	default:
		reply, err = c.guarded(ctx, r, &log)
	}
	if c.throttle != nil && ctx.Err() == nil && !guard.Rejected(err) { // those say nothing of the callee
		c.throttle.Record(clock.Now(ctx), err == nil)
	}
	r.Trace.Attempt = uint8(log.attempt)
	log.close(ctx, err, true)
	return reply, err
}

// guarded makes a call through the chain. Each attempt goes to an instance that has not been tried yet, while there is one.
func (c *Client) guarded(ctx context.Context, r *protocol.Request, log *attemptLog) (protocol.Reply, error) {
	guards := &c.guards.Reads
	if r.IsWrite() {
		guards = &c.guards.Writes
	}
	tried := make([]string, 0, 3)
	jitter := func(attempt int) float64 { return r.Trace.Random(c.Random).N(attempt).Float() }

	return guard.Do(ctx, guards, jitter, func(timed context.Context, attempt int) (protocol.Reply, error) {
		if c.Rule.Concurrency.Queue > 0 {
			if err := c.awaitThread(ctx, timed, log, attempt); err != nil {
				return protocol.Reply{}, err
			}
			defer c.guards.slots.Release()
		}
		if c.Rule.Deadline {
			log.deadline, _ = timed.Deadline()
		}
		if c.mesh != nil {
			return withStatus(c.throughMesh(ctx, timed, r, log, attempt))
		}
		log.begin(ctx, attempt, log.firstCause(attempt))
		reply, instance, err := c.send(ctx, timed, r, log, tried)
		tried = append(tried, instance)
		log.end(ctx, timed, reply, err)
		return withStatus(reply, err)
	})
}

// send makes the attempt that the log has begun, and names the instance that it went to.
// If timed ends before ctx does, that is the instance's fault.
func (c *Client) send(ctx, timed context.Context, r *protocol.Request, log *attemptLog, tried []string) (protocol.Reply, string, error) {
	instance := c.pick(ctx, log, log.copies, tried)
	if instance == nil {
		return protocol.Reply{}, "", ErrNoInstance
	}
	own := c.spares.get(ctx)
	*own = *r
	own.Trace.Try(log.attempt, log.cause)
	own.Replay, own.Notes.Took = c.Rule.Replay, 0
	if c.Rule.Deadline && !log.deadline.IsZero() {
		own.TimeLeft = max(clock.Until(ctx, log.deadline), 1)
	}
	reply, err := c.Transport.Send(timed, instance.Address, own)
	log.calleeTook = own.Notes.Took
	c.spares.put(ctx, own)
	if err != nil {
		reply = protocol.Reply{}
	}
	if c.balancer != nil {
		c.balancer.done(ctx, instance, reply)
	}
	return reply, instance.Name, err
}

// pick chooses the instance for an attempt, or returns nil. The copies of a hedged call also avoid each other's.
func (c *Client) pick(ctx context.Context, log *attemptLog, others *copies, tried []string) *discovery.Instance {
	switch {
	case others != nil:
		others.mu.Lock()
		defer others.mu.Unlock()
		instance := c.pick(ctx, log, nil, others.tried)
		if instance != nil {
			others.tried = append(others.tried, instance.Name)
		}
		return instance
	case c.balancer != nil:
		return c.balancer.pick(clock.Now(ctx), c.Resolver.Instances(), tried, log.attemptTrace().Random(c.Random).Of("balance"))
	}
	return c.Resolver.Pick(tried...)
}
