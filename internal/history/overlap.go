package history

import (
	"time"

	"github.com/faultshop/faultshop/internal/timeheap"
)

// An Overlap counts spans of time that are open at once. Time must not go back
// from one call to the next.
type Overlap struct {
	ends timeheap.Heap[struct{}]
}

// At returns how many spans are open at t.
func (o *Overlap) At(t time.Duration) int {
	for o.ends.Len() > 0 && o.ends.Next() <= t {
		o.ends.Pop()
	}
	return o.ends.Len()
}

// Add opens a span, and returns how many are then open.
func (o *Overlap) Add(start, end time.Duration) int {
	o.At(start)
	o.ends.Add(end, 0, struct{}{})
	return o.ends.Len()
}
