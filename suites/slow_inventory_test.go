package suites

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/harness"
)

var _ = suite.Given("inventory turns slow but never fails", "slow-inventory", Label("breaker", "fallback"), func(lesson harness.Lesson) {
	lesson.When("the breaker counts slow calls", "base", func(then harness.Then) {
		then("it opens, and inventory is left in peace", func(run *harness.Run) {
			Expect(run.During("50s..65s")).To(harness.Show("breaker.inventory", "open"))
			Expect(run.During("50s..65s")).To(harness.Show("calls.inventory", "== 0"))
		})
		then("pages are quick, and say which part is missing and why", func(run *harness.Run) {
			Expect(run.During("50s..65s")).To(harness.Show("tags.inventory=breaker_open", ">= 99%"))
			Expect(run.During("50s..65s").Time("p99")).To(BeNumerically("<", run.During("0s..20s").Time("p99")))
		})
		then("pages are fresh again with nobody's help, within one open period of the cure", func(run *harness.Run) {
			Expect(run.During("80s..150s")).To(harness.Show("recovery", "<= 32s"))
		})
	})

	lesson.When("the breaker counts only errors", "error-ratio-only", func(then harness.Then) {
		then("it never opens, and users wait over ten times as long", func(run *harness.Run) {
			Expect(run).To(harness.Show("breaker.inventory", "closed"))
			guarded := run.Variant("base").During("50s..65s").Time("p50")
			Expect(run.During("50s..65s").Time("p50")).To(BeNumerically(">", 10*guarded))
		})
	})
})
