package ratelimit

import (
	"cmp"
	"math"
	"time"

	"github.com/faultshop/faultshop/resilience/internal/rolling"
)

// plan is a Config with its defaults and quirks worked out. It never changes,
// and all the keys of a Keyed share one.
type plan struct {
	algorithm  Algorithm
	stepped    bool
	refusesAll bool

	interval time.Duration // between two tokens
	burst    int

	window  time.Duration
	limit   int // calls in a window
	buckets int
	width   time.Duration // of a bucket

	maxWait     time.Duration
	refusalWait time.Duration
	curve       *curve // nil without warm-up
}

func (c Config) mustPlan() *plan {
	if err := c.Validate(); err != nil {
		panic("ratelimit: " + err.Error())
	}
	p := &plan{
		algorithm: cmp.Or(c.Algorithm, TokenBucket),
		window:    cmp.Or(c.Window, time.Second),
		buckets:   1,
		maxWait:   c.MaxWait,
	}
	if c.MaxWait > 0 && c.Quirks.PaceWhenQueueing {
		p.algorithm, c.Burst = TokenBucket, 1
		c.Quirks.StepRefill, c.Quirks.WholeCalls = false, false
	}
	if c.MaxWait > 0 && c.Quirks.ExclusiveMaxWait {
		p.maxWait--
	}
	if c.Quirks.SlowRefusal {
		p.refusalWait = c.MaxWait
	}

	p.limit = whole(c.Rate * p.window.Seconds())
	if c.Rate == 0 || p.limit == 0 && c.Quirks.WholeCalls {
		p.refusesAll = true
		return p
	}
	p.interval = time.Duration(whole(float64(time.Second) / c.Rate))
	if p.limit == 0 {
		p.limit, p.window = 1, p.interval
	}
	if p.algorithm == SlidingWindow {
		p.buckets = int(min(int64(cmp.Or(c.Buckets, 10)), p.window.Nanoseconds()))
	}
	p.width = p.window / time.Duration(p.buckets)
	p.window = p.width * time.Duration(p.buckets)

	p.stepped = p.algorithm == TokenBucket && c.Quirks.StepRefill
	switch {
	case c.Burst > 0:
		p.burst = c.Burst
	case p.stepped:
		p.burst = p.limit
	case c.MaxWait > 0:
		p.burst = 1
	default:
		p.burst = max(1, whole(c.Rate))
	}
	p.curve = newCurve(c.Rate, c.WarmUp, c.Quirks.StickyWarmUp)
	return p
}

func (p *plan) newMeter() meter {
	var m meter
	switch {
	case p.refusesAll, p.algorithm == TokenBucket && !p.stepped:
		m = &bucket{plan: p}
	case p.stepped:
		m = &steppedBucket{plan: p}
	case p.algorithm == SlidingLog:
		m = &log{plan: p}
	default:
		m = &window{plan: p, calls: rolling.New(p.buckets)}
	}
	if p.curve != nil {
		m = &warmUp{meter: m, heat: heat{curve: p.curve, chill: p.curve.cold}}
	}
	return m
}

// limitAt returns how many calls a window admits at a share of the full rate.
func (p *plan) limitAt(share float64) int {
	if share == 1 {
		return p.limit
	}
	return max(1, whole(float64(p.limit)*share))
}

// whole rounds down, but forgives the rounding of floats: 0.29 × 100 is 29.
func whole(x float64) int { return int(math.Floor(x + 1e-9)) }
