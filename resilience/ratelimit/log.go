package ratelimit

import (
	"slices"
	"time"
)

// log keeps the instant of each permit, and admits a call while fewer than the
// limit are younger than a window.
type log struct {
	*plan
	permits []time.Duration // oldest first
	last    time.Duration   // the latest permit's instant, even if refunded
}

func (l *log) next(now time.Duration, share float64) time.Duration {
	now = max(now, l.last)
	if i := len(l.permits) - l.limitAt(share); i >= 0 {
		return max(now, l.permits[i]+l.window)
	}
	return now
}

func (l *log) spend(at time.Duration, _ float64) {
	// Expired permits are dropped when they fill half the slice, which keeps
	// the copying to a constant cost per call and lets the memory be reused.
	if half := len(l.permits) / 2; half > 0 && l.permits[half-1]+l.window <= at {
		l.permits = slices.Delete(l.permits, 0, half)
	}
	l.permits, l.last = append(l.permits, at), at
}

func (l *log) refund(at time.Duration) {
	if after, _ := slices.BinarySearch(l.permits, at+1); after > 0 {
		l.permits = slices.Delete(l.permits, after-1, after)
	}
}

func (l *log) restsAt() time.Duration { return l.last + l.window }

func (l *log) clone() meter {
	return &log{plan: l.plan, permits: slices.Clone(l.permits), last: l.last}
}
