package retry_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/faultshop/faultshop/resilience/retry"
)

const ms = time.Millisecond

var errDown = errors.New("down")

func TestSchedule(t *testing.T) {
	for name, tc := range map[string]struct {
		policy    retry.Policy
		draw      retry.Draw
		retryable func(error) bool
		deadline  time.Duration
		cancelAt  time.Duration
		want      []time.Duration // when each attempt starts, in ms
	}{
		"off by default":    {want: []time.Duration{0}},
		"doubling":          {policy: retry.Default(), want: []time.Duration{0, 100, 300}},
		"Resilience4j":      {policy: retry.Resilience4j(), draw: func(int) float64 { return 0 }, want: []time.Duration{0, 500, 1000}},
		"jitter either way": {policy: retry.Default(), draw: func(n int) float64 { return float64(n - 1) }, want: []time.Duration{0, 50, 350}},
		"capped": {
			policy: retry.Policy{Attempts: 4, Backoff: 100 * ms, Multiplier: 10, MaxBackoff: 300 * ms},
			want:   []time.Duration{0, 100, 400, 700},
		},
		"not retryable":              {policy: retry.Default(), retryable: func(error) bool { return false }, want: []time.Duration{0}},
		"no wait up to the deadline": {policy: retry.Default(), deadline: 300 * ms, want: []time.Duration{0, 100}},
		"cancelled while waiting":    {policy: retry.Default(), cancelAt: 150 * ms, want: []time.Duration{0, 100}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				if tc.cancelAt > 0 {
					time.AfterFunc(tc.cancelAt, cancel)
				}
				if tc.deadline > 0 {
					ctx, cancel = context.WithTimeout(ctx, tc.deadline)
					defer cancel()
				}
				var got []time.Duration
				start := time.Now()
				last, err := retry.Do(ctx, tc.policy, nil, tc.draw, tc.retryable, func(_ context.Context, attempt int) (int, error) {
					got = append(got, time.Since(start)/ms)
					return attempt, errDown
				})
				if !slices.Equal(got, tc.want) || last != len(got) || !errors.Is(err, errDown) {
					t.Errorf("attempts at %d ms, returning %d and %v; want them at %d", got, last, err, tc.want)
				}
				if took, want := time.Since(start), max(tc.cancelAt, tc.want[len(tc.want)-1]*ms); took != want {
					t.Errorf("returned after %v, want %v", took, want)
				}
			})
		})
	}
}

func TestWaitDoesNotOverflow(t *testing.T) {
	if got := retry.Default().Wait(5000, 0.5); got != time.Hour {
		t.Errorf("got %v, want an hour", got)
	}
}

func TestABudgetHoldsAnOutageToItsShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := retry.NewBudget(0.1)
		// load makes 100 calls a second, and returns the attempts for each call.
		load := func(seconds int, err error) float64 {
			attempts := 0
			for range 100 * seconds {
				_, _ = retry.Do(t.Context(), retry.Policy{Attempts: 5}, budget, nil, nil, func(context.Context, int) (int, error) {
					attempts++
					return 0, err
				})
				time.Sleep(10 * ms)
			}
			return float64(attempts) / float64(100*seconds)
		}
		if got := load(60, errDown); got != 1.1 {
			t.Errorf("from cold: %g× the load, want 1.1×", got)
		}
		load(600, nil)
		if got := load(60, errDown); got > 1.12 || got < 1.09 {
			t.Errorf("after ten healthy minutes: %g× the load, want about 1.1×", got)
		}
	})
}

func TestBudgetMatchesThePlainModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		percent := rapid.IntRange(0, 100).Draw(t, "percent")
		budget, start := retry.NewBudget(float64(percent)/100), time.Unix(1e9, 12345)
		budget.Earn(start)
		calls, retries, now := []time.Duration{0}, []time.Duration{}, time.Duration(0)
		recent := func(times []time.Duration) int {
			first, _ := slices.BinarySearch(times, now.Truncate(time.Second)-9*time.Second)
			return len(times) - first
		}
		for range 300 {
			now += ms * rapid.SampledFrom([]time.Duration{0, 0, 10, 10, 300, 1000, 4000}).Draw(t, "gap")
			if rapid.Bool().Draw(t, "call") {
				budget.Earn(start.Add(now))
				calls = append(calls, now)
				continue
			}
			want := 100*(recent(retries)+1) <= percent*recent(calls)
			if got := budget.Spend(start.Add(now)); got != want {
				t.Fatalf("at %v: Spend is %t, want %t", now, got, want)
			}
			if want {
				retries = append(retries, now)
			}
		}
	})
}
