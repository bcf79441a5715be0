package bench

import (
	"testing"
	"time"

	sentinel "github.com/alibaba/sentinel-golang/api"
	"github.com/alibaba/sentinel-golang/core/flow"
	"github.com/alibaba/sentinel-golang/core/hotspot"
	"github.com/alibaba/sentinel-golang/util"
	"golang.org/x/time/rate"
	"pgregory.net/rapid"

	"github.com/faultshop/faultshop/resilience/ratelimit"
)

const steps = 300

// clock is Sentinel's time in these tests. Sleep notes the wait and returns, as
// if each call had a goroutine of its own.
type clock struct {
	now   time.Time
	slept time.Duration
}

func (c *clock) Now() time.Time            { return c.now }
func (c *clock) Sleep(d time.Duration)     { c.slept = d }
func (c *clock) CurrentTimeMillis() uint64 { return uint64(c.now.UnixMilli()) }
func (c *clock) CurrentTimeNano() uint64   { return uint64(c.now.UnixNano()) }

func (c *clock) pass(d time.Duration) time.Time {
	c.now, c.slept = c.now.Add(d), 0
	return c.now
}

func newClock(t *rapid.T) *clock {
	c := &clock{now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	util.SetClock(c)
	t.Cleanup(func() { util.SetClock(util.NewRealClock()) })
	return c
}

// evenRates have a whole number of nanoseconds between calls. At other rates
// the libraries round that gap differently, by a nanosecond.
var evenRates = rapid.SampledFrom([]float64{1, 2, 4, 5, 8, 10, 20, 50})

func TestTokenBucketAgreesWithXTimeRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := ratelimit.Config{
			Rate:    evenRates.Draw(t, "rate"),
			Burst:   rapid.IntRange(1, 10).Draw(t, "burst"),
			MaxWait: ms * time.Duration(rapid.SampledFrom([]int{0, 0, 100, 700}).Draw(t, "max wait")),
		}
		ours, theirs := ratelimit.New(c), rate.NewLimiter(rate.Limit(c.Rate), c.Burst)
		now := time.Unix(1e9, 0)
		for range steps {
			now = now.Add(gap(t))
			reservation := theirs.ReserveN(now, 1)
			// It counts tokens in floats, so its waits can be a nanosecond out.
			wait := reservation.DelayFrom(now).Round(time.Microsecond)
			want := ratelimit.Decision{Allowed: true, Wait: wait}
			if wait > c.MaxWait {
				reservation.CancelAt(now)
				want = ratelimit.Decision{RetryAfter: wait - c.MaxWait}
			}
			if got := ours.Take(now); got != want {
				t.Fatalf("got %+v, x/time/rate %+v", got, want)
			}
		}
	})
}

// agreeWithFlowRule runs the Sentinel dialect beside the rule it stands for.
func agreeWithFlowRule(t *rapid.T, c ratelimit.Config, rule flow.Rule, calls int, next func(now time.Time) time.Duration) {
	clock := newClock(t)
	rule.Resource, rule.Threshold = newResource(t), c.Rate
	load(t, flow.LoadRules, &rule)
	ours := ratelimit.New(c)
	for range calls {
		now := clock.pass(next(clock.now))
		allowed := enter(rule.Resource)
		if got := ours.Take(now); got.Allowed != allowed || got.Wait != clock.slept {
			t.Fatalf("at %s: got %+v, Sentinel allowed %t after %v", now.Format("04:05.000"), got, allowed, clock.slept)
		}
	}
}

func TestWindowAgreesWithSentinel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := ratelimit.Sentinel()
		c.Rate = float64(rapid.IntRange(0, 30).Draw(t, "halves")) / 2
		agreeWithFlowRule(t, c, flow.Rule{}, steps, func(time.Time) time.Duration { return gap(t) })
	})
}

func TestPacingAgreesWithSentinel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := ratelimit.Sentinel()
		c.Rate, c.MaxWait = evenRates.Draw(t, "rate"), ms*time.Duration(rapid.IntRange(1, 1500).Draw(t, "max wait"))
		rule := flow.Rule{ControlBehavior: flow.Throttling, MaxQueueingTimeMs: uint32(c.MaxWait / ms)}
		agreeWithFlowRule(t, c, rule, steps, func(time.Time) time.Duration { return gap(t) })
	})
}

// The dialect follows Java, which warms by the calls of the previous whole
// second. The Go port looks back from the current half second instead, so the
// two coincide when calls come in the first half of each second.
func TestWarmUpAgreesWithSentinel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := ratelimit.Sentinel()
		seconds := rapid.IntRange(1, 10).Draw(t, "period")
		c.Rate, c.WarmUp = float64(rapid.IntRange(4, 20).Draw(t, "rate")), time.Duration(seconds)*time.Second
		rule := flow.Rule{TokenCalculateStrategy: flow.WarmUp, WarmUpPeriodSec: uint32(seconds), WarmUpColdFactor: 3}
		left := 0
		agreeWithFlowRule(t, c, rule, 2*steps, func(now time.Time) time.Duration {
			if left--; left > 0 {
				return 10 * ms
			}
			left = 25 - rapid.IntRange(0, 24).Draw(t, "lull")
			skip := time.Duration(rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 1, 1, 2, 6}).Draw(t, "seconds"))
			return now.Truncate(time.Second).Add(skip * time.Second).Sub(now)
		})
	})
}

func TestKeyedBucketAgreesWithSentinelHotspot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clock := newClock(t)
		rule := &hotspot.Rule{
			Resource: newResource(t), MetricType: hotspot.QPS,
			Threshold:     rapid.Int64Range(0, 8).Draw(t, "count"),
			BurstCount:    rapid.Int64Range(0, 8).Draw(t, "burst"),
			DurationInSec: rapid.Int64Range(1, 3).Draw(t, "duration"),
		}
		load(t, hotspot.LoadRules, rule)
		c := ratelimit.SentinelParam()
		c.Window = time.Duration(rule.DurationInSec) * time.Second
		c.Rate, c.Burst = float64(rule.Threshold)/c.Window.Seconds(), int(rule.Threshold+rule.BurstCount)
		ours := ratelimit.NewKeyed(c, 10)
		for range steps {
			now, key := clock.pass(gap(t)), rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "key")
			if got, want := ours.Take(key, now).Allowed, enter(rule.Resource, sentinel.WithArgs(key)); got != want {
				t.Fatalf("key %s: allowed %t, Sentinel %t", key, got, want)
			}
		}
	})
}
