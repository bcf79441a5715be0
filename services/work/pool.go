// Package work gives a service a finite capacity: so many workers, a queue for
// them, and a time that each request takes.
//
// That time is spent asleep, not computing, so a service of 6 workers and 40 ms
// holds 150 requests a second on any laptop, and in virtual time too.
package work

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/resilience/bulkhead"
	"github.com/faultshop/faultshop/resilience/clock"
)

// A Job is one kind of request, as a worker sees it.
type Job struct {
	// Name is the endpoint's, for faults that strike only that.
	Name string
	// Latency, if set, replaces the pool's.
	Latency *Latency
	// Errors is the share that fails when nothing is wrong.
	Errors  units.Share
	Handler protocol.Handler

	begun       atomic.Int64
	prepare     sync.Once
	serviceTime logNormal
}

// A Pool is the workers of one instance.
type Pool struct {
	config        Config
	random        random.Source
	life          context.Context
	abandon       context.CancelFunc
	detached      atomic.Int64
	workers       *bulkhead.Bulkhead
	faults        atomic.Pointer[Faults]
	begun, served atomic.Int64
	meter         *meter // nil unless the pool is measured
}

// unbounded is more workers, or places in a queue, than any run can use.
const unbounded = 1 << 30

// NewPool returns idle workers. Work that outlives its caller ends with life.
func NewPool(life context.Context, config Config, source random.Source) *Pool {
	queue := config.Queue
	if queue < 0 {
		queue = unbounded
	}
	p := &Pool{config: config, random: source, workers: bulkhead.NewQueued(0, queue)}
	p.life, p.abandon = clock.WithCancel(life)
	p.workers.SetNewestFirst(config.NewestFirst)
	p.SetFaults(nil)
	return p
}

// SetWarm takes away the whole penalty of a pool that is [Cold], or brings it back.
func (p *Pool) SetWarm(warm bool) {
	if p.served.Store(0); warm && p.config.Cold != nil {
		p.served.Store(int64(p.config.Cold.Calls))
	}
}

// Check waits for a worker as a request does, and holds it for a health check. It reports whether both went well.
func (p *Pool) Check(ctx context.Context, healthy func() bool) bool {
	if _, admitted := p.queue(ctx, new(protocol.Request)); !admitted {
		return false
	}
	defer p.workers.Release()
	return healthy()
}

// Detached returns how many requests are in progress that their callers' leaving does not end.
func (p *Pool) Detached() int { return int(p.detached.Load()) }

// Abandon ends them, and any that come later.
func (p *Pool) Abandon() { p.abandon() }

// SetFaults replaces the faults in force.
func (p *Pool) SetFaults(faults Faults) {
	p.faults.Store(&faults)
	p.workers.SetLimit(faults.WorkersLeft(cmp.Or(p.config.Workers, unbounded)))
}

// Serve runs a job on a worker, after the queue and the service time. The worker
// is held until its handler returns, as a server's thread is while it waits for
// other services.
func (p *Pool) Serve(ctx context.Context, r *protocol.Request, job *Job) protocol.Reply {
	if p.config.KeepCancelled {
		return p.serveRegardless(ctx, r, job)
	}
	if reply, admitted := p.queue(ctx, r); !admitted {
		return reply
	}
	return p.work(ctx, r, job)
}

// work runs a job on the worker that it was given.
func (p *Pool) work(ctx context.Context, r *protocol.Request, job *Job) protocol.Reply {
	defer p.workers.Release()
	source, faults := r.Trace.Random(p.random), *p.faults.Load()
	took, n := p.serviceTime(job, source), p.count(job, faults)
	if p.meter != nil {
		p.meter.add(clock.Now(ctx), 1, took)
		defer func() { p.meter.add(clock.Now(ctx), -1, 0) }()
	}
	if len(faults) > 0 {
		took += faults.at(job.Name).Slowdown(n, source)
	}
	if clock.Sleep(ctx, took) != nil {
		return protocol.Reply{} // nobody is left to answer
	}
	if p.config.Cold != nil {
		p.served.Add(1)
	}
	if wait, fails := p.failure(job, n, source); fails {
		if clock.Sleep(ctx, wait) != nil {
			return protocol.Reply{}
		}
		return injectedError
	}
	return job.Handler.Serve(ctx, r)
}

