package breaker_test

import (
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/faultshop/faultshop/resilience/breaker"
)

func native() breaker.Config {
	return breaker.Config{ErrorRatio: 0.5, Window: 10 * time.Second, MinCalls: 2, OpenFor: time.Second}
}

func TestNative(t *testing.T) {
	asIs := func(*breaker.Config) {}
	playAll(t, native(), []timeline{
		{"it opens at the threshold and recovers by itself", asIs, []row{
			{0, "err", closed}, {0, "ok", open}, {999, "blocked", open}, {1000, "err", open},
			{1999, "blocked", open}, {2000, "ok", closed}, {2000, "err", closed},
		}},
		{"old calls leave the window", asIs, []row{{0, "ok*100", closed}, {9999, "err*2", closed}, {10_000, "err", open}}},
		{"an error ratio of 1 can be reached", func(c *breaker.Config) { c.ErrorRatio = 1 }, []row{{0, "err*2", open}}},
		{"so can a slow ratio of 1", func(c *breaker.Config) { c.SlowCall, c.SlowRatio = 50*ms, 1 }, []row{{0, "ok/51*2", open}}},
		{"an error ratio does not see slowness", func(c *breaker.Config) { c.SlowCall = 50 * ms }, []row{{0, "ok/900*20", closed}}},
		{"an error count trips when reached", func(c *breaker.Config) { c.ErrorRatio, c.ErrorCount = 0, 3 }, []row{
			{0, "ok*100 err*2", closed}, {0, "err", open},
		}},
		{"cancelled and refused calls count neither way", asIs, []row{{0, "ignored*9 refused*9 err", closed}, {0, "err", open}}},
		{"a probe with no verdict gives its slot back", asIs, []row{
			{0, "err*2", open}, {1000, "ignored refused P blocked", halfOpen}, {1001, "P:ok", closed},
		}},
		{"settling twice counts once", func(c *breaker.Config) { c.Probes = 2 }, []row{
			{0, "err*2", open}, {1000, "P P:ok P:ok Q Q:ignored Q:ignored R blocked", halfOpen},
		}},
		{"a lost probe is given up on", asIs, []row{
			{0, "err*2", open}, {1000, "P", halfOpen}, {30_999, "blocked", halfOpen}, {31_000, "blocked", open},
			{32_000, "Q", halfOpen}, {32_001, "P:ok", halfOpen}, {32_002, "Q:ok", closed},
		}},
		{"probes' results outlast the window, however thin the traffic", func(c *breaker.Config) { c.Probes = 10 }, slices.Concat(
			[]row{{0, "err*2", open}}, every(60_000, 540_000, row{60_000, "ok", halfOpen}), []row{{600_000, "ok", closed}},
		)},
		{"a late result decides nothing", asIs, []row{
			{0, "A B C D", closed}, {10, "err*2", open}, {1010, "P", halfOpen},
			{1020, "A:ok B:err C:ignored blocked", halfOpen}, {1030, "P:ok D:err ok", closed},
		}},
		{"an instant from the past does not shorten the wait", asIs, []row{
			{5000, "err", closed}, {0, "err", open}, {5999, "blocked", open}, {6000, "ok", closed},
		}},
	})
}

func TestLateResultsAreCounted(t *testing.T) {
	b := breaker.New(native(), nil)
	play(t, b, row{0, "A B C err*2 A:ok", open}, row{1000, "ok B:err C:ignored", closed})
	if got := b.Late(); got != 2 {
		t.Errorf("Late is %d, want 2", got)
	}
}

func TestCallbackGetsTheCauseAndMayUseTheBreaker(t *testing.T) {
	var b *breaker.Breaker
	var got []breaker.Transition
	c := native()
	c.SlowCall, c.MinCalls = 5*ms, 4
	b = breaker.New(c, func(tr breaker.Transition) {
		if b.State() == open {
			play(t, b, row{1010, "ok", closed})
		}
		got = append(got, tr)
	})
	play(t, b, row{0, "ok*2 err err/10", closed})
	want := []breaker.Transition{
		{At: at(10), From: closed, To: open, Counts: breaker.Counts{Calls: 4, Slow: 1, Failed: 2}},
		{At: at(1010), From: open, To: halfOpen},
		{At: at(1010), From: halfOpen, To: closed, Counts: breaker.Counts{Calls: 1}},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestAPanickingCallbackLeavesTheBreakerWorking(t *testing.T) {
	reports := 0
	b := breaker.New(native(), func(breaker.Transition) {
		if reports++; reports == 1 {
			panic("in the callback")
		}
	})
	func() {
		defer func() { _ = recover() }()
		play(t, b, row{0, "err*2", open})
	}()
	play(t, b, row{1000, "ok", closed})
	if reports != 3 {
		t.Errorf("%d reports, want 3", reports)
	}
}

func TestTransitionsArriveInOrderUnderContention(t *testing.T) {
	state, moves := closed, 0 // unguarded: callbacks come one at a time
	b := breaker.New(breaker.Config{ErrorCount: 1, OpenFor: 2 * ms, Probes: 2}, func(tr breaker.Transition) {
		if tr.From != state {
			t.Errorf("%s → %s reported while %s", tr.From, tr.To, state)
		}
		state = tr.To
		moves++
	})
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for now := range 5000 {
				permit, _ := b.Allow(at(now))
				permit.Settle(breaker.Outcome(now%7%4), at(now))
			}
		})
	}
	wg.Wait()
	if state != b.State() || moves == 0 {
		t.Errorf("after %d reports the last says %s, but the breaker is %s", moves, state, b.State())
	}
}

func TestValidate(t *testing.T) {
	for _, c := range []breaker.Config{
		{ErrorRatio: 50}, {SlowRatio: math.NaN()}, {OpenFor: -1}, {Probes: -1}, {WindowCalls: 1_000_001},
		{Window: 300 * 24 * time.Hour, Quirks: breaker.Resilience4j().Quirks},
	} {
		if c.Validate() == nil {
			t.Errorf("%+v passed", c)
		}
	}
}
