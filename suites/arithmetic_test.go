package suites

import (
	"fmt"
	"math"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/harness"
	"github.com/faultshop/faultshop/internal/history"
)

// These hold described systems to figures that can be worked out on paper.

func playText(t *testing.T, text string) *harness.Run {
	t.Helper()
	s, err := harness.Parse("test.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return play(t, s)
}

// beAboutPercent matches a share that luck could give among n requests: one within four standard deviations of a chance.
func beAboutPercent(chance float64, n int) OmegaMatcher {
	return BeNumerically("~", 100*chance, 400*math.Sqrt(chance*(1-chance)/float64(n)))
}

func TestTimesAddInTurnAndTakeTheLongestInParallel(t *testing.T) {
	for calls, ms := range map[string]time.Duration{
		"a, b, c":                 5 + 10 + 30 + 70,
		"parallel: [a, b, c]":     5 + 70,
		"a, parallel: [b, c]":     5 + 10 + 70,
		"parallel: [[a, c], b]":   5 + 10 + 70,
		"{call: b, times: 10}":    5 + 10*30,
		"a, {call: c, async: on}": 5 + 10,

		"{call: b, times: 10, at_once: 3}": 5 + 4*30,
	} {
		run := playText(t, fmt.Sprintf(`
duration: 2s
load: [{rate: 20/s}, {rate: 20/s}]
system: {web: {latency: 5ms, calls: [%s]}, a: {latency: 10ms}, b: {latency: 30ms}, c: {latency: 70ms}}`, calls))
		NewWithT(t).Expect(run.Requests).To(HaveEach(HaveField("Latency", ms*time.Millisecond)), calls)
	}
}

func TestThreeHopsOfThreeAttemptsMake27Calls(t *testing.T) {
	run := playText(t, `
duration: 2s
load: [{rate: 20/s, arrivals: even}]
system: {web: {calls: [api]}, api: {calls: [store]}, store: {calls: [db]}, db: {errors: 100%}}
rules: {web: {api: &three {retry: {attempts: 3}}}, api: {store: *three}, store: {db: *three}}`)
	for service, calls := range map[string]float64{"web": 1, "api": 3, "store": 9, "db": 27} {
		NewWithT(t).Expect(run.Overall().PerPage("calls."+service)).To(Equal(calls), service)
	}
}

func TestAFanOutTo100CallsMakesARareDelayTheUsualOne(t *testing.T) {
	run := playText(t, `
duration: 10s
slo: 500ms
load: [{rate: 100/s, arrivals: even}]
system: {root: {calls: [{call: leaf, times: 100, at_once: 100}]}, leaf: {latency: 10ms}}
timeline: [{service: leaf, slow: 1%, latency: 1s}]`)
	slow := 100 - run.Overall().Percent("good")
	NewWithT(t).Expect(slow).To(beAboutPercent(1-math.Pow(0.99, 100), 1000), "which is 63%")
}

func TestTwoBranchesToOneServiceFailIndependently(t *testing.T) {
	for _, calls := range []string{"parallel: [left, right]", "left, right", "left, left", "{call: left, times: 2}"} {
		run := playText(t, fmt.Sprintf(`
duration: 10s
load: [{rate: 200/s, arrivals: even}]
system: {web: {calls: [%s]}, left: {calls: [db]}, right: {calls: [db]}, db: {errors: 50%%}}`, calls))
		NewWithT(t).Expect(run.Overall().Percent("fresh")).To(beAboutPercent(0.5*0.5, 2000), calls)
	}
}

// A service keeps its worker while it waits for those below it, so these hold one for 40, 30 and 20 ms.
func TestTheKneeOfAChainIsThatOfItsNarrowestService(t *testing.T) {
	for _, c := range []struct{ top, middle, bottom, knee int }{
		{top: 4, middle: 30, bottom: 30, knee: 100},
		{top: 30, middle: 6, bottom: 30, knee: 200},
		{top: 30, middle: 30, bottom: 3, knee: 150},
	} {
		offer := func(rate int) *harness.Run {
			return playText(t, fmt.Sprintf(`
duration: 6s
load: [{rate: %d/s, arrivals: even}]
system:
  top: {workers: %d, latency: 10ms, calls: [middle]}
  middle: {workers: %d, latency: 10ms, calls: [bottom]}
  bottom: {workers: %d, latency: 20ms}`, rate, c.top, c.middle, c.bottom))
		}
		g := NewWithT(t)
		g.Expect(offer(c.knee*98/100)).To(harness.Show("max", "== 40ms"), "nothing queues below %+v", c)

		above := offer(c.knee * 3 / 2).Requests
		last := above[len(above)-1]
		finishedPerSecond := float64(len(above)) / (last.Planned + last.Latency).Seconds()
		g.Expect(finishedPerSecond).To(BeNumerically("~", c.knee, c.knee/100), "%+v", c)
	}
}

func TestAValueOfExactlyItsTTLIsStillGood(t *testing.T) {
	run := playText(t, `
duration: 2s
load: [{rate: 20/s, arrivals: even, keys: 1}]
system: {web: {calls: [{cache: {ttl: 50ms}, miss: [db]}]}, db: {}}`)
	NewWithT(t).Expect(run.Overall().PerPage("calls.db")).To(Equal(0.5))
}

func TestAFasterClosedLoopChangesNobodysLuck(t *testing.T) {
	// outcomes returns those of each load's first requests.
	outcomes := func(latency string) (byLoad [2][]history.Outcome) {
		run := playText(t, `
duration: 5s
load: [{rate: 20/s, arrivals: even}, {clients: 1, think: 50ms}]
system: {web: {errors: 50%, latency: `+latency+`}}`)
		for _, r := range run.Requests {
			if len(byLoad[r.Load]) < 25 {
				byLoad[r.Load] = append(byLoad[r.Load], r.Outcome)
			}
		}
		return byLoad
	}
	NewWithT(t).Expect(outcomes("5ms")).To(And(HaveEach(ContainElements(history.Fresh, history.Failed)), Equal(outcomes("50ms"))))
}
