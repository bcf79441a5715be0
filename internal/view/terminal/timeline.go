package terminal

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/internal/view/activity"
	"github.com/faultshop/faultshop/internal/view/terms"
)

const (
	columns = 50
	// So many steps of the timeline get a row, and so many breakers.
	maxSteps, maxBreakers = 12, 8
)

var outcomeStyles = map[history.Outcome]Style{history.Fresh: Good, history.Degraded: Warning, history.Rejected: Notice, history.Failed: Bad}

// Timeline shows a run as rows of characters, each column a step of time.
// Every service that was called gets a row for its work in progress.
func (p Printer) Timeline(h *history.History) {
	services := activity.Services(h.Nodes, activity.Roles(h.Nodes), &h.Visits, stepsOf(h))
	called := activity.Rank(h.Nodes, services).All()
	p.timeline(h, activity.Pick(services, called, len(called)))
}

func stepsOf(h *history.History) []units.Window { return history.Split(h.Whole(), h.Step(columns)) }

func (p Printer) timeline(h *history.History, services []activity.Service) {
	step := h.Step(columns)
	series := h.Series(step)
	rows := [][]string{{"", p.Paint(Faint, axis(len(series), step))}}
	rows = append(rows, p.faultRows(h, series)...)
	rows = append(rows, p.outcomeRows(series)...)
	rows = append(rows, p.latencyRow(series))
	rows = append(rows, p.breakerRows(h)...)
	for _, service := range services {
		rows = append(rows, p.serviceRow(service))
	}
	p.Table("  ", rows)
}

func axis(n int, step time.Duration) string {
	var labels strings.Builder
	for i := 0; i < n; i += 10 {
		fmt.Fprintf(&labels, "%-10s", "|"+units.FormatDuration(step*time.Duration(i)))
	}
	return strings.TrimSpace(labels.String())
}

func (p Printer) faultRows(h *history.History, series []history.Stats) (rows [][]string) {
	for i, step := range h.Scenario.Timeline {
		if i == maxSteps {
			return append(rows, []string{"", p.say(andMore, len(h.Scenario.Timeline)-i)})
		}
		span, label := step.Span(h.Scenario.Duration), faultRow
		if !step.Publish.IsZero() || step.Add != "" {
			label = changeRow
		}
		rows = append(rows, []string{p.say(label), p.Paint(Bad, cells(series, func(s history.Stats) rune {
			switch {
			case !step.Lasts() && s.Window.Contains(span.From):
				return '▼'
			case step.Lasts() && span.From < s.Window.To && s.Window.From < span.To:
				return '━'
			}
			return ' '
		})), Plain(step.String())})
	}
	return rows
}

// outcomeRows share one scale, so that a surge of load shows too.
func (p Printer) outcomeRows(series []history.Stats) (rows [][]string) {
	rate := func(s history.Stats, n int) float64 { return float64(n) / s.Window.Length().Seconds() }
	peak := 0.0
	for _, s := range series {
		peak = max(peak, rate(s, s.Requests))
	}
	for _, outcome := range history.Outcomes {
		most := 0.0
		line := cells(series, func(s history.Stats) rune {
			most = max(most, rate(s, s.Outcomes[outcome]))
			return bar(rate(s, s.Outcomes[outcome]) / peak)
		})
		if most > 0 {
			name, top := terms.Outcome(outcome).Say(p.Language), fmt.Sprintf("%.0f/s", math.Ceil(most))
			rows = append(rows, []string{name, p.Paint(outcomeStyles[outcome], line), p.say(upTo, top)})
		}
	}
	return rows
}

func (p Printer) latencyRow(series []history.Stats) []string {
	var worst time.Duration
	served := 0
	for _, s := range series {
		worst = max(worst, s.Percentile(99))
		served += s.Served()
	}
	if worst == 0 && served == 0 {
		return []string{"p99", "", p.say(noneServed)}
	}
	line := cells(series, func(s history.Stats) rune { return bar(float64(s.Percentile(99)) / float64(worst)) })
	return []string{"p99", line, p.say(upTo, units.Round(worst))}
}

var breakerMarks = map[string]string{history.HalfOpen: "?", history.Open: "█", history.Closed: "·"}

// breakerRows has a row for each breaker that left the closed state, and none in a system with no breakers to see.
func (p Printer) breakerRows(h *history.History) (rows [][]string) {
	steps, breakers := stepsOf(h), activity.Breakers(h.Nodes, h.Events, h.Whole())
	if len(breakers) == 0 && activity.VisibleBreakers(h) > 0 {
		return [][]string{{p.say(breakersRow), strings.Repeat("·", len(steps)), p.say(terms.NoneOpened)}}
	}
	for i, b := range breakers {
		if i == maxBreakers {
			return append(rows, []string{"", p.say(terms.MoreOpened, len(breakers)-i)})
		}
		var line strings.Builder
		for _, state := range b.States(steps, history.HalfOpen, history.Open) {
			line.WriteString(breakerMarks[state])
		}
		rows = append(rows, []string{p.say(breakerRow), p.Paint(Warning, line.String()), Plain(p.say(breakerKey, b.Node.Name, b.Callee))})
	}
	return rows
}

func (p Printer) serviceRow(s activity.Service) []string {
	most := 0
	for _, w := range s.Steps {
		most = max(most, w.InFlight)
	}
	line := make([]rune, len(s.Steps))
	for i, w := range s.Steps {
		line[i] = bar(float64(w.InFlight) / float64(most))
	}
	return []string{Plain(s.Name), string(line), p.say(inProgress, most)}
}

func cells(series []history.Stats, cell func(history.Stats) rune) string {
	line := make([]rune, len(series))
	for i, s := range series {
		line[i] = cell(s)
	}
	return string(line)
}

// bar returns a character as tall as a share, and a blank only for nothing at all.
func bar(share float64) rune {
	if share <= 0 || math.IsNaN(share) {
		return ' '
	}
	return []rune("▁▂▃▄▅▆▇█")[min(int(share*8), 7)]
}
