package history

import (
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/units"
)

// Stats sums up the requests that were planned in a window.
type Stats struct {
	Window   units.Window
	Requests int
	// Outcomes is indexed by Outcome.
	Outcomes        [4]int
	RejectedBy      map[string]int
	Tags            map[protocol.Tag]int
	Status          map[int]int
	Untagged, Nulls int

	requests iter.Seq[*Request]
	// latencies has those of the pages served, and then those of the requests that failed. Percentile reorders each part.
	latencies func() []time.Duration
}

// Stats sums up a window: of the streams that have the name load, or of all if it is empty.
func (h *History) Stats(w units.Window, load string) Stats {
	s := Stats{Window: w, Status: map[int]int{}, RejectedBy: map[string]int{}, Tags: map[protocol.Tag]int{}}
	answers := map[Answer]int{}
	var last Answer
	alike := 0 // most answers are like the one before, and are counted together
	s.requests = h.requestsIn(w, load)
	for r := range s.requests {
		if r.Answer != last {
			answers[last] += alike
			last, alike = r.Answer, 0
		}
		alike++
	}
	answers[last] += alike
	for answer, n := range answers {
		if n > 0 {
			s.count(answer, h.Marks.Of(answer), n)
		}
	}
	s.latencies = sync.OnceValue(s.listLatencies)
	return s
}

func (h *History) plannedIn(w units.Window) []Request {
	from, to := between(h.Requests, w, func(r Request) time.Duration { return r.Planned })
	return h.Requests[from:to]
}

func (h *History) requestsIn(w units.Window, load string) iter.Seq[*Request] {
	requests := h.plannedIn(w)
	return func(yield func(*Request) bool) {
		for i := range requests {
			if r := &requests[i]; h.inLoad(r, load) && !yield(r) {
				return
			}
		}
	}
}

func (h *History) inLoad(r *Request, load string) bool {
	return load == "" || h.Scenario.Load[r.Load].Name == load
}

func (s Stats) listLatencies() []time.Duration {
	all := make([]time.Duration, s.Served()+s.Outcomes[Failed])
	served, failed := all[:0], all[s.Served():s.Served()]
	for r := range s.requests {
		switch {
		case r.Outcome.Served():
			served = append(served, r.Latency)
		case r.Outcome == Failed:
			failed = append(failed, r.Latency)
		}
	}
	return all
}

func (s *Stats) count(a Answer, mark Mark, n int) {
	s.Requests += n
	s.Outcomes[a.Outcome] += n
	s.Status[int(a.Status)] += n
	if mark.RejectedBy != "" {
		s.RejectedBy[mark.RejectedBy] += n
	}
	for _, tag := range mark.Tags {
		s.Tags[tag] += n
	}
	if a.Untagged {
		s.Untagged += n
	}
	if mark.Null {
		s.Nulls += n
	}
}

// Tagged returns how many answers had a tag for a service: with one reason, or with any if that is empty.
func (s Stats) Tagged(service, reason string) (n int) {
	for tag, count := range s.Tags {
		if tag.Service == service && (reason == "" || tag.Reason == reason) {
			n += count
		}
	}
	return n
}

// A Tally counts requests by what they came to.
type Tally struct {
	Fresh    int `json:"fresh"`
	Degraded int `json:"degraded"`
	Rejected int `json:"rejected"`
	Failed   int `json:"failed"`
}

// Tally returns the outcomes under their names.
func (s Stats) Tally() Tally {
	return Tally{s.Outcomes[Fresh], s.Outcomes[Degraded], s.Outcomes[Rejected], s.Outcomes[Failed]}
}

// Served returns how many requests got a page, fresh or degraded.
func (s Stats) Served() int { return s.Outcomes[Fresh] + s.Outcomes[Degraded] }

// Good returns how many requests were served within a time, which is usually [History.SLO]'s.
func (s Stats) Good(within time.Duration) (n int) {
	for r := range s.requests {
		if r.Outcome.Served() && !r.Late(within) {
			n++
		}
	}
	return n
}

// GoodShare returns Good as a share of all the requests, from 0 to 1.
func (s Stats) GoodShare(within time.Duration) float64 { return s.Share(s.Good(within)) }

// Share returns n as a share of the requests, from 0 to 1.
func (s Stats) Share(n int) float64 { return float64(n) / float64(max(s.Requests, 1)) }

// Percentile returns the latency that p percent were within, by nearest rank: of
// the pages served, or of all the requests not rejected if that is worse. So neither
// slow failures nor quick ones can flatter it. It is 0 if all were rejected.
func (s Stats) Percentile(p float64) time.Duration {
	if s.Outcomes[Failed] == 0 {
		return s.ServedPercentile(p)
	}
	return max(s.ServedPercentile(p), percentile(slices.Clone(s.latencies()), p))
}

// ServedPercentile is Percentile for the pages served alone. It is 0 if there was none.
func (s Stats) ServedPercentile(p float64) time.Duration {
	return percentile(s.latencies()[:s.Served()], p)
}

// Split cuts a window into steps. The last may be shorter.
func Split(w units.Window, step time.Duration) []units.Window {
	var steps []units.Window
	for from := w.From; from < w.To; from += step {
		steps = append(steps, units.Window{From: from, To: min(from+step, w.To)})
	}
	return steps
}

// Step returns the shortest round step that cuts the run into at most n.
func (h *History) Step(n int) time.Duration {
	const ms, s, m = time.Millisecond, time.Second, time.Minute
	round := []time.Duration{100 * ms, 250 * ms, 500 * ms, s, 2 * s, 3 * s, 5 * s, 10 * s, 15 * s, 30 * s, m, 2 * m, 5 * m, 10 * m, 30 * m}
	for _, step := range round {
		if step*time.Duration(n) >= h.Scenario.Duration {
			return step
		}
	}
	return time.Hour
}

// Series sums up the whole run, step by step.
func (h *History) Series(step time.Duration) []Stats {
	var series []Stats
	for _, w := range Split(h.Whole(), step) {
		series = append(series, h.Stats(w, ""))
	}
	return series
}

// Lag returns the 99th percentile of how late requests were sent.
func (h *History) Lag() time.Duration { return h.LagIn(h.Whole()) }

// LagIn is Lag for the requests of a window.
func (h *History) LagIn(w units.Window) time.Duration {
	var lags []Micros // of those that were late at all, which in virtual time is none
	all := 0
	for r := range h.requestsIn(w, "") {
		if all++; r.Lag > 0 {
			lags = append(lags, r.Lag)
		}
	}
	slices.Sort(lags)
	if fromWorst := all - rank(all, 99); len(lags) > 0 && fromWorst < len(lags) {
		return lags[len(lags)-1-fromWorst].Duration()
	}
	return 0
}

// LocalShareIn returns how many decisions gateways took without Redis in a window.
func (h *History) LocalShareIn(w units.Window) int {
	from, to := between(h.LocalShare, w, func(t time.Duration) time.Duration { return t })
	return to - from
}
