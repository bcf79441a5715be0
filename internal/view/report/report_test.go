package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/run/runtest"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/testkit/generate"
	"github.com/faultshop/faultshop/internal/view/chart"
	"github.com/faultshop/faultshop/internal/words"
)

const outage = `
duration: 10s
seed: 7
load: [{rate: 100/s, arrivals: even}]
rules: {product: {inventory: {breaker: {window: 1s, open_for: 20s}}}}
timeline:
  - {at: 2s, for: 3s, service: inventory, errors: 100%}
  - {at: 8s, publish: {product: {concurrency: 50}}}
`

func english(run check.Run) Column { return Of(run, words.English) }

func line(c chart.Chart, name string) []float64 {
	return c.Lines[slices.IndexFunc(c.Lines, func(s chart.Series) bool { return s.Name == name })].Values
}

func html(t testing.TB, columns ...Column) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, columns); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestChartsHoldWhatHappened(t *testing.T) {
	c := english(runtest.Play(t, outage+"expect: [{during: 4s..6s, fresh: 100%}, {during: 0s..1s, fresh: 100%}]"))
	charts := c.charts(c.ranking.All())
	at := func(values []float64, second int) float64 { return values[len(values)*second/10] }
	fresh, degraded, inventory := charts.Outcomes.Areas[4].Values, charts.Outcomes.Areas[2].Values, line(charts.Calls, "inventory")
	got := []float64{at(fresh, 1), at(degraded, 1), at(fresh, 6), at(degraded, 6), at(inventory, 1), at(inventory, 6)}
	if !slices.Equal(got, []float64{100, 0, 0, 100, 100, 0}) {
		t.Errorf("fresh, degraded and calls, before and after: %v", got)
	}
	var marks []string
	for _, b := range charts.Latency.Bands {
		marks = append(marks, fmt.Sprint(b.Class, " ", b.From.Round(time.Second), " ", b.To.Round(time.Second)))
	}
	if want := []string{"fault 2s 5s", "change 8s 8s", "broken 4s 6s"}; !slices.Equal(marks, want) {
		t.Errorf("marked %v, want %v", marks, want)
	}
	if lane := charts.Breakers.Lanes[0]; lane.Name != "product-1 → inventory" || lane.Bands[1].Class != history.Open {
		t.Errorf("the breaker's lane is %+v", lane)
	}
	page := html(t, c)
	for _, want := range []string{"runtime sim, seed 7", "a check failed here", "opens at 50%", "default-src 'none'"} {
		if !strings.Contains(page, want) {
			t.Errorf("the page does not say %q", want)
		}
	}
	for _, bad := range []string{"NaN", "ZgotmplZ", "<script", "http://", "https://"} {
		if strings.Contains(page, bad) {
			t.Errorf("the page holds %q", bad)
		}
	}
}

func TestNeighboursShareAScale(t *testing.T) {
	light := english(runtest.Play(t, "duration: 2s\nload: [{rate: 10/s, arrivals: even}]"))
	heavy := english(runtest.Play(t, "duration: 2s\nload: [{rate: 400/s, arrivals: even}]"))
	alone, beside := strings.Count(html(t, heavy), ">200/s<"), strings.Count(html(t, light, heavy), ">200/s<")
	if alone == 0 || beside != 2*alone {
		t.Errorf("the heavy run's scale shows %d times alone, and %d times beside the light one", alone, beside)
	}
}

func TestMarkupStaysText(t *testing.T) {
	const markup = `</title></pre>"><img src=x>`
	c := english(runtest.Play(t, fmt.Sprintf(`
name: %[1]q
about: %[1]q
duration: 2s
load: [{rate: 50/s, name: %[1]q}]
timeline: [{at: 1s, publish: {gateway: {routes: [{path: /api/**, to: "lb://product", role: %[1]q}]}}}]
expect: [{load: %[1]q, fresh: 100%%}]`, markup)))
	other := english(runtest.Play(t, outage)) // so that the markup is among the differences too
	c.Source = markup
	if page := html(t, c, other); strings.Contains(page, "<img") || strings.Count(page, "&lt;img") < 8 {
		t.Errorf("%d tags got through, and %d became text", strings.Count(page, "<img"), strings.Count(page, "&lt;img"))
	}
}

