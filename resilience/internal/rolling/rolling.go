// Package rolling counts events over the last few numbered buckets.
//
// The owner says what a bucket is. Number them by time and the counter is a
// sliding window; give it one bucket and it is a fixed window; number them by
// call and it covers the last so many calls.
package rolling

import "slices"

// Counter is a ring of buckets. It is not safe for concurrent use.
type Counter struct {
	ring   []int
	newest int64 // the number of the newest bucket
	at     int   // its place in the ring
	total  int
}

// New returns an empty counter over that many buckets, the newest being number 0.
func New(buckets int) Counter { return Counter{ring: make([]int, buckets)} }

// Add counts n events in a bucket. A bucket later than the newest moves the
// window on, even when n is 0; one that has left the window is ignored.
func (c *Counter) Add(bucket int64, n int) {
	if bucket-c.newest >= int64(len(c.ring)) {
		c.Clear()
		c.newest = bucket
	}
	for ; c.newest < bucket; c.newest++ {
		if c.at++; c.at == len(c.ring) {
			c.at = 0
		}
		c.total -= c.ring[c.at]
		c.ring[c.at] = 0
	}
	if i, ok := c.place(bucket); ok {
		c.ring[i] += n
		c.total += n
	}
}

// In returns the count of one bucket, or 0 if it is outside the window.
func (c *Counter) In(bucket int64) int {
	if i, ok := c.place(bucket); ok {
		return c.ring[i]
	}
	return 0
}

func (c *Counter) place(bucket int64) (int, bool) {
	age := c.newest - bucket
	if age < 0 || age >= int64(len(c.ring)) {
		return 0, false
	}
	i := c.at - int(age)
	if i < 0 {
		i += len(c.ring)
	}
	return i, true
}

// Total returns the count of the whole window.
func (c *Counter) Total() int { return c.total }

// Newest returns the number of the newest bucket.
func (c *Counter) Newest() int64 { return c.newest }

// Clear forgets every event.
func (c *Counter) Clear() {
	clear(c.ring)
	c.total = 0
}

// Clone returns an independent copy.
func (c *Counter) Clone() Counter {
	clone := *c
	clone.ring = slices.Clone(c.ring)
	return clone
}
