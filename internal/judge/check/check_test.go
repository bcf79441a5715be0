package check_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
	"github.com/faultshop/faultshop/internal/overlay"
	"github.com/faultshop/faultshop/internal/run"
	"github.com/faultshop/faultshop/internal/runtime/sim"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/units"
)

func play(t *testing.T, text string, patches ...overlay.Patch) *history.History {
	t.Helper()
	s, err := scenario.Parse("s.yaml", []byte(text))
	if err == nil {
		s, err = s.With(patches...)
	}
	if err != nil {
		t.Fatal(err)
	}
	h, err := run.Scenario(t.Context(), s, sim.Runtime(), run.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

// claim returns a history whose scenario says something else than the one that was run.
func claim(t *testing.T, h *history.History, key, value string) *history.History {
	t.Helper()
	s, err := h.Scenario.With(set(t, key, value))
	if err != nil {
		t.Fatal(err)
	}
	other := *h
	other.Scenario = s
	return &other
}

func set(t *testing.T, key, value string) overlay.Patch {
	t.Helper()
	patch, err := overlay.Set(key, value)
	if err != nil {
		t.Fatal(err)
	}
	return patch
}

// Each limit is run under overload. The history must be within the limit that
// was in force, and beyond one that is a fifth lower.
func TestBoundedCatchesEveryKindOfLimit(t *testing.T) {
	for _, c := range []struct{ key, ran, claimed, name string }{
		{"nginx.limit_req", "{rate: 20/s, burst: 5}", "{rate: 16/s}", "nginx.limit_req"},
		{"nginx.limit_req", "{rate: 50/s, burst: 5, key: global, delay: on}", "{rate: 40/s}", "nginx.limit_req"},
		{"nginx.limit_conn", "5", "4", "nginx.limit_conn"},
		{"gateway.per_user", "{normal: 10/s}", "{normal: 8/s}", "gateway.per_user"},
		{"gateway.per_user", "{vip: 10/s}", "{vip: 8/s}", "gateway.per_user"},
		{"gateway.per_address", "{rate: 10/s, algorithm: sliding_log}", "{rate: 8/s}", "gateway.per_address"},
		{"gateway.route", "{rate: 25/s, algorithm: fixed_window}", "{rate: 20/s}", "gateway.route"},
		{"gateway.route", "{rate: 50/s, scope: cluster}", "{rate: 40/s}", "gateway.route"},
		{"gateway.route", "{rate: 25/s, max_wait: 200ms}", "{rate: 20/s}", "gateway.route"},
		{"gateway.writes", "{rate: 10/s}", "{rate: 8/s}", "gateway.writes"},
		{"gateway.global", "{dialect: sentinel, rate: 25/s}", "{rate: 20/s}", "gateway.global"},
		{"product.limit", "{rate: 50/s}", "{rate: 40/s}", "product.limit"},
		{"product.concurrency", "5", "4", "product.concurrency"},
		{"product.price.limit", "{rate: 50/s}", "{rate: 40/s}", "product.price.limit"},
		{"product.inventory.concurrency", "5", "4", "product.inventory.concurrency"},
	} {
		t.Run(c.key, func(t *testing.T) {
			g := NewWithT(t)
			h := play(t, `
duration: 12s
stack: {gateway: {instances: 2}}
rules: off
load: [{rate: 150/s, users: 2, vip: 50%}, {rate: 40/s, request: order}]`, set(t, "rules."+c.key, c.ran))
			g.Expect(check.Judge(h).Failures()).To(BeEmpty())
			g.Expect(check.Judge(claim(t, h, "rules."+c.key, c.claimed)).Failures()).To(ConsistOf(
				And(HaveField("Name", "bounded"), HaveField("Observed", ContainSubstring(c.name)))))
		})
	}
}

func TestBoundedFollowsThePublishedRules(t *testing.T) {
	g := NewWithT(t)
	h := play(t, `
duration: 12s
rules: {gateway: {route: {rate: 20/s}}}
load: [{rate: 100/s}]
timeline: [{at: 3s, restart: gateway}, {at: 6s, publish: {gateway: {route: {rate: 80/s}}}}]`)
	g.Expect(check.Judge(h).Failures()).To(BeEmpty())
	g.Expect(check.Judge(claim(t, h, "timeline.1.publish", "{gateway: {route: {rate: 50/s}}}")).Failures()).To(HaveLen(1))
}

func TestALessonMustViolateWhatItSays(t *testing.T) {
	g := NewWithT(t)
	const outage = "duration: 3s\nload: [{rate: 50/s}]\ntimeline: [{at: 1s, service: price, errors: 100%}]\n"
	honest, lying := play(t, outage), play(t, outage+"rules: {product: {price: {fallback: untagged}}}")
	g.Expect(check.Judge(honest).Verdict).To(Equal(check.Pass))
	g.Expect(check.Judge(lying).Failures()).To(ConsistOf(HaveField("Name", "tagged")))
	g.Expect(check.Judge(claim(t, lying, "violates", "[tagged]")).Verdict).To(Equal(check.Pass))
	g.Expect(check.Judge(claim(t, honest, "violates", "[tagged]")).Verdict).To(Equal(check.Fail))
}

func TestARunThatCannotBeTrustedIsInconclusive(t *testing.T) {
	const text = `
duration: 4s
load: [{rate: 50/s}]
timeline: [{at: 1s, for: 1s, link: product->price, toxic: down}]
expect: [{failed: '> 50%'}]`
	NewWithT(t).Expect(check.Judge(play(t, text)).Verdict).To(Equal(check.Fail))
	for reason, spoil := range map[string]func(*history.History){
		"did not land: refused": func(h *history.History) { h.Actions[0].Error = "refused" },
		"took 3s to lift":       func(h *history.History) { h.Actions[1].Late = 3 * time.Second },
		"fell behind": func(h *history.History) {
			for i := range 5 {
				h.Requests[i].Lag = 51_000
			}
		},
		"to arrive": func(h *history.History) {
			delayVisits(h, h.Scenario.Duration*2)
		},
		"busy: during 3s..4s": func(h *history.History) {
			h.Scenario.Expect[0].During = units.Window{From: 3 * time.Second, To: 4 * time.Second}
			h.Requests[len(h.Requests)-20].Planned -= 101 * time.Millisecond
		},
		"during 3s..4s, price-1 ran over 50ms late for 20ms": func(h *history.History) {
			h.Scenario.Expect[0].During = units.Window{From: 3 * time.Second, To: 4 * time.Second}
			h.Stalls = []history.Stall{{Node: "price-1", At: 3 * time.Second, Took: 70 * time.Millisecond}}
		},
		"events were lost": func(h *history.History) {
			h.InconclusiveReasons, h.Scenario.Expect = []string{"2 of price-1's events were lost"}, nil
		},
		"a check needs 30": func(h *history.History) { h.Scenario.Expect[0].During = units.Window{To: 300 * time.Millisecond} },
	} {
		h := play(t, text)
		spoil(h)
		NewWithT(t).Expect(check.Judge(h)).To(And(HaveField("Verdict", check.Inconclusive),
			HaveField("InconclusiveReasons", ConsistOf(ContainSubstring(reason)))))
	}
}

// delayVisits has those before an instant arrive too late for an idle machine.
func delayVisits(h *history.History, before time.Duration) {
	for i, v := range h.Visits.All() {
		if v.At < before {
			v.At += 101 * time.Millisecond
			h.Visits.Set(i, v)
		}
	}
}

func TestAFaultBeforeTheGatewayExcusesOnlyTheRequestsThatMetIt(t *testing.T) {
	g := NewWithT(t)
	h := play(t, "duration: 8s\nload: [{rate: 50/s}]\ntimeline: [{at: 5s, for: 1s, pause: gateway}]")
	g.Expect(check.Judge(h).Verdict).To(Equal(check.Pass))
	delayVisits(h, time.Second)
	g.Expect(check.Judge(h).ReasonKinds).To(ConsistOf(check.BusyMachine))
}

// The figures follow from even arrivals and constant latencies.
func TestEachMetric(t *testing.T) {
	h := play(t, `
duration: 10s
stack: {inventory: {latency: 80ms}, price: {latency: 20ms}, recommend: {latency: 20ms}}
rules:
  gateway: {per_user: {normal: 10/s, burst: 1}}
  product: {price: {fallback: null, breaker: {window: 10 calls, min_calls: 10, open_for: 4s, probes: 1}}}
load:
  - {name: shoppers, rate: 50/s, arrivals: even}
  - {name: bot, rate: 15/s, users: 1, arrivals: even, for: 2s}
timeline:
  - {at: 2.01s, for: 2s, service: price, errors: 100%}
  - {at: 8s, publish: {product: {concurrency: 99}}}
  - {at: 9s, write_rules: "gateway: ["}
expect:
  - {during: 0s..2s, load: shoppers, fresh: 100%, p50: 81ms, max: 81ms, calls: {price: 1/page}}
  - {during: 0s..2s, load: bot, served: 15, rejected: 50%, rejected_by: {gateway: 7.5/s, nginx: 0}, status: {429: 15}}
  - {during: 2s..10s, opens: {price: 1, inventory: 0}, closes: {price: 1, inventory: 0},
     opens_after: {price: 100ms..102ms}, recovery: 5s, failed: 0}
  - {during: 3s..6s, degraded: 100%, nulls: 100%, untagged: 0, tags: {price: 100%, price=breaker_open: 150, price=error: 0}}
  - {during: 3s..6s, breaker: {price: open, inventory: closed}, calls: {price: 0, inventory-1: 50/s}, in_flight: {inventory: 4..5}}
  - {during: 7s..10s, rules_delay: "< 1ms", rules_refused: 3}`)
	g := NewWithT(t)
	g.Expect(check.Judge(h)).To(And(HaveField("Failures()", BeEmpty()), HaveField("Verdict", check.Pass)))

	never := claim(t, h, "expect",
		`[{during: 0s..5s, recovery: "> 0s", opens_after: {inventory: "> 0s"}, rules_delay: "< 9s", breaker: {price: open}}]`)
	g.Expect(check.Judge(never).Failures()).To(HaveLen(4), "a time that never came is within no bound")
}
