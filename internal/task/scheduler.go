// Package task runs a simulation: many tasks, one at a time, in virtual time.
//
// A task is a coroutine. It runs until it waits, which it does through package
// clock, with a [Context]. What runs next is settled by time, then by hops (see
// [Context.Hop]), and then by the order in which it was asked for. So a simulation
// repeats exactly, on any number of cores, and takes only as long as its computing does.
package task

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/faultshop/faultshop/internal/timeheap"
)

// A Scheduler holds the time, and what is waiting for it.
type Scheduler struct {
	epoch time.Time
	now   time.Duration
	date  time.Time // epoch + now

	// timers are ranked by hops. stale counts the entries of those that have been stopped, and the first is never one.
	timers timeheap.Heap[*Timer]
	stale  int
	// ready holds the tasks that can run now, from next on.
	ready   []*task
	next    int
	running *task
	// hops is how many have led to what is running.
	hops uint32

	all           map[*task]struct{}
	idle          Spares[task]
	spareContexts Spares[Context]
	spareForks    Spares[fork]
	root          *Process
	// over ends the loop, and failure says why if that is bad news.
	over    bool
	failure error
	// asked is set from outside, to have the loop call answer when time next moves. It also does once askAt has come.
	asked  atomic.Bool
	askAt  time.Duration
	answer func()
	// In wall time, inbox brings work from other goroutines until the simulation has closed.
	inbox  chan func()
	closed chan struct{}
}

// A task is a coroutine. When its function returns it is kept for another, with the stack that it has grown.
type task struct {
	timer  Timer
	s      *Scheduler
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()

	f   func(context.Context)
	ctx *Context
	// hops is the scheduler's, while the task is not running.
	hops uint32
	// parkedIn is the context that the task waits under. Its neighbours wait under the same.
	parkedIn   *Context
	prev, next *task
}

func newScheduler(epoch time.Time) *Scheduler {
	s := &Scheduler{epoch: epoch, date: epoch, askAt: never, all: map[*task]struct{}{}}
	s.root = s.NewProcess()
	return s
}

// Elapsed returns the time since the simulation began.
func (s *Scheduler) Elapsed() time.Duration { return s.now }

// fewestHops returns the hops that have led to whatever would run next at this instant.
func (s *Scheduler) fewestHops() uint32 {
	hops := uint32(timeheap.MaxRank)
	if s.next < len(s.ready) {
		hops = s.ready[s.next].hops
	}
	if s.timers.Next() <= s.now {
		hops = min(hops, s.timers.First().ID.Rank())
	}
	return hops
}

// loop runs tasks and timers until the simulation is over, and then ends every task that is left.
func (s *Scheduler) loop() {
	for !s.over {
		switch {
		case s.timers.Next() <= s.now && (s.next == len(s.ready) || s.timers.First().ID.Rank() <= s.ready[s.next].hops):
			timer := s.timers.First().Item
			s.hops = timer.entry.Rank()
			s.Stop(timer)
			if s.running = timer.task; s.running == nil {
				timer.Func()
				continue
			}
			s.running.unpark()
			s.running.resume()
		case s.next < len(s.ready):
			s.running = s.ready[s.next]
			s.hops = s.running.hops
			s.next++
			s.running.resume()
		default:
			s.ready, s.next = s.ready[:0], 0
			s.advance()
		}
	}
	for len(s.all) > 0 { // a task may start another as it unwinds
		for s.running = range s.all {
			delete(s.all, s.running)
			s.running.stop()
			s.asked.Store(false) // ending many takes a while, and is no sign of one that never waits
		}
	}
}

var errDeadlock = errors.New("every task is waiting, and none for a time")

func (s *Scheduler) advance() {
	switch next := s.timers.Next(); {
	case s.inbox != nil:
		s.keepPace(next)
	case next == never:
		s.end(errDeadlock)
	default:
		s.moveTo(next)
	}
}

func (s *Scheduler) moveTo(now time.Duration) {
	s.now, s.date = now, s.epoch.Add(now)
	if s.asked.Load() || now >= s.askAt {
		s.answer()
	}
}

func (s *Scheduler) end(failure error) {
	if !s.over {
		s.over, s.failure = true, failure
	}
}

// maxTasks bounds the memory of a backlog that grows for ever. Each task has a stack of 8 to 16 kB.
var maxTasks = 250_000

// start queues a new task.
func (s *Scheduler) start(ctx *Context, f func(context.Context)) {
	t := s.idle.Get()
	if t.s == nil {
		t.s, t.timer.task = s, t
		t.resume, t.stop = iter.Pull(t.work)
		if s.all[t] = struct{}{}; len(s.all) > maxTasks {
			const advice = "bound a queue, or lower the rate"
			s.end(fmt.Errorf("at %s, more than the limit of %d requests and calls are in progress; %s", s.now, maxTasks, advice))
		}
	}
	t.f, t.ctx, t.hops = f, ctx, s.hops
	s.ready = append(s.ready, t)
}

// unwind is the panic that ends a waiting task, when the simulation is over.
type unwind struct{}

func (t *task) work(yield func(struct{}) bool) {
	defer func() {
		if p := recover(); p != nil && p != (unwind{}) {
			t.s.end(fmt.Errorf("a task panicked at %s: %v\n%s", t.s.now, p, debug.Stack()))
		}
	}()
	t.yield = yield
	for {
		t.ctx.process.await()
		t.f(t.ctx)
		if t.s.inbox != nil { // wall time has no end, and no hurry
			delete(t.s.all, t)
			return
		}
		t.f, t.ctx = nil, nil
		t.s.idle.Put(t)
		if !yield(struct{}{}) {
			return
		}
	}
}

// park has a task wait until a time, or until it is woken. It reports whether the task must yield.
func (s *Scheduler) park(t *task, in *Context, until time.Duration) bool {
	if until < s.timers.Next() && s.next == len(s.ready) && s.inbox == nil && !s.over {
		s.moveTo(until) // nothing else would run before then
		return false
	}
	t.hops = s.hops
	if until == s.now {
		s.ready = append(s.ready, t)
		return true
	}
	if until != never {
		t.timer.entry = s.timers.Add(until, s.hops, &t.timer)
	}
	t.parkedIn, t.prev, t.next = in, nil, in.parked
	if t.next != nil {
		t.next.prev = t
	}
	in.parked = t
	return true
}

func (t *task) unpark() {
	if t.parkedIn == nil {
		return
	}
	if t.prev != nil {
		t.prev.next = t.next
	} else {
		t.parkedIn.parked = t.next
	}
	if t.next != nil {
		t.next.prev = t.prev
	}
	t.parkedIn = nil
}

// Wake ends the task's wait, if it is waiting.
func (t *task) Wake() {
	if t.parkedIn == nil {
		return
	}
	t.unpark()
	t.s.Stop(&t.timer)
	t.hops = max(t.hops, t.s.hops)
	t.s.ready = append(t.s.ready, t)
}