func TestRandomScenariosAreDrawnWhole(t *testing.T) {
	for seed := range 12 {
		run := runtest.Play(t, generate.Text(seed, generate.Options{}))
		c := Of(run, words.Languages()[seed%2])
		page := html(t, c)
		for _, bad := range []string{"NaN", "Inf%", "ZgotmplZ", "%!"} {
			if strings.Contains(page, bad) {
				t.Errorf("seed %d: the page holds %q", seed, bad)
			}
		}
		for _, s := range c.Stretches {
			for _, w := range s.Waterfalls() {
				if w.Outcome.Served() && len(w.Rows) < 2 {
					t.Errorf("seed %d: request %d was served, and its waterfall has no service", seed, w.Number)
				}
			}
		}
	}
}

func TestObservedIsDrawnOverTheRun(t *testing.T) {
	c := english(runtest.Play(t, outage+"observed: {step: 5s, rate: [100/s, 200/s], failed: [0%, 10%], rejected: [5%, 20%], p99: [80ms, 0s]}"))
	charts := c.charts(nil)
	var got []string
	for _, line := range slices.Concat(charts.Outcomes.Lines, charts.Latency.Lines[2:]) {
		got = append(got, fmt.Sprint(line.Name, line.Values))
	}
	want := []string{"observed: all[100 200]", "observed: failed[0 20]", "observed: failed or rejected[5 60]", "observed p99[0.08 NaN]"}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// large returns a history of n pages in 1,000 s, with a breaker that flaps twenty times a second.
func large(tb testing.TB, n int) *history.History {
	s, err := scenario.Parse("large.yaml", []byte("duration: 1000s\nload: [{rate: 1000/s}]\ntimeline: [{service: price, errors: 1%}]"))
	if err != nil {
		tb.Fatal(err)
	}
	h := &history.History{Scenario: s, Runtime: "sim", Nodes: s.Topology(), Actions: []history.Action{{}}, Paths: make([]history.Path, 1)}
	for i := range n {
		at, took := s.Duration/time.Duration(n)*time.Duration(i), time.Duration(20+i*7919%150)*time.Millisecond
		user := uint32(i % 1000)
		fresh := history.Answer{Status: 200, Outcome: history.Fresh}
		h.Requests = append(h.Requests, history.Request{Planned: at, Latency: took, User: user, Address: user, Attempts: 1, Answer: fresh})
		for node, instance := range h.Nodes {
			if instance.IsService() && instance.Role != "auth" {
				h.Visits.Add(&history.Visit{At: at, Took: took, Request: int32(i), Status: 200, Node: uint16(node)})
			}
		}
	}
	states := []string{history.Closed, history.Open, history.HalfOpen}
	for i := range 20_000 {
		h.Events = append(h.Events, history.Event{
			At: time.Duration(i+1) * 49 * time.Millisecond, Kind: event.Breaker, Node: "product-1", Dependency: "inventory",
			From: states[i%3], To: states[(i+1)%3], Calls: 20, Failed: 10,
		})
	}
	return h
}

func TestSizeDoesNotGrowWithTheRun(t *testing.T) {
	if size := len(html(t, english(check.Judge(large(t, 50_000))))); size > 300<<10 {
		t.Errorf("the report has %d bytes", size)
	}
}

func BenchmarkMillionRequests(b *testing.B) {
	run := check.Judge(large(b, 1_000_000))
	for b.Loop() {
		if err := Write(io.Discard, []Column{english(run)}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(len(html(b, english(run)))), "bytes")
}
