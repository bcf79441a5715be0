package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/faultshop/faultshop/internal/check"
	"github.com/faultshop/faultshop/internal/explain"
	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/overlay"
)

// Run shows one run: what happened over time and why, each check, and the verdict.
func (p Printer) Run(run check.Run) {
	s := run.Scenario
	p.Linef("%s  %s", p.Paint(Bold, Plain(s.Name)+" / "+s.Variant), p.Paint(Faint, fmt.Sprintf("%s, seed %d", run.Runtime, s.Seed)))
	if s.About != "" {
		p.Linef("%s", Plain(s.About))
	}
	p.Linef("")
	p.Timeline(run.History)
	p.Linef("")
	p.Explanation(explain.Run(run.History))
	p.Linef("")
	p.Checks(run.Results)
	if len(s.Expect) == 0 {
		p.Linef("  The scenario expects nothing, so only the standing invariants were checked.")
	}
	for _, doubt := range run.Doubts {
		p.Linef("  %s %s", p.Paint(Warning, "?"), Plain(doubt))
	}

	stats := run.Stats(run.Whole(), "")
	var outcomes []string
	for _, outcome := range history.Outcomes {
		if n := stats.Outcomes[outcome]; n > 0 {
			outcomes = append(outcomes, fmt.Sprintf("%d %s", n, outcome))
		}
	}
	p.Linef("\n%s  %s; %s in %s\n", p.Verdict(run.Verdict), cmp.Or(strings.Join(outcomes, ", "), "no requests"),
		overlay.FormatDuration(s.Duration), check.Round(run.Wall))
}

var verdicts = map[check.Verdict]struct {
	mark  string
	style Style
}{check.Pass: {"✓", Good}, check.Fail: {"✗", Bad}, check.Inconclusive: {"?", Warning}, check.NotApplicable: {"–", Faint}}

// Verdict returns a verdict as a word that stands out.
func (p Printer) Verdict(v check.Verdict) string {
	return p.Paint(verdicts[v].style, strings.ToUpper(string(v)))
}

// Checks shows each result as expected against observed.
func (p Printer) Checks(results []check.Result) {
	rows := [][]string{{"", p.Paint(Faint, "during"), p.Paint(Faint, "check"), p.Paint(Faint, "expected"), p.Paint(Faint, "observed")}}
	for _, r := range results {
		v := verdicts[r.Verdict]
		rows = append(rows, []string{p.Paint(v.style, v.mark), r.During.String(), Plain(r.Subject()), r.Expected, r.Observed})
	}
	p.Table("  ", rows)
}
