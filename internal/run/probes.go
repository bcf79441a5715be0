package run

import (
	"context"
	"errors"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/internal/runtime/node"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/resilience/clock"
)

// watch probes one life of an instance, until that ends.
func (d *Deployment) watch(i *instance, l *life) {
	config := i.lifecycle
	if config.Startup != nil && !l.began.IsZero() && !d.awaitStartup(i, l) {
		return
	}
	if config.Readiness != nil {
		d.supervisor.tasks.Go(l.ctx, func(context.Context) { d.watchReadiness(i, l) })
	}
	if config.Liveness == nil {
		return
	}
	for verdict := range d.prober(i, l, system.Liveness, config.Liveness).verdicts {
		if verdict.failures > 0 {
			d.replace(i, l, verdict)
			return
		}
	}
}

// awaitStartup reports whether an instance has passed its startup probe.
func (d *Deployment) awaitStartup(i *instance, l *life) bool {
	for verdict := range d.prober(i, l, system.Startup, i.lifecycle.Startup).verdicts {
		if verdict.failures > 0 {
			d.replace(i, l, verdict)
			return false
		}
		if i.lifecycle.Readiness == nil {
			d.follow(i, l, verdict)
		}
		return true
	}
	return false
}

func (d *Deployment) watchReadiness(i *instance, l *life) {
	for verdict := range d.prober(i, l, system.Readiness, i.lifecycle.Readiness).verdicts {
		d.follow(i, l, verdict)
	}
}

// follow makes an instance ready or unready, as a verdict says.
func (d *Deployment) follow(i *instance, l *life, v verdict) {
	d.change(l.ctx, i, func(ctx context.Context, i *instance) error {
		switch passed := v.failures == 0; {
		case passed == l.ready:
			return nil
		case passed:
			d.record(ctx, i, v.event(event.Ready))
		default:
			d.record(ctx, i, v.event(event.Unready))
		}
		return d.setReady(ctx, i, !l.ready)
	})
}

// The waits before restarts, which Kubernetes shows as CrashLoopBackOff. The first restart has none.
const (
	firstBackoff, lastBackoff = 10 * time.Second, 5 * time.Minute
	// backoffResetAfter is how long a life must last for the waits to begin again.
	backoffResetAfter = 10 * time.Minute
)

// exitPoll is how often an instance that was told to stop is looked at.
const exitPoll = 100 * time.Millisecond

// replace ends an instance that has failed a probe, and starts it again.
func (d *Deployment) replace(i *instance, l *life, v verdict) {
	d.change(l.ctx, i, func(ctx context.Context, i *instance) error {
		d.record(ctx, i, v.event(event.Restarted))
		if clock.Since(ctx, l.began) >= backoffResetAfter {
			i.backoff = 0
		}
		return nil
	})
	deadline := clock.Now(l.ctx).Add(v.grace)
	terminate := func(ctx context.Context, i *instance) error { return d.terminate(ctx, i, deadline) }
	d.change(l.ctx, i, terminate)
	for clock.Sleep(l.ctx, exitPoll) == nil { // the relaunch ends the life, and so does a kill
		d.change(l.ctx, i, terminate)
	}
}

// terminate tells an instance to stop, which a frozen one cannot hear, and relaunches it once it has exited or the
// deadline has passed. As with a pod, only that or its readiness probe takes it from its callers.
func (d *Deployment) terminate(ctx context.Context, i *instance, deadline time.Time) error {
	switch {
	case clock.Until(ctx, deadline) <= 0, d.hasExited(ctx, i):
		return d.relaunch(ctx, i)
	case i.running && !i.paused():
		i.running = false
		return d.Stack.Stop(ctx, i.Name)
	}
	return nil
}

func (d *Deployment) hasExited(ctx context.Context, i *instance) bool {
	if i.running {
		return false
	}
	_, err := d.status(ctx, i)
	return err != nil && !errors.Is(err, context.DeadlineExceeded)
}

// relaunch kills an instance, and starts it again after its backoff.
func (d *Deployment) relaunch(ctx context.Context, i *instance) error {
	i.clearEndlessFaults()
	if err := d.kill(ctx, i); err != nil {
		return err
	}
	d.newLife(i)
	d.later(i, i.backoff, d.launch)
	i.backoff = min(max(2*i.backoff, firstBackoff), lastBackoff)
	return nil
}

// A prober sends one kind of probe to one life of an instance.
type prober struct {
	system.Probe
	kind string
	life context.Context
	due  time.Time
	send func(context.Context, node.Query) (node.Status, error)
}

// A verdict is enough results in a row.
type verdict struct {
	kind  string
	grace time.Duration
	// failures is 0 for a pass. last is how the last probe ended.
	failures int
	last     protocol.Result
}

func (v verdict) event(kind event.Kind) event.Event {
	return event.Event{Kind: kind, Detail: v.kind, Failed: v.failures, From: v.last.String()}
}

// prober returns one whose first probe falls anywhere in its period, as a kubelet's does.
func (d *Deployment) prober(i *instance, l *life, kind string, probe *system.Probe) *prober {
	p := &prober{Probe: *probe, kind: kind, life: l.ctx, due: clock.Now(l.ctx)}
	if delayed := l.began.Add(p.Delay); delayed.After(p.due) {
		p.due = delayed
	}
	phase := random.Source(d.scenario.Seed).Of(i.Name).Of(kind).Float()
	p.due = p.due.Add(time.Duration(phase * float64(p.Every)))
	p.send = func(ctx context.Context, q node.Query) (node.Status, error) {
		q.Number = int(i.probes.Add(1))
		return d.Stack.Inspect(ctx, i.Name, q)
	}
	return p
}

// verdicts yields one after each probe that ends a long enough run of failures, or of successes.
func (p *prober) verdicts(yield func(verdict) bool) {
	failures, successes := 0, 0
	for clock.Sleep(p.life, clock.Until(p.life, p.due)) == nil {
		p.due = clock.Now(p.life).Add(p.Every)
		result := p.once()
		if result == protocol.Answered {
			failures, successes = 0, successes+1
		} else {
			failures, successes = failures+1, 0
		}
		decided := failures >= p.Failures || successes >= p.Successes
		if p.life.Err() != nil || decided && !yield(verdict{p.kind, p.Grace, failures, result}) {
			return
		}
	}
}

func (p *prober) once() protocol.Result {
	ctx, cancel := clock.WithTimeout(p.life, p.Timeout)
	defer cancel()
	switch status, err := p.send(ctx, node.Query{Probe: &p.Probe}); {
	case ctx.Err() != nil:
		return protocol.TimedOut
	case err != nil:
		return protocol.Unreachable
	case status.Failed:
		return protocol.ServerError
	}
	return protocol.Answered
}
