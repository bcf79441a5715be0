package ratelimit

import "time"

// Figures are a [Config] with its defaults worked out, for code that applies the
// same limit elsewhere, such as a script in Redis.
type Figures struct {
	Algorithm Algorithm
	// A token bucket holds Burst tokens and gains one every Interval.
	Interval time.Duration
	Burst    int
	// A window admits Limit calls, and moves in Buckets steps. Whatever the
	// algorithm, a Limit of 0 refuses every call.
	Window         time.Duration
	Limit, Buckets int
	MaxWait        time.Duration
}

// Figures returns what c comes to. Like [New], it panics on an invalid Config.
func (c Config) Figures() Figures {
	p := c.mustPlan()
	return Figures{
		Algorithm: p.algorithm, Interval: p.interval, Burst: p.burst,
		Window: p.window, Limit: p.limit, Buckets: p.buckets, MaxWait: p.maxWait,
	}
}
