package breaker_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/faultshop/faultshop/resilience/breaker"
)

// model is a native breaker that keeps a list of the calls begun in its present
// state, and works everything out again from that list.
type model struct {
	breaker.Config
	state breaker.State
	since time.Time
	calls []*call // in the order they began
	ended []*call // in the order they ended
}

type call struct {
	permit       breaker.Permit
	began, ended time.Time
	slow, failed bool
}

func (m *model) enter(state breaker.State, now time.Time) {
	m.state, m.since, m.calls, m.ended = state, now, nil, nil
}

func (m *model) giveUp(now time.Time) {
	if m.state == halfOpen && len(m.calls) == m.Probes {
		if limit := m.calls[m.Probes-1].began.Add(m.HalfOpenFor); !now.Before(limit) {
			m.enter(open, limit)
		}
	}
}

func (m *model) begin(c *call) bool {
	m.giveUp(c.began)
	if m.state == open && c.began.Sub(m.since) >= m.OpenFor {
		m.enter(halfOpen, c.began)
	}
	if m.state == open || m.state == halfOpen && len(m.calls) == m.Probes {
		return false
	}
	m.calls = append(m.calls, c)
	return true
}

func (m *model) end(c *call, outcome breaker.Outcome, now time.Time) {
	m.giveUp(now)
	i := slices.Index(m.calls, c)
	if i < 0 {
		return
	}
	if outcome == breaker.Ignored || outcome == breaker.Refused {
		m.calls = slices.Delete(m.calls, i, i+1)
		return
	}
	c.ended, c.slow, c.failed = now, now.Sub(c.began) > m.SlowCall, outcome == breaker.Failure
	m.ended = append(m.ended, c)
	badProbe := c.slow && m.SlowRatio > 0 || c.failed && (m.ErrorRatio > 0 || m.ErrorCount > 0)
	switch {
	case m.state == closed && m.unhealthy(now), m.state == halfOpen && badProbe:
		m.enter(open, now)
	case m.state == halfOpen && len(m.ended) == m.Probes:
		m.enter(closed, now)
	}
}

func (m *model) unhealthy(now time.Time) bool {
	var calls, slow, failed float64
	for i, c := range m.ended {
		recent := now.Truncate(m.Window/10).Sub(c.ended.Truncate(m.Window/10)) < m.Window
		if m.WindowCalls > 0 {
			recent = i >= len(m.ended)-m.WindowCalls
		}
		if recent {
			calls++
		}
		if recent && c.slow {
			slow++
		}
		if recent && c.failed {
			failed++
		}
	}
	enough := int(calls) >= m.MinCalls || int(calls) == m.WindowCalls
	return enough && (m.SlowRatio > 0 && slow >= m.SlowRatio*calls ||
		m.ErrorRatio > 0 && failed >= m.ErrorRatio*calls || m.ErrorCount > 0 && int(failed) >= m.ErrorCount)
}

func TestDecisionsMatchThePlainModel(t *testing.T) {
	ratios := rapid.SampledFrom([]float64{0.5, 0, 0.25, 1})
	rapid.Check(t, func(t *rapid.T) {
		m := &model{state: closed, Config: breaker.Config{
			SlowCall: 100 * ms, SlowRatio: ratios.Draw(t, "slow ratio"),
			ErrorRatio: ratios.Draw(t, "error ratio"), ErrorCount: rapid.IntRange(0, 5).Draw(t, "error count"),
			Window: time.Second, WindowCalls: rapid.SampledFrom([]int{0, 0, 3, 8}).Draw(t, "window calls"),
			MinCalls: rapid.IntRange(0, 6).Draw(t, "min calls"), Probes: rapid.IntRange(1, 4).Draw(t, "probes"),
			OpenFor: 200 * ms, HalfOpenFor: 300 * ms,
		}}
		b, now := breaker.New(m.Config, nil), at(0)
		var inFlight []*call
		for range 400 {
			now = now.Add(ms * rapid.SampledFrom([]time.Duration{0, 0, 1, 10, 50, 100, 300}).Draw(t, "gap"))
			if len(inFlight) == 0 || len(inFlight) < 6 && rapid.Bool().Draw(t, "begin") {
				permit, got := b.Allow(now)
				c := &call{permit: permit, began: now}
				if want := m.begin(c); got != want {
					t.Fatalf("allowed %t, want %t", got, want)
				}
				if got {
					inFlight = append(inFlight, c)
				}
			} else {
				i, outcome := rapid.IntRange(0, len(inFlight)-1).Draw(t, "end"), breaker.Outcome(rapid.IntRange(0, 3).Draw(t, "outcome"))
				inFlight[i].permit.Settle(outcome, now)
				m.end(inFlight[i], outcome, now)
				inFlight = slices.Delete(inFlight, i, i+1)
			}
			if got := b.State(); got != m.state {
				t.Fatalf("%s, want %s", got, m.state)
			}
		}
	})
}
