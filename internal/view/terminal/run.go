package terminal

import (
	"cmp"
	"slices"
	"strings"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
	"github.com/faultshop/faultshop/internal/judge/explain"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/internal/view/activity"
	"github.com/faultshop/faultshop/internal/view/terms"
	"github.com/faultshop/faultshop/internal/view/waterfall"
	"github.com/faultshop/faultshop/internal/words"
)

// maxServices is how many get a row in the timeline of a run.
const maxServices = 5

// Run shows one run: what happened over time and why, each check, and the verdict.
func (p Printer) Run(run check.Run) {
	s, explanation := run.Scenario, explain.Run(run.History).In(p.Language)
	p.Title(s.Name, s.Variant, p.say(conditions, run.Runtime, s.Seed))
	if s.About != "" {
		p.Linef("%s", Plain(s.About))
	}
	p.Linef("")
	p.timeline(run.History, servicesThatMattered(run.History, explanation))
	p.Linef("")
	p.explanation(explanation)
	p.Linef("")
	if p.Waterfalls && len(run.Requests) > 0 {
		p.WorstStretch(run.History, explanation)
		p.Linef("")
	}
	run = run.In(p.Language)
	p.checks(run.Results)
	p.verdict(run)
}

// WorstStretch shows two requests from the stretch of a run that went worst.
func (p Printer) WorstStretch(h *history.History, e explain.Explanation) {
	stretches := waterfall.OfStory(h, e.Story)
	p.stretch(stretches[waterfall.Worst(stretches)])
}

func servicesThatMattered(h *history.History, e explain.Explanation) []activity.Service {
	visible := slices.DeleteFunc(activity.Roles(h.Nodes), h.Hidden)
	if e.Trouble != nil { // it alone says which mattered, so the others need not be summed up
		mattered := activity.RankRun(h, nil, e.Trouble).Mattered
		visible = slices.DeleteFunc(visible, func(role string) bool { return !slices.Contains(mattered, role) })
	}
	services := activity.Services(h.Nodes, visible, &h.Visits, stepsOf(h))
	return activity.Pick(services, activity.RankRun(h, services, e.Trouble).Mattered, maxServices)
}

func (p Printer) verdict(run check.Run) {
	s := run.Scenario
	if len(s.Expect) == 0 {
		p.Linef("  %s", p.say(expectsNothing))
	}
	for _, remark := range run.Remarks() {
		p.Linef("  %s %s", p.Paint(Warning, "!"), Plain(remark))
	}
	for _, doubt := range run.InconclusiveReasons {
		p.Linef("  %s %s", p.Mark(check.Inconclusive), Plain(doubt))
	}

	stats, slo := run.Stats(run.Whole(), ""), run.SLO()
	p.Linef("  %s", terms.Good(stats.Good(slo.Within), stats.Requests, slo).Say(p.Language))

	var outcomes []words.Phrase
	for _, outcome := range history.Outcomes {
		if n := stats.Outcomes[outcome]; n > 0 {
			outcomes = append(outcomes, outcomeCount.With(n, terms.Outcome(outcome)))
		}
	}
	counts := cmp.Or(words.Clauses(outcomes...).Say(p.Language), p.say(noRequests))
	p.Linef("\n%s  %s\n", p.reading(run), p.say(ending, counts, units.FormatDuration(s.Duration), units.Round(run.Wall)))
}

var verdicts = map[check.Verdict]struct {
	mark  string
	style Style
}{check.Pass: {"✓", Good}, check.Fail: {"✗", Bad}, check.Inconclusive: {"?", Warning}, check.NotApplicable: {"–", Faint}}

// Verdict returns a verdict as a word that stands out.
func (p Printer) Verdict(v check.Verdict) string {
	return p.Paint(verdicts[v].style, strings.ToUpper(terms.Reading(check.Reading(v)).Say(p.Language)))
}

// reading keeps green for a run that was expected to go well, and did.
func (p Printer) reading(run check.Run) string {
	if r := run.Reading(); r != check.Reading(run.Verdict) {
		return p.Paint(Notice, strings.ToUpper(terms.Reading(r).Say(p.Language)))
	}
	return p.Verdict(run.Verdict)
}

// Mark returns a verdict as one character.
func (p Printer) Mark(v check.Verdict) string { return p.Paint(verdicts[v].style, verdicts[v].mark) }

// checks shows each result as expected against observed.
func (p Printer) checks(results []check.Result) {
	rows := [][]string{p.Header("", p.say(terms.During), p.say(terms.Check), p.say(terms.Expected), p.say(terms.Observed))}
	for _, r := range results {
		rows = append(rows, []string{p.Mark(r.Verdict), r.During.String(), Plain(r.Subject()), r.Expected, r.Observed})
	}
	p.Table("  ", rows)
}
