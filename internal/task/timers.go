package task

import (
	"math/bits"
	"time"

	"github.com/faultshop/faultshop/resilience/clock"
)

const never = clock.Forever

// A Timer calls its Func, between tasks, when its time comes. Func must not wait.
type Timer struct {
	Func func()

	task *task // if set, it is woken in place of calling Func
	// place is one more than its index in the heap, and 0 when it is not set.
	place int
}

// Set has the timer go off at a time, in place of any that it was set for.
func (s *Scheduler) Set(t *Timer, at time.Duration) {
	s.Stop(t)
	s.timers.push(t, at, s.hops)
}

// Stop keeps the timer from going off.
func (s *Scheduler) Stop(t *Timer) {
	if t.place > 0 {
		s.timers.remove(t.place - 1)
	}
}

// timers is a binary heap, in order of time, of hops, and then of setting. It does not use
// container/heap, whose interface calls would be a tenth of a simulation's time.
type timers struct {
	heap []entry
	set  uint64
}

type entry struct {
	at time.Duration
	// order has the hops in its high bits, and the count of timers set in the rest.
	order uint64
	timer *Timer
}

const (
	setBits = 40
	maxHops = 1<<(64-setBits) - 1
)

// before returns 1 if a comes before b, and else 0. It subtracts, since a processor cannot predict the comparison.
func (a *entry) before(b *entry) int {
	_, borrow := bits.Sub64(a.order, b.order, 0)
	_, borrow = bits.Sub64(uint64(a.at), uint64(b.at), borrow)
	return int(borrow)
}

func (h *timers) first() time.Duration {
	if len(h.heap) == 0 {
		return never
	}
	return h.heap[0].at
}

func (h *timers) firstHops() uint32 { return uint32(h.heap[0].order >> setBits) }

func (h *timers) push(t *Timer, at time.Duration, hops uint32) {
	h.set++
	h.heap = append(h.heap, entry{})
	h.rise(len(h.heap)-1, entry{at, uint64(hops)<<setBits | h.set, t})
}

func (h *timers) pop() *Timer {
	t := h.heap[0].timer
	h.remove(0)
	return t
}

// remove moves the gap at i down to a leaf, from where the last entry rises to its place.
func (h *timers) remove(i int) {
	h.heap[i].timer.place = 0
	n := len(h.heap) - 1
	last := h.heap[n]
	h.heap = h.heap[:n]
	if i == n {
		return
	}
	for child := 2*i + 1; child < n; child = 2*i + 1 {
		if child+1 < n {
			child += h.heap[child+1].before(&h.heap[child])
		}
		h.put(i, h.heap[child])
		i = child
	}
	h.rise(i, last)
}

// rise puts an entry in the gap at i, or as far above it as it belongs.
func (h *timers) rise(i int, e entry) {
	for i > 0 {
		parent := (i - 1) / 2
		if e.before(&h.heap[parent]) == 0 {
			break
		}
		h.put(i, h.heap[parent])
		i = parent
	}
	h.put(i, e)
}

func (h *timers) put(i int, e entry) {
	h.heap[i] = e
	e.timer.place = i + 1
}
