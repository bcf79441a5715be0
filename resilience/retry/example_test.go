package retry_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/faultshop/faultshop/resilience/retry"
)

func Example() {
	policy := retry.Policy{Attempts: 3, Backoff: time.Millisecond, Multiplier: 2, Jitter: 0.5}
	draw := func(int) float64 { return rand.Float64() }
	fmt.Println(retry.Do(context.Background(), policy, nil, draw, nil, func(_ context.Context, attempt int) (string, error) {
		if attempt == 1 {
			return "", errors.New("connection reset")
		}
		return fmt.Sprint("served on attempt ", attempt), nil
	}))
	// Output: served on attempt 2 <nil>
}
