package load

import (
	"iter"
	"math"
	"time"

	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/timeheap"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/internal/upstream"
)

// A stream is the arrivals of one entry of the load.
type stream struct {
	scenario.Load
	index  int
	span   units.Window
	random random.Source
	// What its requests are, and who sends them how.
	method, path string
	root         random.Source
	users        *userSet
	client       *upstream.Client

	sent int
	// owed is how many requests the rate has called for by the time of the next.
	owed float64
	next time.Duration
}

// advance finds when the next request is due, and returns false if there is none.
func (s *stream) advance() bool {
	if s.Arrivals == "even" {
		s.owed = float64(s.sent)
	} else {
		s.owed += s.random.Of("gap").N(s.sent).Exponential()
	}
	// The rate is r + slope × t, so owed = r × t + slope × t² / 2. Solve for t.
	r, slope := float64(s.Rate), 0.0
	if s.RampTo > 0 {
		slope = float64(s.RampTo-s.Rate) / s.span.Length().Seconds()
	}
	t := 0.0
	if s.owed > 0 {
		t = 2 * s.owed / (r + math.Sqrt(float64(r*r)+float64(2*slope*s.owed)))
	}
	if math.IsNaN(t) || t > s.span.Length().Seconds() {
		return false
	}
	s.next = s.span.From + time.Duration(math.Round(t*1e6))*time.Microsecond
	return s.next < s.span.To
}

// schedule merges streams, yielding the one whose request is due next.
func schedule(streams []*stream) iter.Seq[*stream] {
	return func(yield func(*stream) bool) {
		var due timeheap.Heap[*stream]
		add := func(s *stream) {
			if s.advance() {
				due.Add(s.next, uint32(s.index), s)
			}
		}
		for _, s := range streams {
			add(s)
		}
		for due.Len() > 0 {
			s := due.Pop()
			if !yield(s) {
				return
			}
			s.sent++
			add(s)
		}
	}
}
