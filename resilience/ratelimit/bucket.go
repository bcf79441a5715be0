package ratelimit

import "time"

// bucket is a token bucket. In place of a number of tokens it keeps the instant
// at which it will be full again: taking a token puts that one interval later,
// and time passing is the refill. All its arithmetic is on whole nanoseconds.
type bucket struct {
	*plan
	fullAt time.Duration
	last   time.Duration // the latest permit's instant
	cost   time.Duration // and its price: an interval, or more while cold
}

func (b *bucket) next(now time.Duration, _ float64) time.Duration {
	// One token is there when the other burst-1 are all that is left to refill.
	return max(now, b.last, b.fullAt-time.Duration(b.burst-1)*b.interval)
}

func (b *bucket) spend(at time.Duration, share float64) {
	b.cost = b.interval
	if share < 1 {
		b.cost = time.Duration(float64(b.interval) / share)
	}
	b.fullAt, b.last = max(b.fullAt, at)+b.cost, at
}

func (b *bucket) refund(at time.Duration) {
	if at >= b.last {
		b.fullAt -= b.cost
		return
	}
	// Had the token stayed in the bucket, what was refilled between then and
	// the latest permit might have spilled over. That much is not given back.
	b.fullAt -= max(0, b.interval-(b.last-at))
}

func (b *bucket) restsAt() time.Duration { return b.fullAt }

func (b *bucket) clone() meter { return new(*b) }

// steppedBucket is the token bucket of Sentinel's parameter rules. It refills
// in one step, on the first call made more than a window after the last step.
type steppedBucket struct {
	*plan
	started  bool
	tokens   int
	refilled time.Duration
}

func (b *steppedBucket) next(now time.Duration, _ float64) time.Duration {
	if !b.started || b.tokens > 0 {
		return max(now, b.refilled)
	}
	return max(now, b.refilled+b.window+1)
}

func (b *steppedBucket) spend(at time.Duration, share float64) {
	if !b.started {
		b.started, b.tokens, b.refilled = true, b.burst, at
	}
	if elapsed := at - b.refilled; elapsed > b.window {
		earned := float64(b.limitAt(share)) * float64(elapsed) / float64(b.window)
		b.tokens, b.refilled = whole(min(float64(b.burst), float64(b.tokens)+earned)), at
	}
	b.tokens--
}

func (b *steppedBucket) refund(at time.Duration) {
	if at >= b.refilled {
		b.tokens = min(b.burst, b.tokens+1)
	}
}

func (b *steppedBucket) restsAt() time.Duration {
	// Tokens can be spent for a window after a refill; then all must be earned again.
	return b.refilled + b.window*time.Duration(2+b.burst/b.limit)
}

func (b *steppedBucket) clone() meter { return new(*b) }
