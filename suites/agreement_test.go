package suites

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/faultshop/faultshop/harness"
	"github.com/faultshop/faultshop/internal/check"
	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/scenarios"
)

const (
	agreementPage = "../docs/agreement.md"
	// maxGap is how far apart two runtimes may put the share of an outcome, in points.
	maxGap = 3
)

var everyRuntime = []string{harness.Sim, harness.Local, harness.Docker}

// TestAgreement plays scenarios on sim and on real runtimes, and compares them.
// Its subtests are the scenarios, so -run chooses among them, and -parallel says
// how many stacks run side by side. FAULTSHOP_WRITE=1 puts their rows in the docs.
//
//	FAULTSHOP_AGREE=local,docker go test ./suites -run TestAgreement -v -timeout 0
func TestAgreement(t *testing.T) {
	chosen := strings.Fields(strings.ReplaceAll(os.Getenv("FAULTSHOP_AGREE"), ",", " "))
	if len(chosen) == 0 {
		t.Skip("set FAULTSHOP_AGREE=local,docker to compare those runtimes with sim")
	}
	var mu sync.Mutex
	var machine sync.RWMutex // an inconclusive run is made again alone
	rows := map[string]string{}
	t.Cleanup(func() { // after the parallel subtests
		for _, name := range slices.Sorted(maps.Keys(rows)) {
			fmt.Fprintln(t.Output(), rows[name])
		}
		if number(t, "FAULTSHOP_WRITE") > 0 {
			writeRows(t, agreementPage, rows)
		}
	})
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) {
			var variants [][]*harness.Run
			for _, s := range variantsOf(t, name) {
				variants = append(variants, []*harness.Run{play(t, harness.Sim, s)})
			}
			t.Parallel() // only now, since sim takes all the CPU that it can
			for i, runs := range variants {
				for _, runtime := range chosen {
					run := playHolding(t, machine.RLocker(), runtime, runs[0].Scenario)
					if run.Verdict == check.Inconclusive {
						run = playHolding(t, &machine, runtime, runs[0].Scenario)
					}
					variants[i] = append(variants[i], run)
				}
			}
			row := compare(t, name, variants)
			mu.Lock()
			defer mu.Unlock()
			rows[name] = row
		})
	}
}

func playHolding(t *testing.T, machine sync.Locker, runtime string, s harness.Scenario) *harness.Run {
	t.Helper()
	machine.Lock()
	defer machine.Unlock()
	return play(t, runtime, s)
}

// compare fails the test for each disagreement, and returns the scenario's row of the table.
func compare(t *testing.T, name string, variants [][]*harness.Run) string {
	t.Helper()
	verdicts := map[string]check.Verdict{}
	widest, where := 0.0, ""
	for _, runs := range variants {
		for _, run := range runs {
			verdicts[run.Runtime] = cmp.Or(verdicts[run.Runtime], check.Pass).And(run.Verdict)
			if run.Verdict != check.Pass {
				t.Errorf("%s: %s %v %v", run.Replay(), run.Verdict, run.Failures(), run.Doubts)
			}
		}
		for _, outcome := range []history.Outcome{history.Fresh, history.Degraded, history.Rejected, history.Failed} {
			var shares []float64
			for _, run := range runs {
				stats := run.Stats(run.Whole(), "")
				shares = append(shares, math.Round(1000*stats.Share(stats.Outcomes[outcome]))/10)
			}
			gap, what := slices.Max(shares)-slices.Min(shares), fmt.Sprintf("%s in `%s`", outcome, runs[0].Scenario.Variant)
			if gap > maxGap {
				t.Errorf("the runtimes disagree on the share %s: %v", what, shares)
			}
			if gap > widest {
				widest, where = gap, what
			}
		}
	}
	row := "| `" + name + "` |"
	for _, runtime := range everyRuntime {
		row += fmt.Sprintf(" %s |", cmp.Or(verdicts[runtime], "not run"))
	}
	return row + fmt.Sprintf(" %.1f | %s |", widest, where)
}
