package suites

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/harness"
)

// These specs hold sim to the real thing: each kind of fault must look the same
// to the caller on every runtime. Each window starts well after its fault lands,
// and ends in time for its last request to be over before the fault is lifted.
var _ = suite.Given("each kind of fault", "testdata/faults.yaml", Label("conformance", harness.Core), func(lesson harness.Lesson) {
	// seen returns a spec that a window shows each metric within the bound after it.
	seen := func(window string, pairs ...string) func(*harness.Run) {
		return func(run *harness.Run) {
			for i := 0; i < len(pairs); i += 2 {
				Expect(run.During(window)).To(harness.Show(pairs[i], pairs[i+1]))
			}
		}
	}
	lifted := seen("13s..14s", "fresh", "== 100%", "p50", "< 80ms")

	lesson.When("toxics delay a link", "base", func(then harness.Then) {
		then("latency adds its time", seen("0.5s..1.3s", "fresh", "== 100%", "p50", "310ms..380ms"))
		then("jitter spreads that time", seen("2.5s..3.3s", "fresh", "== 100%", "p50", "220ms..440ms", "max", "400ms..560ms"))
		then("latency upstream does the same to requests", seen("4.5s..5.3s", "fresh", "== 100%", "p50", "310ms..380ms"))
		then("bandwidth takes a millisecond for each byte", seen("6.5s..7.3s", "fresh", "== 100%", "p50", "120ms..210ms"))
		then("the slicer waits between slices", seen("8.5s..9.3s", "fresh", "== 100%", "p50", "225ms..330ms"))
		then("slow_close goes unnoticed on a connection that stays open", seen("10.5s..11.3s", "fresh", "== 100%", "p50", "< 80ms"))
		then("all is well once they are lifted", lifted)
	})

	lesson.When("toxics break a link", "breaks", func(then harness.Then) {
		then("timeout swallows the answer, and the caller gives up",
			seen("0.5s..1.3s", "tags.inventory=timeout", "== 100%", "p50", "600ms..680ms", "calls.inventory", "== 1/page"))
		then("timeout with a time closes the connection after it", seen("2.5s..3.3s", "tags.inventory=error", "== 100%", "p50", "200ms..290ms"))
		then("reset_peer fails the call after it was served, and nothing sends it again",
			seen("4.5s..5.3s", "tags.inventory=error", "== 100%", "p50", "< 80ms", "calls.inventory", "== 1/page"))
		then("limit_data cuts the answer short", seen("6.5s..7.3s", "tags.inventory=error", "== 100%", "calls.inventory", "== 1/page"))
		then("down refuses the call", seen("8.5s..9.3s", "tags.inventory=error", "== 100%", "p50", "< 80ms", "calls.inventory", "== 0/page"))
		then("reset_peer upstream fails the call before it is served",
			seen("10.5s..11.3s", "tags.inventory=error", "== 100%", "calls.inventory", "== 0/page"))
		then("all is well once they are lifted", lifted)
	})

	lesson.When("services and the outer links go wrong", "inside", func(then harness.Then) {
		then("errors fail their share of calls", seen("0.5s..1.8s", "tags.inventory=error", "30%..70%", "served", "== 100%"))
		then("slow calls delay their share", seen("2.5s..3.8s", "fresh", "== 100%", "p50", "< 100ms", "p95", "310ms..400ms"))
		then("a capacity cut holds calls in the queue", seen("4.5s..5.3s", "tags.price=timeout", "== 100%", "in_flight.price", "25..40"))
		then("timeout swallows an answer, but not the close that follows it",
			seen("6.8s..7.5s", "status.502", "== 100%", "calls.product", "== 1/page"))
		then("a gateway that cannot reach product answers 502", seen("8.5s..9.5s", "status.502", "== 100%"))
		then("latency behind nginx delays the whole page", seen("10.5s..11.3s", "fresh", "== 100%", "p50", "320ms..400ms"))
		then("all is well once they are lifted", lifted)
	})

	lesson.When("instances come and go", "instances", func(then harness.Then) {
		then("a paused one is silent", seen("0.6s..1.3s", "tags.inventory=timeout", "== 100%"))
		then("a killed one fails at once", seen("4.5s..5.8s", "tags.inventory=error", "== 100%", "p50", "< 80ms"))
		then("a restarted one serves again", seen("8s..9s", "fresh", "== 100%"))
		then("an added one takes its share", seen("12s..14s", "fresh", "== 100%", "calls.inventory-2", "0.45/page..0.55/page"))
		then("a stopped one leaves without losing a call", func(run *harness.Run) {
			seen("13s..18s", "fresh", "== 100%")(run)
			seen("16s..18s", "calls.inventory-1", "== 0")(run)
		})
	})
})

// These turn on what happens to each connection, each read and each byte. The checks are in the file.
var _ = suite.Given("faults that depend on the wire", "testdata/wire.yaml",
	Label("conformance", "wire", harness.Core), func(lesson harness.Lesson) {
		ownChecks := func(harness.Then) {}
		lesson.When("a toxic joins one that holds data", "base", ownChecks)
		lesson.When("a body is cut short behind nginx", "cut-body", ownChecks)
		lesson.When("an answer trickles to nginx", "trickle", ownChecks)
		lesson.When("a timeout toxic is shorter than the callee's latency", "timed-timeout", ownChecks)
		lesson.When("an instance is killed behind slow_close", "slow-close", ownChecks)
		lesson.When("the link to etcd carries less than the rules", "etcd-size", ownChecks)
		lesson.When("callers leave a paused instance", "thaw", ownChecks)
		lesson.When("an instance is killed behind a toxic", "lingering-proxy", ownChecks)
		lesson.When("a call takes exactly slow_call", "slow-tie", ownChecks)
	})

// Virtual time has things that happen at one instant. These hold sim to the order that a real wire gives them.
var _ = suite.Given("things that are due together", "testdata/ties.yaml",
	Label("conformance", "wire", harness.Core), func(lesson harness.Lesson) {
		ownChecks := func(harness.Then) {}
		lesson.When("a call ends just as a request wants its slot", "base", ownChecks)
		lesson.When("an answer takes exactly the SLO", "slo", ownChecks)
		lesson.When("parallel calls take no time", "parallel", ownChecks)
	})
