package waterfall

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/explain"
	"github.com/faultshop/faultshop/internal/run/runtest"
	"github.com/faultshop/faultshop/internal/words"
)

// play returns a stretch for each second of a run.
func play(t *testing.T, text string) []Stretch {
	run := runtest.Play(t, "duration: 3s\nload: [{rate: 20/s, arrivals: even}]\n"+text)
	return OfStory(run.History, []explain.Chapter{{From: 0}, {From: time.Second}, {From: 2 * time.Second}})
}

// lines writes each row with its spans in milliseconds, and its notes.
func lines(w *Waterfall) (all []string) {
	for _, row := range w.Rows {
		line := strings.Repeat(" ", row.Depth) + row.Name
		for _, s := range row.Spans {
			line += fmt.Sprintf(" %s:%d-%d", s.Kind, s.From.Milliseconds(), s.To.Milliseconds())
		}
		all = append(all, strings.TrimSuffix(line+" | "+row.Remark().Say(words.English), " | "))
	}
	return all
}

func TestAttemptsBackoffAndFallback(t *testing.T) {
	stretches := play(t, `
system: {web: {calls: [db]}, db: {latency: 10ms}}
rules: {web: {db: {timeout: 100ms, fallback: on, retry: {attempts: 2, backoff: 50ms, jitter: off}}}}
timeline: [{at: 1s, for: 1s, link: web->db, toxic: timeout}]`)
	g := NewWithT(t)
	g.Expect(lines(stretches[0].Typical)).To(Equal([]string{"client waiting:0-10", " web working:0-10", "  db working:0-10"}))
	g.Expect(stretches[0].Bad).To(BeNil(), "no request fared worse")
	g.Expect(Worst(stretches)).To(Equal(1))
	g.Expect(lines(stretches[1].Typical)).To(Equal([]string{
		"client waiting:0-250",
		" web working:0-250",
		"  db #1 waiting:0-100 working:0-10 ended:100-100 | 90ms on the link, timed out",
		"  db #2 backoff:100-150 waiting:150-250 working:150-160 ended:250-250 | " +
			"after a backoff of 50ms, 90ms on the link, timed out, fallback used",
	}))
}

func TestTheGuardThatRefusedIsNamed(t *testing.T) {
	for rules, want := range map[string]string{
		"{web: {db: {breaker: {window: 1s, min_calls: 5, open_for: 1m}}}}": "refused by web.db.breaker",
		"{web: {db: {limit: {rate: 1/h}}}}":                                "refused by web.db.limit",
		"{db: {limit: {rate: 1/h}}}":                                       "refused by db.limit",
	} {
		stretches := play(t, "system: {web: {calls: [db]}, db: {errors: 100%}}\nrules: "+rules)
		NewWithT(t).Expect(lines(stretches[2].Typical)).To(ContainElement(HaveSuffix(want)))
	}
}

func TestQueueingAndWorkThatNobodyWaitsFor(t *testing.T) {
	g := NewWithT(t)
	queue := play(t, "system: {web: {workers: 1, latency: 100ms}}")[0].Bad
	g.Expect(lines(queue)[1]).To(Equal(" web working:950-1050 queued:0-950 | queued for 950ms"))

	run := runtest.Play(t, `
duration: 1s
load: [{rate: 5/s}]
system: {web: {calls: [db]}, db: {latency: 1s}}
rules: {web: {db: {timeout: 100ms}}}`)
	for i, v := range run.Visits.All() {
		if run.Nodes[v.Node].Role == "db" {
			v.Took = time.Second // as a server does that never hears that its caller has left
			run.Visits.Set(i, v)
		}
	}
	late := OfStory(run.History, nil)[0].Typical
	g.Expect(lines(late)[2]).To(And(ContainSubstring("wasted:100-1000"), HaveSuffix("timed out, went on for 900ms after its caller left")))
}

func TestACopyThatIsOutrunHasNotFailed(t *testing.T) {
	w := play(t, "system: {web: {calls: [db]}, db: {latency: 50ms}}\nrules: {web: {db: {hedge: {after: 20ms, budget: 100%}}}}")[1].Typical
	NewWithT(t).Expect(lines(w)[2:]).To(HaveExactElements(
		"  db #1 working:0-50", "  db #2 waiting:20-50 working:20-50 | a hedge, another copy answered first"))
}

func TestTheWorstIsTheSlowestOfTheWorstOutcome(t *testing.T) {
	s := play(t, "system: {web: {latency: {p50: 10ms, p99: 90ms}, errors: 30%}}")[1]
	NewWithT(t).Expect([]history.Outcome{s.Typical.Outcome, s.Bad.Outcome}).To(Equal([]history.Outcome{history.Fresh, history.Failed}))
}

func TestAWideRequestKeepsTheWayToItsTrouble(t *testing.T) {
	w := play(t, `
system: {web: {calls: [{call: cache, times: 100}, pay]}, cache: {latency: 1ms}, pay: {calls: [db]}, db: {errors: 100%}}`)[0].Typical
	g := NewWithT(t)
	g.Expect(w.Rows).To(HaveLen(maxRows))
	g.Expect(lines(w)[1]).To(HaveSuffix(fmt.Sprintf("%d more calls, not shown", 104-maxRows)))
	g.Expect(lines(w)[maxRows-1]).To(And(HavePrefix("   db"), HaveSuffix("status 500")))
}

func TestALargeRequestFoldsTheBranchesThatWereWell(t *testing.T) {
	w := play(t, `
system: {web: {calls: [list, pay]}, list: {calls: [{call: cache, times: 50}]}, cache: {latency: 1ms}, pay: {latency: 1s}}`)[0].Typical
	NewWithT(t).Expect(lines(w)[2:]).To(Equal([]string{"  list working:0-50 | 50 more calls, not shown", "  pay working:50-1050"}))
}
