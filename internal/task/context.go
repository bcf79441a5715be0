package task

import (
	"context"
	"time"

	"github.com/faultshop/faultshop/internal/timeheap"
	"github.com/faultshop/faultshop/resilience/clock"
)

// A Context is the [clock.Virtual] that tasks wait under.
//
// A deadline needs no timer of its own: a task that waits under it simply waits no longer.
type Context struct {
	s       *Scheduler
	process *Process
	// announced is the deadline that the context admits to, which may be later than the one that it has.
	deadline, announced time.Duration
	err                 error // set by Cancel
	// lent is set once a task has been started under it, which may outlive it.
	lent bool

	// Cancel finds all that is below it through these lists.
	parent, child, prev, next *Context
	parked                    *task
}

// Scheduler returns the simulation that the context belongs to.
func (c *Context) Scheduler() *Scheduler { return c.s }

// Now implements [clock.Virtual].
func (c *Context) Now() time.Time { return c.s.date }

// Deadline implements [context.Context].
func (c *Context) Deadline() (time.Time, bool) {
	if c.announced == never {
		return time.Time{}, false
	}
	return c.s.epoch.Add(c.announced), true
}

// Err implements [context.Context]. A deadline has passed at its very instant.
func (c *Context) Err() error {
	if c.err == nil && c.s.now >= c.deadline {
		return context.DeadlineExceeded
	}
	return c.err
}

// Done panics, since a task that waited on a channel would stop the whole simulation.
func (c *Context) Done() <-chan struct{} { panic("in virtual time, wait through package clock") }

// Value implements [context.Context]. There are no values.
func (c *Context) Value(any) any { return nil }

// Within implements [clock.Virtual].
func (c *Context) Within(d time.Duration) clock.Virtual { return c.Child(d) }

// Release implements [clock.Virtual].
func (c *Context) Release() {
	if c.Cancel(); !c.lent {
		c.s.spareContexts.Put(c)
	}
}

// Child returns a context that ends after d, or with c. Cancel it when it is no longer needed.
func (c *Context) Child(d time.Duration) *Context {
	child := c.s.spareContexts.Get()
	child.s, child.process, child.err = c.s, c.process, c.err // a spare one is in no list, and was never lent
	child.deadline, child.announced = c.after(d), c.s.after(d, c.announced)
	if c.err == nil {
		child.parent, child.next = c, c.child
		if c.child != nil {
			c.child.prev = child
		}
		c.child = child
	}
	return child
}

// Remote is Child for the far end of a connection, which finds out when its caller leaves, and not before.
func (c *Context) Remote(d time.Duration) *Context {
	child := c.Child(d)
	child.announced = never
	return child
}

// after returns when d will have passed, or the deadline if that is sooner.
func (c *Context) after(d time.Duration) time.Duration { return c.s.after(d, c.deadline) }

func (s *Scheduler) after(d, deadline time.Duration) time.Duration {
	return s.now + min(max(d, 0), deadline-s.now)
}

// Cancel ends the context and all below it, and wakes the tasks that wait under them.
func (c *Context) Cancel() {
	if c.err != nil {
		return
	}
	if c.err = c.Err(); c.err == nil {
		c.err = context.Canceled
	}
	if c.prev != nil {
		c.prev.next = c.next
	} else if c.parent != nil {
		c.parent.child = c.next
	}
	if c.next != nil {
		c.next.prev = c.prev
	}
	c.prev, c.next = nil, nil
	for c.parked != nil {
		c.parked.Wake()
	}
	for c.child != nil {
		c.child.Cancel()
	}
}

// WithoutCancel implements [clock.Virtual].
func (c *Context) WithoutCancel() context.Context { return &c.process.forever }

// Go implements [clock.Virtual]. The new task runs after those that are ready now.
func (c *Context) Go(f func(context.Context)) {
	c.lent = true
	c.s.start(c, f)
}

// Park implements [clock.Virtual].
func (c *Context) Park(d time.Duration) {
	if t := c.s.running; c.Err() == nil && c.s.park(t, c, c.after(d)) && !t.yield(struct{}{}) {
		t.unpark()
		panic(unwind{})
	}
	c.process.await()
}

// Hop notes that the running task crosses a wire. That takes no time here, and a little on a real one.
// So of two things at one instant, the one that more hops have led to comes later: a request finds
// a slot still held by a call that ends just as it arrives, and parallel calls all leave before one is back.
func (c *Context) Hop() {
	s := c.s
	s.hops = min(s.hops+1, timeheap.MaxRank)
	// What is only one hop behind has yet to cross, so its order does not matter. That spares most switches.
	if s.hops > s.fewestHops()+1 {
		c.Park(0)
	}
}

// Running implements [clock.Virtual].
func (c *Context) Running() clock.Task { return c.s.running }

// A Process is tasks that can be frozen together, as by SIGSTOP.
type Process struct {
	// Life is the context that the process's tasks start from.
	Life *Context

	forever Context
	// thawed is set while the process is frozen.
	thawed *clock.Signal
}

// NewProcess returns a process with no tasks.
func (s *Scheduler) NewProcess() *Process {
	p := new(Process)
	p.forever = Context{s: s, process: p, deadline: never, announced: never}
	p.Life = p.forever.Child(never)
	return p
}

// SetFrozen keeps the process's tasks from running, or ends that. Their timers go on meanwhile.
func (p *Process) SetFrozen(frozen bool) {
	switch {
	case frozen && p.thawed == nil:
		p.thawed = new(clock.Signal)
	case !frozen && p.thawed != nil:
		p.thawed.Fire()
		p.thawed = nil
	}
}

// await holds the running task while the process is frozen.
func (p *Process) await() {
	for p.thawed != nil {
		_ = p.thawed.Wait(&p.forever.s.root.forever) // that context has no error
	}
}
