package report

import (
	"math"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/chart"
	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario"
)

// A View is a stretch of a history, to be drawn step by step.
type View struct {
	*history.History
	Window  scenario.Window
	Step    time.Duration
	Chinese bool
}

// Charts are a view's charts. They share its time axis.
type Charts struct {
	Timeline, Outcomes, Latency, Calls, InFlight, Breakers chart.Chart
}

// All returns the charts in the order in which they are read.
func (c *Charts) All() []*chart.Chart {
	return []*chart.Chart{&c.Timeline, &c.Outcomes, &c.Latency, &c.Calls, &c.InFlight, &c.Breakers}
}

// Charts draws the view, with its faults and changes marked on every chart of values.
func (v View) Charts() Charts {
	steps := history.Split(v.Window, v.Step)
	stats := make([]requests, len(steps))
	for i, w := range steps {
		stats[i] = requestsOf(v.Stats(w, ""))
	}
	faults := v.faults()
	c := Charts{v.timeline(faults), v.outcomes(stats), v.latency(stats), v.calls(steps), v.inFlight(steps), v.breakers()}
	for _, one := range c.All() {
		if one.Window = v.Window; one.Unit != nil {
			one.Bands = slices.Clone(faults[:min(len(faults), maxBands)])
		}
	}
	return c
}

func (v View) t(english, chinese string) string {
	return protocol.Text{English: english, Chinese: chinese}.In(v.Chinese)
}

// requests is what the charts keep of a step's Stats, which hold every latency.
type requests struct {
	rates    [len(history.Outcomes)]float64
	p50, p99 float64
}

func requestsOf(s history.Stats) requests {
	r := requests{p50: math.NaN(), p99: math.NaN()}
	for outcome, n := range s.Outcomes {
		r.rates[outcome] = float64(n) / s.Window.Length().Seconds()
	}
	if s.Served() > 0 {
		r.p50, r.p99 = s.Percentile(50).Seconds(), s.Percentile(99).Seconds()
	}
	return r
}

func series[T any](name, class string, step time.Duration, items []T, value func(T) float64) chart.Series {
	s := chart.Series{Name: name, Class: class, Step: step, Values: make([]float64, len(items))}
	for i, item := range items {
		s.Values[i] = value(item)
	}
	return s
}

// OutcomeName returns an outcome in the view's language.
func (v View) OutcomeName(o history.Outcome) string {
	return v.t(o.String(), [...]string{history.Fresh: "正常", history.Degraded: "降级", history.Rejected: "被限流", history.Failed: "失败"}[o])
}

// outcomes has the worst at the bottom, where a small amount is easiest to see.
func (v View) outcomes(stats []requests) chart.Chart {
	c := chart.Chart{
		Title: v.t("What customers got", "顾客得到了什么"), Unit: chart.PerSecond,
		Hint: v.t("Requests a second, by outcome.", "每秒请求数，按结果分类。"),
	}
	for _, outcome := range slices.Backward(history.Outcomes[:]) {
		c.Areas = append(c.Areas, series(v.OutcomeName(outcome), outcome.String(), v.Step, stats, func(r requests) float64 { return r.rates[outcome] }))
	}
	c.Lines = v.observedOutcomes()
	return c
}

func (v View) latency(stats []requests) chart.Chart {
	return chart.Chart{
		Title: v.t("How long pages took", "页面耗时"), Unit: chart.Seconds,
		Hint: v.t("The latency of the pages that were served, fresh or degraded.", "已返回页面（正常或降级）的延迟。"),
		Lines: append([]chart.Series{
			series(v.t("typical (p50)", "中位数 (p50)"), "first", v.Step, stats, func(r requests) float64 { return r.p50 }),
			series(v.t("slowest 1% (p99)", "最慢 1% (p99)"), "second", v.Step, stats, func(r requests) float64 { return r.p99 }),
		}, v.observedLatency()...),
	}
}

// services are those whose work is drawn, with the class of each one's line.
func (v View) services() []service {
	all := []service{{protocol.Product, "total"}, {protocol.Inventory, "first"}, {protocol.Price, "second"}, {protocol.Recommend, "third"}}
	return slices.DeleteFunc(all, func(s service) bool { return v.Hidden(s.role) })
}

type service struct{ role, class string }

func (v View) calls(steps []scenario.Window) chart.Chart {
	c := chart.Chart{
		Title: v.t("Calls that arrived", "到达各服务的调用"), Unit: chart.PerSecond,
		Hint: v.t("Calls a second at each service. More than product's are retries; fewer were held back.", "各服务每秒收到的调用。多于 product 的是重试，少于它说明被拦下了。"),
	}
	for _, s := range v.services() {
		rate := func(w scenario.Window) float64 { return float64(v.Arrivals(s.role, w, "")) / w.Length().Seconds() }
		c.Lines = append(c.Lines, series(s.role, s.class, v.Step, steps, rate))
	}
	return c
}

func (v View) inFlight(steps []scenario.Window) chart.Chart {
	c := chart.Chart{
		Title: v.t("Work in flight", "处理中的请求"), Unit: chart.Count,
		Hint: v.t("The most requests that each service held at once.", "各服务同时处理的请求数峰值。"),
	}
	for _, s := range v.services() {
		c.Lines = append(c.Lines, series(s.role, s.class, v.Step, v.InFlight(s.role, steps...), func(n int) float64 { return float64(n) }))
	}
	return c
}
