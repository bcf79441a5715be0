package report

import (
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
	"github.com/faultshop/faultshop/internal/judge/explain"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/internal/view/activity"
	"github.com/faultshop/faultshop/internal/view/chart"
	"github.com/faultshop/faultshop/internal/view/terms"
	"github.com/faultshop/faultshop/internal/view/waterfall"
	"github.com/faultshop/faultshop/internal/words"
)

// A Column is all that a report shows of one run.
type Column struct {
	Scenario scenario.Scenario
	Runtime  string
	// Source tells apart runs that come from different folders.
	Source string
	Digest string

	Verdict             check.Verdict
	Reading             check.Reading
	Results             []check.Result
	InconclusiveReasons []string
	Remarks             []string

	Requests int
	// Good says how many were served within the SLO, and GoodPercent is their share.
	Good        words.Phrase
	GoodPercent float64
	Shares      []Share
	P50, P99    time.Duration

	View        View
	Totals      []activity.Total
	Explanation explain.Explanation
	Stretches   []waterfall.Stretch

	served      int
	latePercent float64
	faulted     activity.Places
	ranking     activity.Ranking
}

// A Share is the part of a run's requests that came to one outcome.
type Share struct {
	Outcome history.Outcome
	Percent float64
}

// Name returns the outcome's.
func (s Share) Name() words.Phrase { return terms.Outcome(s.Outcome) }

// A Segment is a part of the bar of outcomes.
type Segment struct {
	Class   string
	Percent float64
}

// Bar returns the shares, with the late answers set apart from the other fresh ones. An outage of slowness is then not all green.
func (c Column) Bar() (bar []Segment) {
	for _, s := range c.Shares {
		if s.Outcome == history.Fresh {
			bar = append(bar, Segment{s.Outcome.String(), s.Percent - c.latePercent}, Segment{"late", c.latePercent})
		} else {
			bar = append(bar, Segment{s.Outcome.String(), s.Percent})
		}
	}
	return bar
}

// Of sums up a run, in one language. The result does not refer to its history.
func Of(run check.Run, l words.Language) Column {
	// Explaining takes about as long as all the rest, so it goes on beside it.
	explained := make(chan explain.Explanation, 1)
	go func() { explained <- explain.Run(run.History).In(l) }()

	said, stats, slo := run.In(l), run.Stats(run.Whole(), ""), run.SLO()
	c := Column{
		Scenario: run.Scenario, Runtime: run.Runtime, Digest: run.Digest(),
		Verdict: run.Verdict, Reading: run.Reading(), Results: said.Results,
		InconclusiveReasons: said.InconclusiveReasons, Remarks: said.Remarks(),
		Requests: stats.Requests, Good: terms.Good(stats.Good(slo.Within), stats.Requests, slo),
		GoodPercent: 100 * stats.GoodShare(slo.Within), P50: units.Round(stats.Percentile(50)), P99: units.Round(stats.Percentile(99)),
		View: viewOf(run.History, slo.Within, l), Totals: activity.Totals(run.History), served: stats.Served(),
		latePercent: 100 * stats.Share(activity.CountLate(run.Requests, slo.Within)),
	}
	for _, outcome := range history.Outcomes {
		c.Shares = append(c.Shares, Share{outcome, 100 * stats.Share(stats.Outcomes[outcome])})
	}
	c.Explanation = <-explained
	c.Stretches = waterfall.OfStory(run.History, c.Explanation.Story)
	c.faulted = activity.PlacesOf(run.Nodes, c.View.Faults)
	c.ranking = activity.RankRun(run.History, c.View.Services, c.Explanation.Trouble)
	return c
}

func viewOf(h *history.History, slo time.Duration, l words.Language) View {
	// A step with only a few requests in it would show luck, and not the system.
	step := h.Step(min(max(len(h.Requests)/40, 25), 150))
	steps := history.Split(h.Whole(), step)
	return View{
		Language: l, Nodes: h.Nodes, Window: h.Whole(), Step: step, Lanes: 8, Faults: activity.Faults(h),
		Answers: activity.AnswersIn(h, steps, slo), Services: activity.Services(h.Nodes, activity.Roles(h.Nodes), &h.Visits, steps),
		Breakers: activity.Breakers(h.Nodes, h.Events, h.Whole()), Guarded: activity.VisibleBreakers(h),
		Own: h.ProgramNames(), observed: observedIn(h, l),
	}
}

// Name is what the report calls the run.
func (c Column) Name() string {
	if c.Source == "" {
		return c.Scenario.Variant
	}
	return c.Source + ": " + c.Scenario.Variant
}

// Said returns the verdict as people are told it.
func (c Column) Said() words.Phrase { return terms.Reading(c.Reading) }

// Tone is the class of the verdict. Only a run that was expected to go well, and did, is green.
func (c Column) Tone() string {
	if c.Reading != check.Reading(c.Verdict) {
		return "neutral"
	}
	return string(c.Verdict)
}

// Notes returns those about what had a part in the run, or else the quiet ones.
func (c Column) Notes(quiet bool) []explain.Note {
	return slices.DeleteFunc(slices.Clone(c.Explanation.Notes), func(n explain.Note) bool { return n.Quiet != quiet })
}

// Instant writes a time in the run.
func (Column) Instant(t time.Duration) string { return explain.Instant(t) }

// WorstStretch returns the index of the one whose requests are shown from the start.
func (c Column) WorstStretch() int { return waterfall.Worst(c.Stretches) }

// charts draws the run, with the windows of the checks that failed hatched. One of the whole run would point at nothing.
func (c Column) charts(wanted []string) Charts {
	charts, l := c.View.Charts(wanted), c.View.Language
	var bands []chart.Band
	for _, r := range c.Results {
		hatched := slices.ContainsFunc(bands, func(b chart.Band) bool { return b.Window == r.During })
		if r.Verdict == check.Fail && r.During != c.View.Window && !hatched {
			bands = append(bands, chart.Band{Window: r.During, Name: failedCheck.In(l, r.Subject()), Class: "broken"})
		}
	}
	if len(bands) > 0 {
		charts.Timeline.Key = []chart.Band{{Name: failedHere.In(l), Class: "broken"}}
	}
	for _, one := range charts.All() {
		one.Bands = append(one.Bands, bands[:min(len(bands), maxBands)]...)
	}
	return charts
}
