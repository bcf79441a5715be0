package guard_test

import (
	"context"
	"fmt"
	"time"

	"github.com/faultshop/faultshop/resilience/breaker"
	"github.com/faultshop/faultshop/resilience/bulkhead"
	"github.com/faultshop/faultshop/resilience/fallback"
	"github.com/faultshop/faultshop/resilience/guard"
)

// Two callers wait for a hung dependency to time out. The third does not.
func Example() {
	inventory := &guard.Guard{
		Breaker:  breaker.New(breaker.Config{ErrorRatio: 0.5, MinCalls: 2}, nil),
		Bulkhead: bulkhead.New(50),
		Timeout:  5 * time.Millisecond,
	}
	hang := func(ctx context.Context, _ int) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	}
	for range 3 {
		stock := fallback.Do(fallback.Plan[string]{LastResort: "unavailable"}, func() (string, error) {
			return guard.Do(context.Background(), inventory, nil, hang)
		})
		fmt.Println(stock.Value, stock.Reason)
	}
	// Output:
	// unavailable timeout
	// unavailable timeout
	// unavailable breaker_open
}
