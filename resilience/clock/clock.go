// Package clock is every way in which a guard or a service waits: it reads the
// time, sleeps, runs things side by side, and waits for a [Signal], each under a
// context.
//
// With an ordinary context these are package time, package context and
// goroutines. With a [Virtual] one they are a simulation's, so the same code runs
// in real time and in virtual time.
package clock

import (
	"context"
	"math"
	"time"
)

// Forever is a wait that no time ends.
const Forever = time.Duration(math.MaxInt64)

// A Virtual is a context that keeps its own time, and runs one task at a time.
// Derive others from it only with this package, since package context would
// hide these methods.
type Virtual interface {
	context.Context
	Now() time.Time
	// Within returns a context that ends after d, or with this one.
	Within(d time.Duration) Virtual
	// Cancel ends a context that Within made. So does Release, after which nobody may use it.
	Cancel()
	Release()
	WithoutCancel() context.Context
	// Go starts a task.
	Go(func(context.Context))
	// Each is [Each].
	Each(n, atOnce int, f func(i int))
	// Park suspends the running task until d has passed, the context has ended,
	// or the task is woken.
	Park(d time.Duration)
	Running() Task
}

// A Task is a virtual goroutine.
type Task interface{ Wake() }

// Now returns the time.
func Now(ctx context.Context) time.Time {
	if v, ok := ctx.(Virtual); ok {
		return v.Now()
	}
	return time.Now()
}

// Since returns the time that has passed since t.
func Since(ctx context.Context, t time.Time) time.Duration {
	if v, ok := ctx.(Virtual); ok {
		return v.Now().Sub(t)
	}
	return time.Since(t)
}

// Until returns the time that is left until t.
func Until(ctx context.Context, t time.Time) time.Duration { return -Since(ctx, t) }

// Sleep waits for d, or less if the context ends, and returns the context's
// error. So work that would end exactly at its deadline is late.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	if v, ok := ctx.(Virtual); ok {
		v.Park(d)
	} else {
		block(ctx, d)
	}
	return ctx.Err()
}

func block(ctx context.Context, d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	if alarm, ok := ctx.Value(alarmKey{}).(Alarm); ok {
		stop := alarm(d)
		defer stop()
	}
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
}

// An Alarm wakes the program after d, so that it sees a timer go off sooner than it would by itself.
type Alarm func(d time.Duration) (stop func())

type alarmKey struct{}

// WithAlarm returns a context under which each [Sleep] sets an alarm. ctx must not be [Virtual].
func WithAlarm(ctx context.Context, alarm Alarm) context.Context {
	return context.WithValue(ctx, alarmKey{}, alarm)
}

// WithTimeout is [context.WithTimeout].
func WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	if v, ok := ctx.(Virtual); ok {
		child := v.Within(d)
		return child, child.Cancel
	}
	return context.WithTimeout(ctx, d)
}

// A Timeout is [WithTimeout] for one call, which is done with the context when it returns.
// In virtual time that lets the context be used again, so it costs no allocation.
type Timeout struct {
	Context context.Context
	cancel  context.CancelFunc
}

// NewTimeout returns a context that ends after d. Stop it when the call has returned.
func NewTimeout(ctx context.Context, d time.Duration) (t Timeout) {
	if v, ok := ctx.(Virtual); ok {
		return Timeout{Context: v.Within(d)}
	}
	t.Context, t.cancel = context.WithTimeout(ctx, d)
	return t
}

// Stop ends the context.
func (t Timeout) Stop() {
	if t.cancel != nil {
		t.cancel()
	} else {
		t.Context.(Virtual).Release()
	}
}

// WithCancel is [context.WithCancel].
func WithCancel(ctx context.Context) (context.Context, context.CancelFunc) {
	if _, ok := ctx.(Virtual); ok {
		return WithTimeout(ctx, Forever)
	}
	return context.WithCancel(ctx)
}

// WithoutCancel is [context.WithoutCancel].
func WithoutCancel(ctx context.Context) context.Context {
	if v, ok := ctx.(Virtual); ok {
		return v.WithoutCancel()
	}
	return context.WithoutCancel(ctx)
}

// Go runs f beside its caller, and gives it ctx.
func Go(ctx context.Context, f func(context.Context)) {
	if v, ok := ctx.(Virtual); ok {
		v.Go(f)
		return
	}
	go f(ctx)
}
