package harness

import (
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/history"
)

func TestOnlyASpecThatFailsOnAHeldUpRunGetsASecondRun(t *testing.T) {
	subject := play{"null-fallback", "base", Sim}
	stall := []history.Stall{{Node: "price-1", At: time.Second, Took: 60 * time.Millisecond}}
	for name, c := range map[string]struct {
		heldUp, holds bool
		runs          int
	}{
		"it fails on a held-up run":  {heldUp: true, runs: 2},
		"it fails on a clean run":    {runs: 1},
		"it passes on a held-up run": {heldUp: true, holds: true, runs: 1},
	} {
		t.Run(name, func(t *testing.T) {
			var p player
			defer p.start(t, nil, nil)()
			failures, runs := 0, map[*history.History]bool{}
			gomega.RegisterFailHandler(func(string, ...int) { failures++ })
			const specs = 3
			for range specs {
				p.examine(t.Context(), subject, func(run *Run) {
					if runs[run.History] = true; c.heldUp {
						run.Stalls = stall
					}
					gomega.Expect(c.holds).To(gomega.BeTrue())
				})
			}
			if len(runs) != c.runs || (failures == specs) == c.holds {
				t.Errorf("%d runs, and %d of %d specs failed", len(runs), failures, specs)
			}
		})
	}
}
