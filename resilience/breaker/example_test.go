package breaker_test

import (
	"fmt"
	"time"

	"github.com/faultshop/faultshop/resilience/breaker"
)

// A dependency that is slow but never fails opens a breaker with a slow ratio.
func Example() {
	b := breaker.New(
		breaker.Config{SlowCall: 500 * time.Millisecond, SlowRatio: 0.5, MinCalls: 2, OpenFor: 30 * time.Second},
		func(t breaker.Transition) { fmt.Printf("%s → %s %+v\n", t.From, t.To, t.Counts) },
	)
	now := time.Now()
	call := func(takes time.Duration) {
		permit, ok := b.Allow(now)
		if !ok {
			fmt.Println(breaker.ErrOpen)
			return
		}
		now = now.Add(takes)
		permit.Settle(breaker.Success, now)
	}
	for range 3 {
		call(2 * time.Second)
	}
	now = now.Add(30 * time.Second)
	call(80 * time.Millisecond)
	// Output:
	// closed → open {Calls:2 Slow:2 Failed:0}
	// breaker is open
	// open → half_open {Calls:0 Slow:0 Failed:0}
	// half_open → closed {Calls:1 Slow:0 Failed:0}
}
