package suites

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/harness"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/scenarios"
)

// ownChecks is the body of a variant whose `expect` says it all.
func ownChecks(harness.Then) {}

// endings counts the attempts that ended in a result, by their callers' word or their callees'.
func endings(run *harness.Run, result protocol.Result) (n int) {
	for _, call := range run.Calls {
		if call.Result == result {
			n++
		}
	}
	for _, refusal := range run.Refusals {
		if refusal.Guard == result {
			n++
		}
	}
	return n
}

// visitsBy counts the visits that had a cause.
func visitsBy(run *harness.Run, cause protocol.Cause) (n int) {
	for _, visit := range run.Visits.All() {
		if run.Paths[visit.Path].Cause == cause {
			n++
		}
	}
	return n
}

var _ = suite.Given("a database fails, and then slows down", "retried-timeouts", Label("retry", "failure-kinds"), func(l harness.Lesson) {
	l.When("every failure is retried", "base", ownChecks)
	l.When("only quick failures are", "fixed", func(then harness.Then) {
		then("users wait for one timeout, and not three", func(run *harness.Run) {
			Expect(2 * run.During("5s..8s").Time("p50")).To(BeNumerically("<", run.Variant("base").During("5s..8s").Time("p50")))
		})
	})
})

var _ = suite.Given("a callee is down for 6 s", "runaway-backoff", Label("retry", "backoff"), func(l harness.Lesson) {
	l.When("each wait is three times the last", "base", func(then harness.Then) {
		then("the first to fail wait out six tries, which is twice the outage", func(run *harness.Run) {
			Expect(run.During("1s..2500ms").Time("p50")).To(BeNumerically("~", 12100*time.Millisecond, 500*time.Millisecond))
		})
	})
	l.When("all the tries have 2 s", "within", ownChecks)
	l.When("no wait is over a second", "fixed", ownChecks)
})

var _ = suite.Given("calls wait for a pool of threads", "testdata/cures/thread-pool.yaml", Label("pool"), func(l harness.Lesson) {
	l.When("6 calls meet 2 threads and 3 places, 5 are made", "base", ownChecks)
	l.When("there is a timeout, it covers the wait", "timeout", ownChecks)
})

var _ = suite.Given("a busy pod fails its liveness probe", "testdata/cures/grace.yaml", Label("probe"), func(l harness.Lesson) {
	l.When("it has its grace, it finishes its requests", "base", ownChecks)
	l.When("it has none, they are lost", "no-grace", ownChecks)
})

var _ = suite.Given("a callee fails in each way in turn", "testdata/cures/kinds.yaml", Label("failure-kinds"), func(l harness.Lesson) {
	l.When("a retry names no kinds, it repeats reads after all but a 429", "base", ownChecks)
	l.When("it names some, it repeats those alone", "retry-when", ownChecks)
	l.When("it is only for writes, it leaves reads alone", "retry-only", ownChecks)
	l.When("a breaker counts only timeouts, 500s do not open it", "breaker-when", ownChecks)
	l.When("it ignores some kinds, they do not dilute the rest", "breaker-ignore", ownChecks)
	l.When("it is only for reads, writes pass while it is open", "breaker-only", ownChecks)
	l.When("a fallback names some kinds, a refused connection is not a reset one", "fallback-when", ownChecks)
	l.When("it is only for reads, writes fail", "fallback-only", ownChecks)
})

var _ = suite.Given("an instance is killed", "testdata/cures/dead-port.yaml", Label("failure-kinds"), func(l harness.Lesson) {
	l.When("it is called, the connection is refused until it is back", "base", ownChecks)
})

var _ = suite.Given("a service behind a mesh fails", "mesh-retries", Label("retry", "mesh"), func(l harness.Lesson) {
	l.When("the application retries too", "base", func(then harness.Then) {
		then("the history shows that most of the calls are the mesh's", func(run *harness.Run) {
			Expect(visitsBy(run, protocol.MeshRetry)).To(BeNumerically(">=", 6*run.During("0s..4s").Count("served")))
		})
	})
	l.When("only the mesh does", "fixed", ownChecks)
})

