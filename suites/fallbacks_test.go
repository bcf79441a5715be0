package suites

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/harness"
)

var _ = suite.Given("price is down", "untagged-fallback", Label("fallback"), func(lesson harness.Lesson) {
	lesson.When("its fallback passes for a live answer", "base", func(then harness.Then) {
		then("the responses show no trace of the outage", func(run *harness.Run) {
			Expect(run).To(harness.Show("degraded", "== 0"))
			Expect(run).To(harness.Show("failed", "== 0"))
		})
		then("only the arrivals at price give it away", func(run *harness.Run) {
			Expect(run.During("4s..8s")).To(harness.Show("calls.price", "== 0"))
		})
	})

	lesson.When("its fallback is tagged", "fixed", func(then harness.Then) {
		then("the pages that were hidden are the ones now counted as degraded", func(run *harness.Run) {
			Expect(run.Overall().Percent("degraded")).To(BeNumerically("~", run.Variant("base").Overall().Percent("untagged"), 3))
		})
	})
})

var _ = suite.Given("price is cut off, and then Redis too", "remote-fallback", Label("fallback", "redis"), func(lesson harness.Lesson) {
	lesson.When("the fallback reads Redis", "base", func(then harness.Then) {
		then("it passes a test that breaks one thing, and fails when two break together", func(run *harness.Run) {
			Expect(run.During("3s..5s")).To(harness.Show("served", "== 100%"))
			Expect(run.During("7s..10s")).To(harness.Show("served", "== 0"))
		})
	})

	lesson.When("the fallback is local", "fixed", func(then harness.Then) {
		then("the second fault makes no difference", func(run *harness.Run) {
			Expect(run.During("7s..10s").Percent("degraded")).To(BeNumerically("==", run.During("3s..5s").Percent("degraded")))
			Expect(run).To(harness.Show("failed", "== 0"))
		})
	})
})

var _ = suite.Given("recommend fails every call", "null-fallback", Label("fallback"), func(lesson harness.Lesson) {
	lesson.When("its fallback is null", "base", func(then harness.Then) {
		then("the shop counts no failure, and every degraded page is a trap for the client", func(run *harness.Run) {
			Expect(run).To(harness.Show("failed", "== 0"))
			Expect(run.Overall().Count("nulls")).To(BeNumerically("==", run.Overall().Count("degraded")))
		})
	})

	lesson.When("its fallback is a list of items", "fixed", func(then harness.Then) {
		then("as many pages are degraded, and none holds a null", func(run *harness.Run) {
			Expect(run.Overall().Percent("degraded")).To(BeNumerically("~", run.Variant("base").Overall().Percent("nulls"), 3))
			Expect(run).To(harness.Show("nulls", "== 0"))
		})
	})
})

var _ = suite.Given("recommendations take 2 s", "slow-recommend", Label("timeout", "fallback", "concurrency"), func(lesson harness.Lesson) {
	lesson.When("the page waits for them", "base", func(then harness.Then) {
		then("an optional part halves the pages that the shop can serve", func(run *harness.Run) {
			Expect(run.During("4s..10s")).To(harness.Show("served", "< 55/s"))
		})
	})

	lesson.When("they get 200 ms", "fixed", func(then harness.Then) {
		then("nobody is refused, and pages are five times as quick", func(run *harness.Run) {
			Expect(run).To(harness.Show("rejected", "== 0"))
			Expect(5 * run.During("4s..10s").Time("p50")).To(BeNumerically("<", run.Variant("base").During("4s..10s").Time("p50")))
		})
	})
})
