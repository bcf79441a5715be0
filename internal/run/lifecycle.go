package run

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/faultshop/faultshop/cluster/discovery"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/services/work"
)

// This file, probes.go and scaling.go are to a stack what Kubernetes is to pods. They
// use only runtime.Stack, so they are the same on every runtime, and for a user's program.

// A supervisor is the tasks that watch over a deployment's instances.
type supervisor struct {
	ctx    context.Context
	cancel context.CancelFunc
	tasks  clock.Group

	mu  sync.Mutex
	err error // the first thing that could not be done
}

// A life is one start of an instance. What is planned for it ends with it.
type life struct {
	ctx context.Context
	end context.CancelFunc
	// began is zero for a life that the run begins with.
	began time.Time
	// ready is whether its callers may use it, and served whether they ever could.
	ready, served bool
	// usage is the autoscaler's last reading.
	usage work.Usage
}

// possibleSteps returns the timeline, and a restart of each service that its supervisor may end.
func possibleSteps(s scenario.Scenario, roles []string) []scenario.Step {
	steps := slices.Clone(s.Timeline)
	for _, role := range roles {
		if l := s.Sized(role).Lifecycle; l.Startup != nil || l.Liveness != nil || l.Autoscale != nil {
			steps = append(steps, scenario.Step{Restart: role})
		}
	}
	return steps
}

// checkProgram refuses a user's program in the place of a service that must tell more than a program can.
func checkProgram(s scenario.Scenario, service string) error {
	switch {
	case s.Sized(service).Autoscale != nil:
		return fmt.Errorf("your %s does not report its usage, so it cannot be scaled; run a variant with stack: {%[1]s: {autoscale: off}}",
			service)
	case slices.ContainsFunc(s.Resolved().Caches()[service], func(c system.Cache) bool { return c.IsShared() }):
		return fmt.Errorf("your %s cannot hold the shared cache of a described service", service)
	}
	return nil
}

// supervise begins to watch the instances that a run begins with. They have been up for a long time.
func (d *Deployment) supervise() {
	for _, i := range d.instances {
		if i.Standby || i.lifecycle == (system.Lifecycle{}) {
			continue
		}
		l := d.newLife(i)
		l.ready, l.served = true, true
		d.at(l.ctx, d.Origin, func(context.Context) { d.watch(i, l) })
	}
	for _, role := range d.nodes.Roles() {
		if config := d.scenario.Sized(role).Autoscale; config != nil {
			d.at(d.supervisor.ctx, d.Origin, func(ctx context.Context) { d.autoscale(ctx, role, *config) })
		}
	}
}

// stopSupervisor ends the supervisor's tasks, and waits for them.
func (d *Deployment) stopSupervisor() {
	if d.supervisor.ctx.Err() == nil {
		d.supervisor.cancel()
		d.supervisor.tasks.Wait(d.supervisor.ctx)
	}
}

// Close ends the deployment, and leaves nothing behind.
func (d *Deployment) Close() error {
	d.stopSupervisor()
	return errors.Join(d.supervisor.err, d.Stack.Close())
}

// fail ends the run, since it is no longer the one that the scenario describes.
func (d *Deployment) fail(err error) {
	d.supervisor.mu.Lock()
	defer d.supervisor.mu.Unlock()
	if d.supervisor.err == nil {
		d.supervisor.err = err
	}
	d.broken.Store(true)
}

// at runs f at a time, unless ctx ends first.
func (d *Deployment) at(ctx context.Context, due time.Time, f func(context.Context)) {
	d.supervisor.tasks.Go(ctx, func(ctx context.Context) {
		if clock.Sleep(ctx, clock.Until(ctx, due)) == nil {
			f(ctx)
		}
	})
}

// withLock calls f when nothing else is being done to an instance.
func withLock(ctx context.Context, i *instance, f func() error) error {
	err := i.lock.Acquire(ctx)
	if err == nil {
		defer i.lock.Release()
		err = f()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", i.Name, err)
	}
	return nil
}

// changeTimeout bounds what the supervisor does to an instance, which can be to start a user's program.
const changeTimeout = 5 * time.Minute

// change does something to an instance, if that is still wanted when its turn comes.
func (d *Deployment) change(wanted context.Context, i *instance, f func(context.Context, *instance) error) {
	ctx, cancel := clock.WithTimeout(d.supervisor.ctx, changeTimeout)
	defer cancel()
	err := withLock(ctx, i, func() error {
		if wanted.Err() == nil {
			return f(ctx, i)
		}
		return nil
	})
	if err != nil && d.supervisor.ctx.Err() == nil {
		d.fail(err)
	}
}

// later does something to an instance after a wait, unless its life ends first.
func (d *Deployment) later(i *instance, wait time.Duration, f func(context.Context, *instance) error) {
	life := i.life.ctx
	d.at(life, clock.Now(life).Add(wait), func(life context.Context) { d.change(life, i, f) })
}

func (d *Deployment) newLife(i *instance) *life {
	i.endLife()
	i.life = new(life)
	i.life.ctx, i.life.end = clock.WithCancel(d.supervisor.ctx)
	return i.life
}

func (i *instance) endLife() {
	if i.life != nil {
		i.life.end()
		i.life = nil
	}
}

// launch starts an instance. One that has a start time listens only after that.
func (d *Deployment) launch(ctx context.Context, i *instance) error {
	config := i.lifecycle
	if config == (system.Lifecycle{}) {
		return d.listen(ctx, i)
	}
	l := d.newLife(i)
	if config.StartTime > 0 {
		d.later(i, config.StartTime, d.listen)
	} else if err := d.listen(ctx, i); err != nil {
		return err
	}
	l.began = clock.Now(ctx)
	d.supervisor.tasks.Go(l.ctx, func(context.Context) { d.watch(i, l) })
	if config.Liveness != nil && config.Startup == nil && config.Readiness == nil {
		return d.setReady(ctx, i, true) // nothing says that it is not, even before it listens
	}
	return nil
}

// listen starts an instance's process, and freezes it again if a fault has paused it.
func (d *Deployment) listen(ctx context.Context, i *instance) error {
	// No real process is in time for a call that is made as it starts, so neither is one in virtual time.
	if err := clock.Sleep(ctx, time.Nanosecond); err != nil {
		return err
	}
	if i.life != nil && !i.lifecycle.Probed() {
		i.life.ready, i.life.served = true, true // it registers by itself
	}
	if err := d.start(ctx, i); err != nil || !i.paused() {
		return err
	}
	return d.Stack.SetPaused(ctx, i.Name, true)
}

// setReady gives an instance to its callers, or keeps it from them. That is for one with
// probes, whose callers go by those alone: no lease runs out for a pod that hangs.
func (d *Deployment) setReady(ctx context.Context, i *instance, ready bool) error {
	if !i.lifecycle.Probed() {
		return nil
	}
	if l := i.life; l != nil {
		l.ready, l.served = ready, l.served || ready
	}
	listed := discovery.Instance{Name: i.Name, Address: i.Name, Weight: i.Weight}
	return discovery.Announce(ctx, d.Stack.Store(), i.Role, discovery.Verdict{Instance: listed, Ready: ready})
}

// clearEndlessFaults forgets the faults that have no end of their own, since those are the ones that a restart is meant to cure.
func (i *instance) clearEndlessFaults() {
	maps.DeleteFunc(i.holds, func(_ int, hold scenario.Step) bool { return hold.For == 0 })
}

// record notes what the supervisor has done to an instance.
func (d *Deployment) record(ctx context.Context, i *instance, e event.Event) {
	e.At = clock.Now(ctx)
	d.Recorder.Note(i.Name, e)
}
