package breaker

import (
	"time"

	"github.com/faultshop/faultshop/resilience/internal/rolling"
)

// Counts is a tally of finished calls. One call can be both slow and failed.
type Counts struct {
	Calls, Slow, Failed int
}

func (c Counts) plus(d Counts) Counts {
	return Counts{c.Calls + d.Calls, c.Slow + d.Slow, c.Failed + d.Failed}
}

// window tallies the recent calls of a closed breaker.
type window struct {
	width               time.Duration // of a bucket; 0 gives each call its own
	calls, slow, failed rolling.Counter
}

func newWindow(buckets int, width time.Duration) window {
	return window{width: width, calls: rolling.New(buckets), slow: rolling.New(buckets), failed: rolling.New(buckets)}
}

// add records a call that ended at now, and returns the new totals.
func (w *window) add(now time.Duration, call Counts) Counts {
	bucket := w.calls.Newest() + 1
	if w.width > 0 {
		bucket = int64(now / w.width)
	}
	w.calls.Add(bucket, call.Calls)
	w.slow.Add(bucket, call.Slow)
	w.failed.Add(bucket, call.Failed)
	return w.total()
}

func (w *window) total() Counts { return Counts{w.calls.Total(), w.slow.Total(), w.failed.Total()} }

func (w *window) clear() {
	w.calls.Clear()
	w.slow.Clear()
	w.failed.Clear()
}
