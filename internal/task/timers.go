package task

import (
	"time"

	"github.com/faultshop/faultshop/internal/timeheap"
	"github.com/faultshop/faultshop/resilience/clock"
)

const never = clock.Forever

// A Timer calls its Func, between tasks, when its time comes. Func must not wait.
type Timer struct {
	Func func()

	task *task // if set, it is woken in place of calling Func
	// entry is 0 when it is not set.
	entry timeheap.ID
}

// Set has the timer go off at a time, in place of any that it was set for.
func (s *Scheduler) Set(t *Timer, at time.Duration) {
	s.Stop(t)
	t.entry = s.timers.Add(at, s.hops, t)
}

// Stop keeps the timer from going off. Its entry stays in the heap until it comes first, or until half are as stale.
func (s *Scheduler) Stop(t *Timer) {
	if t.entry == 0 {
		return
	}
	t.entry = 0
	s.stale++
	for s.stale > 0 && isStale(s.timers.First()) {
		s.timers.Pop()
		s.stale--
	}
	if 2*s.stale > s.timers.Len() {
		s.timers.DeleteFunc(isStale)
		s.stale = 0
	}
}

func isStale(e *timeheap.Entry[*Timer]) bool { return e.Item.entry != e.ID }
