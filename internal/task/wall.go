package task

import (
	"context"
	"errors"
	"time"

	"github.com/faultshop/faultshop/resilience/clock"
)

// Paced is a simulation that keeps to the wall clock, so that people and other
// programs can take part. Its methods are safe for concurrent use.
type Paced struct {
	s    *Scheduler
	done chan struct{}
}

// Pace starts a simulation with no tasks.
func Pace() *Paced {
	p := &Paced{s: newScheduler(time.Now()), done: make(chan struct{})}
	p.s.inbox = make(chan func())
	p.s.closed = p.done
	go func() {
		defer close(p.done)
		p.s.loop()
	}()
	return p
}

// keepPace waits for a time to come, or for work from outside.
func (s *Scheduler) keepPace(until time.Duration) {
	due := time.NewTimer(until - time.Since(s.epoch))
	defer due.Stop()
	select {
	case <-due.C:
		s.moveTo(until)
	case work := <-s.inbox:
		s.moveTo(min(time.Since(s.epoch), until))
		s.hops = 0
		work()
	}
}

// post has the scheduler call f between tasks, unless the simulation is over.
func (s *Scheduler) post(f func()) {
	select {
	case s.inbox <- f:
	case <-s.closed:
	}
}

var errOver = errors.New("the simulation is over")

// Do runs f as a task, under a context that ends when ctx does, and returns f's error.
func (p *Paced) Do(ctx context.Context, f func(context.Context) error) error {
	result := make(chan error, 1)
	p.s.post(func() {
		inside := p.s.root.Life.Child(never)
		stop := context.AfterFunc(ctx, func() { p.s.post(inside.Cancel) })
		inside.Go(func(ctx context.Context) {
			result <- f(ctx)
			stop()
			inside.Cancel()
		})
	})
	select {
	case err := <-result:
		return err
	case <-p.done:
		return errors.Join(errOver, p.s.failure)
	}
}

// Close ends every task, and returns the panic of any that had one.
func (p *Paced) Close() error {
	p.s.post(func() { p.s.end(nil) })
	<-p.done
	return p.s.failure
}

// Outside lets a task of a [Paced] simulation call something that really blocks.
// f runs on a goroutine, under a context that ends when c does.
func (c *Context) Outside(f func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var returned clock.Signal
	go func() {
		f(ctx)
		c.s.post(returned.Fire)
	}()
	if returned.Wait(c) != nil {
		cancel()
		_ = returned.Wait(c.WithoutCancel()) // such a context has no error
	}
}
