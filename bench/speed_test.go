package bench

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	sentinel "github.com/alibaba/sentinel-golang/api"
	"github.com/alibaba/sentinel-golang/core/circuitbreaker"
	"github.com/alibaba/sentinel-golang/core/flow"
	"github.com/alibaba/sentinel-golang/core/hotspot"
	"github.com/alibaba/sentinel-golang/core/isolation"
	"github.com/failsafe-go/failsafe-go"
	fsbulkhead "github.com/failsafe-go/failsafe-go/bulkhead"
	fsbreaker "github.com/failsafe-go/failsafe-go/circuitbreaker"
	fsfallback "github.com/failsafe-go/failsafe-go/fallback"
	fslimiter "github.com/failsafe-go/failsafe-go/ratelimiter"

	"github.com/faultshop/faultshop/resilience/breaker"
	"github.com/faultshop/faultshop/resilience/bulkhead"
	"github.com/faultshop/faultshop/resilience/fallback"
	"github.com/faultshop/faultshop/resilience/guard"
	"github.com/faultshop/faultshop/resilience/ratelimit"
)

// The limits are out of reach, so every library does the whole work of a call
// that passes. Each reads the real clock for itself.
const (
	highRate = 100_000_000
	slots    = 1000
	keyCount = 100_000

	live, standIn = 1, 2
)

func dependency() (int, error) { return live, nil }

// chains each build a rate limit, a concurrency cap, an error-ratio breaker and
// a fallback around the dependency.
var chains = []struct {
	name  string
	build func(*testing.B) func() int
}{
	{"faultshop", func(*testing.B) func() int {
		ctx := context.Background()
		g := &guard.Guard{
			Limiter:  ratelimit.New(ratelimit.Config{Rate: highRate}),
			Bulkhead: bulkhead.New(slots),
			Breaker:  breaker.New(breaker.Config{ErrorRatio: 0.5, Window: 10 * time.Second, MinCalls: 20}, nil),
		}
		answer := func(fallback.Reason) int { return standIn }
		plan := fallback.Plan[int]{OnBlocked: answer, OnError: answer}
		return func() int {
			return fallback.Do(plan, func() (int, error) {
				return guard.Do(ctx, g, nil, func(context.Context, int) (int, error) { return dependency() })
			}).Value
		}
	}},
	{"sentinel-golang", func(b *testing.B) func() int {
		name := newResource(b)
		load(b, flow.LoadRules, &flow.Rule{Resource: name, Threshold: highRate})
		load(b, isolation.LoadRules, &isolation.Rule{Resource: name, MetricType: isolation.Concurrency, Threshold: slots})
		load(b, circuitbreaker.LoadRules, &circuitbreaker.Rule{
			Resource: name, Strategy: circuitbreaker.ErrorRatio, Threshold: 0.5,
			StatIntervalMs: 10_000, MinRequestAmount: 20, RetryTimeoutMs: 30_000,
		})
		return func() int {
			entry, blocked := sentinel.Entry(name)
			if blocked != nil {
				return standIn
			}
			defer entry.Exit()
			value, err := dependency()
			if err != nil {
				sentinel.TraceError(entry, err)
				return standIn
			}
			return value
		}
	}},
	{"failsafe-go", func(*testing.B) func() int {
		executor := failsafe.With[int](
			fsfallback.NewWithResult(standIn),
			fsbreaker.NewBuilder[int]().WithFailureRateThreshold(0.5, 20, 10*time.Second).Build(),
			fslimiter.NewBursty[int](highRate, time.Second),
			fsbulkhead.New[int](slots),
		)
		return func() int {
			value, _ := executor.Get(dependency) // the fallback leaves no error
			return value
		}
	}},
}

func BenchmarkChain(b *testing.B) {
	for _, chain := range chains {
		b.Run(chain.name, func(b *testing.B) {
			call := chain.build(b)
			b.ReportAllocs()
			for b.Loop() {
				if call() != live {
					b.Fatal("a guard refused the call")
				}
			}
		})
	}
}

// BenchmarkChainContended shares one chain among all the processors.
func BenchmarkChainContended(b *testing.B) {
	for _, chain := range chains {
		b.Run(chain.name, func(b *testing.B) {
			call := chain.build(b)
			b.ReportAllocs()
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				for pb.Next() {
					if call() != live {
						b.Error("a guard refused the call")
						return
					}
				}
			})
		})
	}
}

// BenchmarkKeys limits 100,000 users, who are all in the table and call in random order.
func BenchmarkKeys(b *testing.B) {
	const perKey = 1_000_000
	b.Run("faultshop", func(b *testing.B) {
		limits := ratelimit.NewKeyed(ratelimit.Config{Rate: perKey}, keyCount)
		overKeys(b, func(key string) bool { return limits.Take(key, time.Now()).Allowed })
	})
	b.Run("sentinel-golang", func(b *testing.B) {
		name := newResource(b)
		load(b, hotspot.LoadRules, &hotspot.Rule{
			Resource: name, MetricType: hotspot.QPS, Threshold: perKey, DurationInSec: 1, ParamsMaxCapacity: keyCount,
		})
		overKeys(b, func(key string) bool { return enter(name, sentinel.WithArgs(key)) })
	})
}

func overKeys(b *testing.B, take func(key string) bool) {
	keys := make([]string, keyCount)
	for i := range keys {
		keys[i] = fmt.Sprint("user-", i)
		take(keys[i])
	}
	// A server has just read the key from the request, so the calls use fresh
	// strings, laid out in the order they are used.
	for i, user := range rand.New(rand.NewPCG(1, 1)).Perm(keyCount) {
		keys[i] = fmt.Sprint("user-", user)
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		if !take(keys[i%keyCount]) {
			b.Fatal("the limit refused the call")
		}
	}
}
