package retry

import (
	"sync"
	"time"

	"github.com/faultshop/faultshop/resilience/internal/rolling"
	"github.com/faultshop/faultshop/resilience/internal/timing"
)

// budgetSeconds is how far back a budget looks. It is short so that a healthy
// hour cannot be saved up and spent in the first moments of an outage.
const budgetSeconds = 10

// Budget keeps retries to a share of the calls of the last ten seconds. With a
// share of 0.1, a dependency that fails every call sees 1.1 times its usual
// load, whatever the number of attempts. It is safe for concurrent use.
type Budget struct {
	share float64

	mu             sync.Mutex
	line           timing.Line
	started        bool
	calls, retries rolling.Counter
}

// NewBudget returns a budget of share retries for each call.
func NewBudget(share float64) *Budget {
	return &Budget{share: share, calls: rolling.New(budgetSeconds), retries: rolling.New(budgetSeconds)}
}

// Share returns the share that b was made with.
func (b *Budget) Share() float64 { return b.share }

// Earn counts a call's first attempt.
func (b *Budget) Earn(now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls.Add(b.advance(now), 1)
}

// Spend counts a retry, if the budget has room for one.
func (b *Budget) Spend(now time.Time) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	second := b.advance(now)
	calls := b.calls.Total()
	affordable := calls > 0 && float64(b.retries.Total()+1)/float64(calls) <= b.share
	if affordable {
		b.retries.Add(second, 1)
	}
	return affordable
}

// advance forgets old traffic and returns the number of the current second.
// Seconds are counted from the first call, so the time of day changes nothing.
func (b *Budget) advance(now time.Time) int64 {
	if !b.started {
		b.line, b.started = timing.NewLine(now, time.Second), true
	}
	second := int64(b.line.Advance(now) / time.Second)
	b.calls.Add(second, 0)
	b.retries.Add(second, 0)
	return second
}