var _ = suite.Given("calls go through Envoy", "testdata/cures/mesh.yaml", Label("mesh"), func(l harness.Lesson) {
	l.When("it has Istio's default retry, a 500 gets one try", "base", ownChecks)
	l.When("it has that of Istio 1.23, a 503 gets three", "status-503", ownChecks)
	l.When("an instance is dead, the default takes even a write to another", "dead-instance", ownChecks)
	l.When("the retry does not cover timeouts, the per-try timeout is the whole one", "timeout-not-retried", ownChecks)
	l.When("it does, four tries of 2 s end by 8.175 s", "timeout-retried", ownChecks)
	l.When("the route has 3 s, the second try is cut short", "route-timeout", ownChecks)
	l.When("the backoff has a cap, five waits stay under it", "capped-backoff", ownChecks)
	l.When("a write fails, it is repeated like a read", "writes", ownChecks)
	l.When("the retry is only for reads, it is not", "only-reads", ownChecks)
	l.When("100 fail together and 3 retries may be in flight, 97 are not retried", "retries-in-flight", ownChecks)
	l.When("there is a budget, retries are a share of the requests in progress", "retry-budget", ownChecks)
	l.When("10 calls meet 2 connections and 3 places", "connections", func(then harness.Then) {
		then("5 get 503, and the rest end at 1, 1, 2, 2 and 3 s", func(run *harness.Run) {
			Expect(endings(run, protocol.MeshOverflow)).To(Equal(5 * len(run.Requests)))
			near := func(seconds float64) OmegaMatcher { return BeNumerically("~", seconds, 0.05) }
			var seconds []float64
			for visit := range run.VisitsTo("api") {
				if visit.Request == 0 {
					seconds = append(seconds, (visit.End() - run.Requests[0].Planned).Seconds())
				}
			}
			Expect(seconds).To(HaveExactElements(near(1), near(1), near(2), near(2), near(3)))
		})
	})
	l.When("6 calls meet a max_requests of 3, none queues", "requests", ownChecks)
})

var _ = suite.Given("one instance is slow", "slow-instance", Label("balance"), func(l harness.Lesson) {
	l.When("instances take turns", "base", ownChecks)
	l.When("the less busy of two is chosen", "fixed", func(then harness.Then) {
		then("the slow one has hardly a queue", func(run *harness.Run) {
			const held = "in_flight.search-1"
			Expect(4 * run.Overall().Count(held)).To(BeNumerically("<", run.Variant("base").Overall().Count(held)))
		})
	})
})

var _ = suite.Given("one instance of three fails", "bad-instance", Label("outliers"), func(l harness.Lesson) {
	l.When("outlier detection has its defaults", "base", func(then harness.Then) {
		then("nobody is ejected", func(run *harness.Run) { Expect(run.EventsOf(event.Ejected)).To(BeEmpty()) })
	})
	l.When("a breaker watches them all", "breaker", ownChecks)
	l.When("half may be ejected", "fixed", func(then harness.Then) {
		then("the history names the one that was", func(run *harness.Run) {
			Expect(run.EventsOf(event.Ejected)).To(ConsistOf(And(HaveField("Node", "web-1"), HaveField("Detail", "stock-1"))))
		})
	})
})

var _ = suite.Given("Envoy looks for outliers", "testdata/cures/outliers.yaml", Label("outliers"), func(l harness.Lesson) {
	l.When("one of ten fails, it goes at its fifth error", "base", ownChecks)
	l.When("one may always go, so does one of three", "always-one", ownChecks)
	l.When("two of three fail and half may go, one stays", "half", ownChecks)
	l.When("one stays bad, it is back at 40 s and at 110 s", "longer-each-time", ownChecks)
	l.When("all are ejected, Envoy panics and uses them all", "panic", ownChecks)
	l.When("all are ejected under Istio, every call gets 503", "no-panic", ownChecks)
	l.When("only gateway errors count, timeouts eject and 500s do not", "gateway-errors", ownChecks)
	l.When("one of five fails a call in five, it goes as the interval ends", "success-rate", ownChecks)
	l.When("rules are published, an ejection lasts until its own rule changes", "live", ownChecks)
})

