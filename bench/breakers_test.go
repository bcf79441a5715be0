package bench

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	sentinel "github.com/alibaba/sentinel-golang/api"
	"github.com/alibaba/sentinel-golang/core/circuitbreaker"
	"github.com/sony/gobreaker/v2"
	"pgregory.net/rapid"

	"github.com/faultshop/faultshop/resilience/breaker"
)

var errFailed = errors.New("failed")

// peer is another library's breaker.
type peer struct {
	pass  func(time.Duration) time.Time
	allow func() (done func(breaker.Outcome), allowed bool)
	// moves is the state that each of its transitions led to.
	moves []breaker.State
}

// agree starts and ends overlapping calls at random on both breakers. They must
// allow the same calls and make the same transitions at the same steps.
func agree(t *rapid.T, c breaker.Config, theirs *peer, outcomes ...breaker.Outcome) {
	var moves []breaker.State
	ours := breaker.New(c, func(tr breaker.Transition) { moves = append(moves, tr.To) })
	var inFlight []func(breaker.Outcome, time.Time)
	for range steps {
		now := theirs.pass(gap(t))
		if len(inFlight) == 0 || len(inFlight) < 5 && rapid.Bool().Draw(t, "begin") {
			permit, got := ours.Allow(now)
			done, want := theirs.allow()
			if got != want {
				t.Fatalf("allowed %t, the peer %t", got, want)
			}
			if got {
				inFlight = append(inFlight, func(o breaker.Outcome, now time.Time) { permit.Settle(o, now); done(o) })
			}
		} else {
			i := rapid.IntRange(0, len(inFlight)-1).Draw(t, "end")
			inFlight[i](rapid.SampledFrom(outcomes).Draw(t, "outcome"), now)
			inFlight = slices.Delete(inFlight, i, i+1)
		}
		// gobreaker also turns half-open when a call ends, and we only when one
		// begins; until then it may be that one move ahead.
		ahead := slices.Equal(slices.Concat(moves, []breaker.State{breaker.HalfOpen}), theirs.moves)
		if !ahead && !slices.Equal(moves, theirs.moves) {
			t.Fatalf("moved %v, the peer %v", moves, theirs.moves)
		}
	}
}

// gobreaker has the native rules for probes, late results and ignored calls. It
// differs in having no window and no limit on half-open, both set out of reach
// here, and in waiting a nanosecond longer.
func TestBreakerAgreesWithGobreaker(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			c := breaker.Config{
				ErrorCount: rapid.IntRange(1, 6).Draw(t, "errors"), Probes: rapid.IntRange(1, 4).Draw(t, "probes"),
				OpenFor: time.Second, WindowCalls: steps, HalfOpenFor: time.Hour,
			}
			theirs := &peer{pass: func(d time.Duration) time.Time { time.Sleep(d); return time.Now() }}
			cb := gobreaker.NewTwoStepCircuitBreaker[int](gobreaker.Settings{
				MaxRequests: uint32(c.Probes), Timeout: c.OpenFor - 1,
				ReadyToTrip: func(n gobreaker.Counts) bool { return int(n.TotalFailures) >= c.ErrorCount },
				IsExcluded:  func(err error) bool { return errors.Is(err, context.Canceled) },
				OnStateChange: func(_ string, _, to gobreaker.State) {
					theirs.moves = append(theirs.moves, breaker.State(strings.ReplaceAll(to.String(), "-", "_")))
				},
			})
			errs := map[breaker.Outcome]error{breaker.Failure: errFailed, breaker.Ignored: context.Canceled}
			theirs.allow = func() (func(breaker.Outcome), bool) {
				done, err := cb.Allow()
				return func(o breaker.Outcome) { done(errs[o]) }, err == nil
			}
			agree(t, c, theirs, breaker.Success, breaker.Failure, breaker.Ignored)
		})
	})
}

func (p *peer) OnTransformToClosed(circuitbreaker.State, circuitbreaker.Rule) {
	p.moves = append(p.moves, breaker.Closed)
}

func (p *peer) OnTransformToOpen(circuitbreaker.State, circuitbreaker.Rule, any) {
	p.moves = append(p.moves, breaker.Open)
}

func (p *peer) OnTransformToHalfOpen(circuitbreaker.State, circuitbreaker.Rule) {
	p.moves = append(p.moves, breaker.HalfOpen)
}

// The dialect follows Java. The Go port differs in one quirk: it trips at a
// threshold, not above it.
func TestBreakerAgreesWithSentinel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clock := newClock(t)
		c := breaker.Sentinel()
		c.Quirks.ExclusiveThresholds = false
		c.MinCalls, c.OpenFor = rapid.IntRange(1, 5).Draw(t, "min calls"), time.Second
		c.Window = time.Second * time.Duration(rapid.IntRange(1, 5).Draw(t, "window"))
		rule := &circuitbreaker.Rule{
			Resource: newResource(t), MinRequestAmount: uint64(c.MinCalls),
			StatIntervalMs: uint32(c.Window / ms), RetryTimeoutMs: uint32(c.OpenFor / ms),
			Threshold: rapid.SampledFrom([]float64{0.25, 0.5, 0.8, 1}).Draw(t, "ratio"),
		}
		switch rapid.IntRange(0, 2).Draw(t, "grade") {
		case 0:
			rule.Strategy, rule.MaxAllowedRtMs = circuitbreaker.SlowRequestRatio, 100
			c.SlowRatio, c.SlowCall = rule.Threshold, 100*ms
		case 1:
			rule.Strategy, c.ErrorRatio = circuitbreaker.ErrorRatio, rule.Threshold
		case 2:
			rule.Strategy, rule.Threshold, c.ErrorCount = circuitbreaker.ErrorCount, 3, 3
		}
		load(t, circuitbreaker.LoadRules, rule)

		theirs := &peer{pass: clock.pass, allow: func() (func(breaker.Outcome), bool) {
			entry, blocked := sentinel.Entry(rule.Resource)
			return func(o breaker.Outcome) {
				if o == breaker.Failure {
					sentinel.TraceError(entry, errFailed)
				}
				entry.Exit()
			}, blocked == nil
		}}
		circuitbreaker.RegisterStateChangeListeners(theirs)
		t.Cleanup(circuitbreaker.ClearStateChangeListeners)
		agree(t, c, theirs, breaker.Success, breaker.Failure)
	})
}
