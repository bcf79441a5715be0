package history

import (
	"math"
	"time"

	"github.com/faultshop/faultshop/internal/units"
)

// Recovery returns how long after a window's start all was well again, for good.
// It looks second by second, and returns false if the last is not well.
//
// A second is well when 95% of the requests that no limit rejected were fresh
// and within the SLO, at least one was, and rejections were not clearly above
// their level before the trouble.
func (h *History) Recovery(w units.Window, load string) (time.Duration, bool) {
	slo := h.SLO().Within
	before := h.Stats(units.Window{To: h.firstTrouble()}, load)
	usual := before.Share(before.Outcomes[Rejected])
	recovered, well := w.From, true
	for _, second := range Split(w, time.Second) {
		requests, rejected, sound := 0, 0, 0
		for r := range h.requestsIn(second, load) {
			requests++
			if r.Outcome == Rejected {
				rejected++
			} else if r.Outcome == Fresh && !r.Late(slo) {
				sound++
			}
		}
		if requests == 0 {
			continue
		}
		well = sound > 0 && sound*100 >= 95*(requests-rejected) && !clearlyAbove(rejected, requests, usual)
		if !well {
			recovered = second.To
		}
	}
	return recovered - w.From, well
}

// clearlyAbove reports whether n of some requests is over ten points above a
// share, after three standard deviations are allowed for luck.
func clearlyAbove(n, of int, share float64) bool {
	luck := float64(3 * math.Sqrt(share*(1-share)/float64(of)))
	return float64(n)/float64(of) > share+0.1+luck
}
