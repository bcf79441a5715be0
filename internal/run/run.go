// Package run plays a scenario on a runtime, and returns what happened.
package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/punctual"
	"github.com/faultshop/faultshop/internal/runtime"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/task"
	"github.com/faultshop/faultshop/resilience/clock"
)

// Options are the optional parts of a run.
type Options struct {
	// Progress is told how far the run has got, ten times in each of its seconds.
	// It may be called in virtual time, so it should only store the number.
	Progress func(time.Duration)
	// Logs is a folder in which real runtimes leave the nodes' logs.
	Logs string
	// Up is called when the stack is ready for the load, and Over before it is torn
	// down. Runs that share a machine wait there for one another.
	Up, Over func()
}

// Scenario runs one variant. An error means that there was no run to judge.
func Scenario(ctx context.Context, s scenario.Scenario, rt runtime.Runtime, options Options) (h *history.History, err error) {
	began := time.Now()
	if !rt.Virtual {
		h, err = play(punctual.Context(ctx), s, rt, options)
	} else if failure := task.Run(ctx, func(ctx context.Context) { h, err = play(ctx, s, rt, options) }); failure != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("with seed %d, %w", s.Seed, failure))
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	h.Wall = time.Since(began)
	return h, nil
}

func play(ctx context.Context, s scenario.Scenario, rt runtime.Runtime, options Options) (*history.History, error) {
	ctx, cancel := clock.WithCancel(ctx)
	defer cancel()
	d, err := Open(ctx, s, s.Topology(), rt, options)
	if err != nil {
		return nil, err
	}

	var watcher, timeline clock.Group
	watcher.Go(ctx, func(ctx context.Context) {
		for !d.broken.Load() && clock.Sleep(ctx, 100*time.Millisecond) == nil {
			if options.Progress != nil {
				options.Progress(min(max(clock.Since(ctx, d.Origin), 0), s.Duration))
			}
		}
		cancel()
	})
	during, after := actions(s)
	timeline.Go(ctx, func(ctx context.Context) {
		for _, a := range during {
			d.act(ctx, a)
		}
	})
	d.Generator().Play(ctx, s.Load, s.Duration)
	timeline.Wait(ctx)
	for _, a := range after {
		a.At = max(a.At, clock.Since(ctx, d.Origin))
		d.act(ctx, a)
	}
	d.stopSupervisor()
	d.drain(ctx)
	cancel()
	watcher.Wait(ctx)
	if options.Over != nil {
		options.Over()
	}

	if err := d.Close(); err != nil {
		return nil, err
	}
	return d.Recorder.Finish(), nil
}

// actions returns the beginnings and ends of the timeline's steps, in order.
// A fault that lasts to the end is lifted only after the last request, so that
// the last requests see what the others saw.
func actions(s scenario.Scenario) (during, after []history.Action) {
	for i, step := range s.Timeline {
		during = append(during, history.Action{At: step.At, Step: i})
		lift := history.Action{At: step.Span(s.Duration).To, Step: i, Lift: true}
		switch {
		case !step.Lasts():
		case lift.At < s.Duration:
			during = append(during, lift)
		case step.Kill == "" && step.Stop == "": // there is nothing to start a node again for
			after = append(after, lift)
		}
	}
	// One fault ends before the next that starts at that instant begins.
	slices.SortStableFunc(during, func(a, b history.Action) int {
		return cmp.Or(cmp.Compare(a.At, b.At), delta(b.Lift)-delta(a.Lift))
	})
	return during, after
}

// act carries out an action when it is due, and records how that went.
func (d *Deployment) act(ctx context.Context, a history.Action) {
	due := d.Origin.Add(a.At)
	if clock.Sleep(ctx, clock.Until(ctx, due)) != nil {
		return
	}
	a.At = clock.Since(ctx, d.Origin)
	var err error
	if step := d.scenario.Timeline[a.Step]; a.Lift {
		err = d.Lift(ctx, a.Step, step)
	} else {
		a.Version, err = d.Begin(ctx, a.Step, step)
	}
	if a.Late = clock.Since(ctx, due); err != nil {
		a.Error = err.Error()
	}
	d.Recorder.Act(a)
}
