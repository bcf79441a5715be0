package suites

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/faultshop/faultshop/harness"
	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
	"github.com/faultshop/faultshop/internal/run/batch"
	"github.com/faultshop/faultshop/internal/runtime/choose"
	"github.com/faultshop/faultshop/internal/testkit/generate"
	"github.com/faultshop/faultshop/scenarios"
)

// maxGap is how far apart two runtimes may put the share of an outcome, in points.
const maxGap = 3

// TestAgreement plays the catalogue on sim and on real runtimes. Every variant must pass on each, with outcomes
// within maxGap. Its subtests are the scenarios, so -run chooses among them.
//
//	FAULTSHOP_AGREE=local,docker go test ./suites -run TestAgreement -v -timeout 0
func TestAgreement(t *testing.T) {
	runtimes := runtimesToCompare(t)
	var variants []harness.Scenario
	for _, name := range scenarios.Names() {
		t.Run(name, func(t *testing.T) { variants = append(variants, variantsOf(t, name)...) })
	}
	for _, runtime := range runtimes {
		for i, timed := range playOn(t, new(batch.Machine), runtime, variants) {
			s := variants[i]
			simulated := play(t, s).Run
			points, figures := widestGap(simulated, timed)
			report := t.Logf
			if points > maxGap || simulated.Verdict != check.Pass || timed.Verdict != check.Pass {
				report = t.Errorf
			}
			report("%s/%s: %s on sim, %s on %s; %.1f points apart: %s%s",
				s.Name, s.Variant, simulated.Verdict, timed.Verdict, runtime, points, figures, troubles(timed))
		}
	}
}

// TestRandomScenariosAgree plays the scenarios of the first seeds on sim and on real runtimes. For 19 in 20, outcomes
// must be within maxGap, and p50 within 10% or 10 ms. Its subtests are the seeds. Each that differs is logged as a file.
// FAULTSHOP_LARGE=1 draws larger systems and rates.
//
//	FAULTSHOP_AGREE=local go test ./suites -run TestRandomScenariosAgree -v -timeout 0
func TestRandomScenariosAgree(t *testing.T) {
	runtimes, options := runtimesToCompare(t), generate.Options{Small: os.Getenv("FAULTSHOP_LARGE") == ""}
	var drawn []harness.Scenario
	for seed := range cmp.Or(number(t, "FAULTSHOP_RANDOM"), 60) {
		t.Run(fmt.Sprint(seed), func(*testing.T) { drawn = append(drawn, generate.Scenario(seed, options)) })
	}
	for _, runtime := range runtimes {
		agreeing := 0
		for i, s := range drawn {
			// One at a time: beside other stacks, a page waits for the processor for about 10 ms.
			simulated, timed := play(t, s).Run, playOn(t, new(batch.Machine), runtime, drawn[i:i+1])[0]
			points, figures := widestGap(simulated, timed)
			want, got := median(simulated), median(timed)
			if points <= maxGap && (got-want).Abs() <= max(want/10, 10*time.Millisecond) {
				agreeing++
				continue
			}
			t.Logf("seed %d: %s; p50 is %s and %s%s\n%s", s.Seed, figures, want, got, troubles(timed), generate.Text(s.Seed, options))
		}
		t.Logf("%d of %d agree on %s", agreeing, len(drawn), runtime)
		if 20*agreeing < 19*len(drawn) {
			t.Fail()
		}
	}
}

func runtimesToCompare(t *testing.T) []string {
	t.Helper()
	chosen := strings.Fields(strings.ReplaceAll(os.Getenv("FAULTSHOP_AGREE"), ",", " "))
	if len(chosen) == 0 {
		t.Skip("set FAULTSHOP_AGREE=local,docker to compare those runtimes with sim")
	}
	return chosen
}

// playOn plays scenarios side by side on a real runtime, and returns their runs in order.
func playOn(t *testing.T, machine *batch.Machine, runtime string, all []harness.Scenario) []check.Run {
	t.Helper()
	rt, err := choose.Runtime(runtime)
	if err != nil {
		t.Fatal(err)
	}
	runs := make([]check.Run, len(all))
	var jobs []batch.Job
	for i, s := range all {
		jobs = append(jobs, batch.Job{Scenario: s, Runtime: rt, Done: func(run check.Run, err error) {
			if err != nil {
				t.Errorf("%s/%s on %s: %v", s.Name, s.Variant, runtime, err)
			}
			runs[i] = run
		}})
	}
	machine.Play(t.Context(), jobs...)
	for _, run := range runs {
		if run.History == nil {
			t.FailNow()
		}
	}
	return runs
}

// widestGap returns how far apart two runs are on the outcome that they differ most about, in points and in words.
func widestGap(a, b check.Run) (points float64, figures string) {
	statsA, statsB := a.Stats(a.Whole(), ""), b.Stats(b.Whole(), "")
	for _, outcome := range history.Outcomes {
		inA, inB := 100*statsA.Share(statsA.Outcomes[outcome]), 100*statsB.Share(statsB.Outcomes[outcome])
		if gap := math.Abs(inA - inB); gap > points || figures == "" {
			points, figures = gap, fmt.Sprintf("%s is %.1f%% on %s and %.1f%% on %s", outcome, inA, a.Runtime, inB, b.Runtime)
		}
	}
	return points, figures
}

func median(run check.Run) time.Duration { return run.Stats(run.Whole(), "").Percentile(50) }

// troubles returns a run's failures and doubts, each on a new line.
func troubles(run check.Run) string {
	lines := append([]string{""}, run.InconclusiveReasons...)
	for _, failure := range run.Failures() {
		lines = append(lines, failure.String())
	}
	return strings.Join(lines, "\n")
}
