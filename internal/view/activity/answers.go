package activity

import (
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/units"
)

// Answers is what clients got in one step. The counts are rates a second.
type Answers struct {
	// Outcomes is indexed by history.Outcome.
	Outcomes [len(history.Outcomes)]float64
	// Late is the part of the fresh answers that took longer than the SLO.
	Late       float64
	RejectedBy map[string]float64
	// P50 and P99 are of the requests served. They are 0 if there was none.
	P50, P99 time.Duration
}

// AnswersOf sums up the requests of one step. With an SLO of 0, none is late.
func AnswersOf(requests []history.Request, marks *history.Marks, step, slo time.Duration) Answers {
	a := Answers{RejectedBy: map[string]float64{}}
	served := make([]time.Duration, 0, len(requests))
	for i := range requests {
		r := &requests[i]
		a.Outcomes[r.Outcome]++
		if r.Outcome.Served() {
			served = append(served, r.Latency)
		}
		if isLate(r, slo) {
			a.Late++
		}
		if layer := marks.Of(r.Answer).RejectedBy; layer != "" {
			a.RejectedBy[layer]++
		}
	}
	if n := len(served); n > 0 {
		slices.Sort(served)
		a.P50, a.P99 = served[(n-1)/2], served[n-1-n/100] // by nearest rank
	}
	for i := range a.Outcomes {
		a.Outcomes[i] /= step.Seconds()
	}
	for layer := range a.RejectedBy {
		a.RejectedBy[layer] /= step.Seconds()
	}
	a.Late /= step.Seconds()
	return a
}

func isLate(r *history.Request, slo time.Duration) bool {
	return r.Outcome == history.Fresh && slo > 0 && r.Late(slo)
}

// CountLate returns how many requests were fresh, but took longer than the SLO.
func CountLate(requests []history.Request, slo time.Duration) (n int) {
	for i := range requests {
		if isLate(&requests[i], slo) {
			n++
		}
	}
	return n
}

// AnswersIn sums up a run's requests by when they were planned, over steps that follow one another from its start.
func AnswersIn(h *history.History, steps []units.Window, slo time.Duration) []Answers {
	all, rest := make([]Answers, len(steps)), h.Requests
	for i, step := range steps {
		n := 0
		for n < len(rest) && rest[n].Planned < step.To {
			n++
		}
		all[i] = AnswersOf(rest[:n], &h.Marks, step.Length(), slo)
		rest = rest[n:]
	}
	return all
}
