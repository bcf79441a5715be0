package load

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/random"
	"github.com/faultshop/faultshop/internal/scenario"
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
	byNext := func(a, b *stream) int { return cmp.Or(cmp.Compare(a.next, b.next), cmp.Compare(a.index, b.index)) }
	return func(yield func(*stream) bool) {
		queue := slices.DeleteFunc(slices.Clone(streams), func(s *stream) bool { return !s.advance() })
		slices.SortFunc(queue, byNext)
		for len(queue) > 0 && yield(queue[0]) {
			s := queue[0]
			if s.sent++; !s.advance() {
				queue = queue[1:]
				continue
			}
			place, _ := slices.BinarySearchFunc(queue[1:], s, byNext)
			copy(queue, queue[1:place+1])
			queue[place] = s
		}
	}
}
