package check

import (
	"math"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/timeheap"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/rules"
)

// A span is a stretch of time. An admission happened at some instant in one.
type span struct{ from, to time.Duration }

// A limit is one guard that bounds a rate or a number in progress, for as long as its counts last.
type limit struct {
	rules.Guard
	// scale allows for decisions that were taken without Redis.
	scale float64
	// forWrites tells the gateway's two limits on routes apart. replays is set if one admission can make two visits.
	forWrites, replays bool
	meters             map[uint32]*meter
}

func (l *limit) meter(key uint32, vip bool) *meter {
	if m := l.meters[key]; m != nil {
		return m
	}
	m := &meter{limit: l, paid: math.Inf(-1)}
	switch rule := l.Value.(type) {
	case *rules.LimitReq:
		m.burst, m.rate = float64(rule.Burst+1), float64(rule.Rate)
	case *rules.UserLimit:
		m.burst, m.rate = rule.For(vip).Config(time.Time{}).Envelope()
	case *rules.Limit:
		m.burst, m.rate = rule.Config(time.Time{}).Envelope()
	case rules.Concurrency:
		m.most = rule.Max
	}
	m.burst, m.rate = m.burst*l.scale, m.rate*l.scale
	l.meters[key] = m
	return m
}

// A meter checks that no span of T seconds holds more than burst + rate × T
// admissions, or that no more than a number of spans overlap.
type meter struct {
	limit       *limit
	burst, rate float64
	// paid is when a steady rate would have caught up with the admissions so far.
	paid, latest float64

	most int
	open history.Overlap
	// coming are spans that have yet to be counted, by their starts.
	coming timeheap.Heap[span]
}

// admit counts one admission. They must come in order of their earliest instants.
func (m *meter) admit(a *audit, at span) {
	m.paid = max(m.paid, at.from.Seconds()) + 1/m.rate
	m.latest = max(m.latest, at.to.Seconds())
	if ahead := (m.paid - m.latest) * m.rate; m.rate == 0 || ahead > m.burst+0.01 {
		a.report(overRate, units.Round(at.to), m.limit.Path(), m.burst, m.rate)
	}
}

// hold counts a span against a cap. No later one may start before now.
func (m *meter) hold(a *audit, now time.Duration, held span) {
	m.settle(a, now)
	if held.from < held.to {
		m.coming.Add(held.from, 0, held)
	}
}

// settle counts the spans that have started by now.
func (m *meter) settle(a *audit, now time.Duration) {
	for m.coming.Len() > 0 && m.coming.Next() <= now {
		if held := m.coming.Pop(); m.open.Add(held.from, held.to) > m.most {
			a.report(overCap, units.Round(held.from), m.limit.Path(), m.most)
		}
	}
}
