// Package timeheap is a priority queue of things that are due at some time.
//
// It does not use container/heap, whose interface calls would be a tenth of a simulation's time.
package timeheap

import (
	"math"
	"math/bits"
	"time"
)

// A Heap gives its items in order of time, then of rank, and then of their adding. The zero Heap is empty.
type Heap[T any] struct {
	entries []Entry[T]
	added   uint64
}

// An Entry is an item in a heap.
type Entry[T any] struct {
	Item T
	At   time.Duration
	ID   ID
}

// An ID is an entry's own, and is never 0. It has the rank in its high bits, and a count in the rest.
type ID uint64

const countBits = 40

// MaxRank is the highest rank.
const MaxRank = 1<<(64-countBits) - 1

// Rank returns the rank that the entry was added with.
func (id ID) Rank() uint32 { return uint32(id >> countBits) }

// before returns 1 if a comes before b, and else 0. It subtracts, since a processor cannot predict the comparison.
func (a *Entry[T]) before(b *Entry[T]) int {
	_, borrow := bits.Sub64(uint64(a.ID), uint64(b.ID), 0)
	_, borrow = bits.Sub64(uint64(a.At), uint64(b.At), borrow)
	return int(borrow)
}

// Len returns the number of items.
func (h *Heap[T]) Len() int { return len(h.entries) }

// Next returns when the first item is due, or the end of time if there is none.
func (h *Heap[T]) Next() time.Duration {
	if len(h.entries) == 0 {
		return math.MaxInt64
	}
	return h.entries[0].At
}

// First returns the entry that Pop would take. It is good until the heap changes.
func (h *Heap[T]) First() *Entry[T] { return &h.entries[0] }

// Add adds an item. A time before 0 counts as 0.
func (h *Heap[T]) Add(at time.Duration, rank uint32, item T) ID {
	h.added++
	e := Entry[T]{item, max(at, 0), ID(uint64(rank)<<countBits | h.added)}
	h.entries = append(h.entries, e)
	h.rise(len(h.entries)-1, e)
	return e.ID
}

// Pop takes the first item. It moves the gap down to a leaf, from where the last entry rises to its place.
func (h *Heap[T]) Pop() T {
	entries, last := h.entries, len(h.entries)-1
	first, gap := entries[0].Item, 0
	for child := 1; child < last; child = 2*gap + 1 {
		child += entries[child+1].before(&entries[child])
		entries[gap] = entries[child]
		gap = child
	}
	h.rise(gap, entries[last])
	h.entries = entries[:last]
	return first
}

// DeleteFunc removes the entries that unwanted reports.
func (h *Heap[T]) DeleteFunc(unwanted func(*Entry[T]) bool) {
	kept := 0
	for i := range h.entries {
		if !unwanted(&h.entries[i]) {
			h.rise(kept, h.entries[i])
			kept++
		}
	}
	h.entries = h.entries[:kept]
}

// rise puts an entry in a gap, or as far above it as it belongs.
func (h *Heap[T]) rise(gap int, e Entry[T]) {
	entries := h.entries
	for gap > 0 {
		parent := (gap - 1) / 2
		if e.before(&entries[parent]) == 0 {
			break
		}
		entries[gap] = entries[parent]
		gap = parent
	}
	entries[gap] = e
}