var (
	queueFull     = protocol.Fail(http.StatusServiceUnavailable, "the queue is full")
	queueTooSlow  = protocol.Fail(http.StatusServiceUnavailable, "no worker came free in time")
	injectedError = protocol.Fail(http.StatusInternalServerError, "injected error")
)

// queue takes a worker, and waits for one if it must.
func (p *Pool) queue(ctx context.Context, r *protocol.Request) (_ protocol.Reply, admitted bool) {
	if p.workers.TryAcquire() {
		return protocol.Reply{}, true
	}
	since, patience := clock.Now(ctx), ctx
	if p.config.QueueTimeout > 0 {
		timeout := clock.NewTimeout(ctx, p.config.QueueTimeout)
		defer timeout.Stop()
		patience = timeout.Context
	}
	err := p.workers.Acquire(patience)
	r.Notes.Queued += clock.Since(ctx, since)
	switch {
	case errors.Is(err, bulkhead.ErrFull):
		r.Notes.Refusal = protocol.QueueFull
		return queueFull, false
	case err != nil && ctx.Err() == nil:
		r.Notes.Refusal = protocol.QueueTimeout
		return queueTooSlow, false
	}
	return protocol.Reply{}, err == nil
}

// serveRegardless is Serve for a server that does not notice its caller leave. Only a deadline ends its work.
func (p *Pool) serveRegardless(ctx context.Context, r *protocol.Request, job *Job) protocol.Reply {
	own := &struct {
		request protocol.Request
		reply   protocol.Reply
		done    clock.Signal
		// begun is when it left the queue, if it has.
		begun atomic.Pointer[time.Time]
	}{request: *r}
	arrived := clock.Now(ctx)
	p.detached.Add(1)
	clock.Go(p.life, func(life context.Context) {
		defer p.detached.Add(-1)
		if deadline := own.request.Notes.Deadline; !deadline.IsZero() {
			timed := clock.NewTimeout(life, clock.Until(life, deadline))
			defer timed.Stop()
			life = timed.Context
		}
		var admitted bool
		if own.reply, admitted = p.queue(life, &own.request); admitted {
			own.begun.Store(new(clock.Now(life)))
			own.reply = p.work(life, &own.request, job)
		}
		own.done.Fire()
	})
	if own.done.Wait(ctx) != nil {
		r.Notes.Queued += cmp.Or(own.begun.Load(), new(clock.Now(ctx))).Sub(arrived)
		return protocol.Reply{}
	}
	r.Notes = own.request.Notes
	return own.reply
}

func (p *Pool) serviceTime(job *Job, source random.Source) time.Duration {
	job.prepare.Do(func() { job.serviceTime = cmp.Or(job.Latency, &p.config.Latency).logNormal() })
	d := job.serviceTime.draw(source)
	if cold := p.config.Cold; cold != nil {
		d += time.Duration(float64(cold.Latency) * max(0, 1-float64(p.served.Load())/float64(cold.Calls)))
	}
	return d
}

// failure reports whether a call fails, by a fault or as it usually may, and how long it waits first.
func (p *Pool) failure(job *Job, n int64, source random.Source) (wait time.Duration, fails bool) {
	if faults := *p.faults.Load(); len(faults) > 0 {
		wait, fails = faults.at(job.Name).Failure(n, source)
	}
	return wait, fails || job.Errors > 0 && source.Of("usual error").Float() < float64(job.Errors)
}

// count returns a call's number, for even faults: among its endpoint's calls, if a fault strikes only those.
func (p *Pool) count(job *Job, faults Faults) int64 {
	if slices.ContainsFunc(faults, func(f Fault) bool { return f.Endpoint != "" && f.Endpoint == job.Name }) {
		return job.begun.Add(1)
	}
	return p.begun.Add(1)
}