var _ = suite.Given("a search needs a hundred answers", "tail-at-scale", Label("hedge"), func(l harness.Lesson) {
	l.When("it waits for each", "base", ownChecks)
	l.When("it hedges the late ones", "fixed", func(then harness.Then) {
		then("the history has a loser for each copy", func(run *harness.Run) {
			Expect(visitsBy(run, protocol.Hedge)).To(And(BeNumerically(">", 0), BeNumerically("~", endings(run, protocol.Outrun), 5)))
		})
	})
})

var _ = suite.Given("a hedged callee is slow for everybody", "testdata/cures/copies.yaml", Label("hedge"), func(l harness.Lesson) {
	l.When("the hedge has its budget, the load grows by a tenth", "base", ownChecks)
	l.When("it has none, both instances get every call", "no-budget", ownChecks)
	l.When("the calls are writes, none is copied", "writes", ownChecks)
	l.When("there is a cap on concurrency, copies count against it", "capped", ownChecks)
})

var _ = suite.Given("a database stalls", "expired-work", Label("timeout", "deadline"), func(l harness.Lesson) {
	l.When("only its callers know their timeout", "base", ownChecks)
	l.When("the deadline goes one hop", "one-hop", ownChecks)
	l.When("it goes all the way", "fixed", func(then harness.Then) {
		then("the history says which work it ended", func(run *harness.Run) {
			Expect(endings(run, protocol.PastDeadline)).To(BeNumerically(">", run.Overall().Count("failed")))
		})
	})
})

var _ = suite.Given("a service loses most of its workers", "stale-cap", Label("concurrency", "adaptive-limit"), func(l harness.Lesson) {
	l.When("its cap is fixed", "base", ownChecks)
	l.When("its cap adapts", "fixed", func(then harness.Then) {
		then("each rejection is recorded as that limit's", func(run *harness.Run) {
			Expect(endings(run, protocol.OverAdaptiveLimit)).To(Equal(run.Overall().Count("rejected")))
		})
	})
})

var _ = suite.Given("a callee rejects nine calls in ten", "flood-of-refusals", Label("throttle"), func(l harness.Lesson) {
	l.When("its caller sends them all", "base", ownChecks)
	l.When("its caller has a breaker", "breaker", ownChecks)
	l.When("its caller throttles itself", "fixed", func(then harness.Then) {
		then("every call either arrives, or is recorded as throttled", func(run *harness.Run) {
			Expect(endings(run, protocol.Throttled) + run.CallsByService()["ranking"]).To(Equal(len(run.Requests)))
		})
	})
})

var _ = suite.Given("a callee fails its first calls", "testdata/cures/few-calls.yaml", Label("throttle"), func(l harness.Lesson) {
	l.When("a throttle waits for min_calls, it refuses none", "base", ownChecks)
})

// The figures are those of Dean and Barroso's "The Tail at Scale": 1 − 0.99¹⁰⁰ is 63.4%, and 1 − 0.9999¹⁰⁰ is 1.0%.
// Each margin is three standard errors of 1,500 searches.
func TestHedgingCutsTheTailFrom63To1Percent(t *testing.T) {
	g := NewWithT(t)
	search := func(rules string) harness.Window {
		s, err := scenarios.Parse("figures.yaml", []byte("extends: tail-at-scale\nload: [{rate: 75/s, arrivals: even}]\n"+rules))
		g.Expect(err).NotTo(HaveOccurred())
		return play(t, s).Overall()
	}
	plain, hedged := search(""), search("rules: {search: {shard: {hedge: {after: 20ms}}}}")
	g.Expect(100 - plain.Percent("good")).To(BeNumerically("~", 63.4, 3.7))
	g.Expect(100 - hedged.Percent("good")).To(BeNumerically("~", 1.0, 0.8))
	g.Expect(hedged.PerPage("calls.shard")).To(BeNumerically("~", 101, 0.1))
	page, _ := readCatalogue(t)
	g.Expect(page).To(ContainSubstring("%.1f%%, and %.1f%% when hedged", 100-plain.Percent("good"), 100-hedged.Percent("good")))
}
