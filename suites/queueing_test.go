package suites

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/harness"
	"github.com/faultshop/faultshop/internal/protocol/event"
)

// These hold queues, caches, probes and the autoscaler to figures that can be worked out, or that others have published.

func playFormatted(t *testing.T, format string, args ...any) *harness.Run {
	t.Helper()
	s, err := harness.Parse("figures.yaml", fmt.Sprintf(format, args...))
	if err != nil {
		t.Fatal(err)
	}
	return play(t, s)
}

func TestErlangCGivesTheShareThatWaitsAtHalfLoad(t *testing.T) {
	for workers, percent := range map[int]float64{5: 13.04, 10: 3.61} {
		run := playFormatted(t, `
duration: %ds
system: {server: {workers: %d, latency: exponential 1ms}}
load: [{rate: %d/s}]`, 300/workers, workers, 500*workers)
		waited := 0.0
		for v := range run.VisitsTo("server") {
			if v.Queued > 0 {
				waited++
			}
		}
		NewWithT(t).Expect(100*waited/float64(run.Visits.Len())).To(BeNumerically("~", percent, 0.4), "%d workers", workers)
	}
}

// Clients = throughput × (response time + think time), whether or not the server, which holds 100 a second, is full.
func TestAClosedLoopKeepsLittlesLaw(t *testing.T) {
	for clients, rate := range map[int]float64{20: 20 / 1.04, 300: 100} {
		g, run := NewWithT(t), playFormatted(t, `
duration: 400s
system: {server: {workers: 4, latency: exponential 40ms}}
load: [{clients: %d, think: 1s}]`, clients)
		var total time.Duration
		for _, r := range run.Requests {
			total += r.Latency
		}
		throughput, response := run.Overall().PerSecond("served"), total.Seconds()/float64(len(run.Requests))
		g.Expect(throughput).To(BeNumerically("~", rate, rate*0.03))
		g.Expect(throughput * (response + 1)).To(BeNumerically("~", clients, float64(clients)*0.03))
	}
}

// Section 2.2 of "Metastable Failures in Distributed Systems", HotOS 2021: a database that
// holds little over 300 queries a second, behind a cache that takes nine in ten.
func TestALostCacheMultipliesQueriesByTenAndStaysLost(t *testing.T) {
	const text = `
duration: 10s
system:
  web: {calls: [{cache: {size: 90000, warm: on}, miss: [db]}]}
  db: {workers: 8, latency: 24ms, keep_cancelled: on}
rules: {web: {db: {timeout: 1s}}}
load: [{rate: %d/s, keys: 100000}]
timeline: [{at: 4s, flush: web}]`
	g, run := NewWithT(t), playFormatted(t, text, 3000)
	before, after := run.During("0s..4s"), run.During("6s..10s")
	g.Expect(before).To(harness.Show("served", "== 100%"))
	g.Expect(before.PerSecond("calls.db")).To(beNear(300))
	g.Expect(after.PerSecond("calls.db") / before.PerSecond("calls.db")).To(beNear(10))
	g.Expect(after).To(harness.Show("served", "< 1%"))
	g.Expect(playFormatted(t, text, 290)).To(harness.Show("served", "== 100%"), "below 300 a second it is not vulnerable")
}

func TestKubernetesRestartsAHungPodAfter21To31Seconds(t *testing.T) {
	var delays []time.Duration
	for seed := range 40 {
		restarts := playFormatted(t, `
duration: 60s
seed: %d
system: {pod: {liveness: on}}
load: [{rate: 1/s}]
timeline: [{at: 10s, pause: pod}]`, seed).EventsOf(event.Restarted)
		NewWithT(t).Expect(restarts).To(HaveLen(1))
		delays = append(delays, restarts[0].At-10*time.Second)
	}
	NewWithT(t).Expect(slices.Min(delays)).To(BeNumerically("~", 22*time.Second, time.Second))
	NewWithT(t).Expect(slices.Max(delays)).To(BeNumerically("~", 30*time.Second, time.Second))
}

// Four pods are at 63% of their request, then at 90%, and then all but idle.
func TestTheAutoscalerKeepsKubernetesRuleAndDelays(t *testing.T) {
	g, run := NewWithT(t), playFormatted(t, `
duration: 10m
system: {pod: {instances: 4, latency: 20ms, start_time: 1m, autoscale: {min: 2, max: 10, cpu: 100m, target: 60%%}}}
load:
  - {for: 1m, rate: 12.6/s, arrivals: even}
  - {at: 1m, for: 2m, rate: 18/s, arrivals: even}
  - {at: 3m, rate: 2/s, arrivals: even}`)
	at := func(seconds time.Duration) any { return HaveField("At", seconds*time.Second) }
	g.Expect(run.EventsOf(event.ScaledUp)).To(HaveExactElements(at(75), at(75)))
	g.Expect(run.EventsOf(event.ScaledDown)).To(HaveExactElements(at(480), at(480), at(480), at(480)))
	g.Expect(run).To(harness.Show("failed", "== 0"))
}

// HikariCP has 10 connections and Tomcat 200 threads.
func TestADefaultPoolTakesEveryThreadInFourSeconds(t *testing.T) {
	g, run := NewWithT(t), playFormatted(t, `
duration: 10s
system: {app: {workers: 200, calls: [db]}, db: {latency: 100ms}}
rules: {app: {db: {concurrency: {max: 10, max_wait: 30s}}}}
load: [{rate: 150/s, arrivals: even}]`)
	g.Expect(run.During("1s..10s")).To(harness.Show("calls.db", "== 100/s"))
	first := 0
	for run.Visits.Get(first).Queued == 0 {
		first++
	}
	g.Expect(run.Visits.Get(first).At).To(BeNumerically("~", 3900*time.Millisecond, 200*time.Millisecond))
}
