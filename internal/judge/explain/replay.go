package explain

import (
	"cmp"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/timeheap"
	"github.com/faultshop/faultshop/internal/upstream"
	"github.com/faultshop/faultshop/resilience/breaker"
	"github.com/faultshop/faultshop/resilience/bulkhead"
	chain "github.com/faultshop/faultshop/resilience/guard"
	"github.com/faultshop/faultshop/rules"
)

// A verdict is one result that a breaker was given.
type verdict struct {
	from, to time.Duration
	outcome  breaker.Outcome
	left     bool
}

// A replay shows how near a breaker came to opening. It puts the results
// to a breaker of the same rule, so that every dialect's window is its own.
type replay struct {
	rule           rules.Dependency
	since          time.Duration
	breaker        *breaker.Breaker
	judgesRefusals bool
	verdicts       timeheap.Heap[verdict]

	opened                    bool
	calls, failed, slow, left int
	longest                   time.Duration
	// mostCalls is the fullest that the window was while it held a call that the breaker minds.
	mostCalls int
	// These are the worst of the windows that were full enough to be judged.
	failedShare, slowShare breaker.Counts
	mostFailed             int
}

// newReplays returns one for each instance whose breaker on a link never opened.
func (s *survey) newReplays(l *link) map[int]*replay {
	replays := map[int]*replay{}
	for _, b := range s.breakersOn(l) {
		rule, known, since := b.lastRule()
		if known && rule.Breaker != nil && !b.everOpened() {
			config := upstream.SlowAtTies(rule).Breaker.Config(replayOrigin)
			replays[b.node] = &replay{
				rule: rule, since: since, breaker: breaker.New(config, nil), judgesRefusals: config.Quirks.JudgesInnerGuards,
				failedShare: breaker.Counts{Calls: 1}, slowShare: breaker.Counts{Calls: 1},
			}
		}
	}
	return replays
}

var replayOrigin = time.Unix(0, 0)

// add takes what the caller recorded. Its breaker is told in the order that calls ended, of those that did before some time.
func (c *replay) add(r record, before time.Duration) {
	// With retries inside it, a breaker gets one result for all the attempts of a call.
	inside := c.rule.Retry != nil && c.rule.Retry.InsideBreaker
	if c.opened || r.begin < c.since || inside && !r.last || !r.own || !c.rule.Breaker.Only.Admits(r.write) {
		return
	}
	v := verdict{r.sent, r.end, outcomeOf(&c.rule, r), r.result == protocol.Left}
	if countsQueues := c.rule.Breaker.Dialect != rules.Native; inside || countsQueues && r.first {
		v.from = r.since
	}
	c.verdicts.Add(v.to, 0, v)
	c.tellBefore(before)
}

func (c *replay) tellBefore(before time.Duration) {
	for c.verdicts.Next() < before {
		c.tell(c.verdicts.Pop())
	}
}

// failure returns the kind that the caller took an attempt for, or 0 if it was not made or did not fail.
// A mesh answers for a callee that does not.
func (r record) failure(rule *rules.Dependency) rules.Failures {
	unanswered := r.result == protocol.Unreachable || r.result == protocol.NoInstance
	ownTimeout := rule.Mesh == nil || rule.Timeout > 0 && r.end-r.sent >= rule.Timeout
	switch {
	case r.result == protocol.TimedOut && ownTimeout:
		return rules.TimedOut
	case r.result == protocol.TimedOut:
		return rules.Status504
	case r.result == protocol.TooMany:
		return rules.Status429
	case r.result == protocol.ServerError:
		return cmp.Or(rules.FailureOfStatus(int(r.status)), rules.Status500)
	case r.result == protocol.MeshOverflow, unanswered && rule.Mesh != nil:
		return rules.Status503
	case unanswered && r.status == 0:
		return rules.ConnectFailed
	case unanswered:
		return rules.ConnectionReset
	}
	return 0
}

func outcomeOf(rule *rules.Dependency, r record) breaker.Outcome {
	if kind := r.failure(rule); kind != 0 {
		return rule.Judge(kind, r.write)
	}
	switch r.result {
	case protocol.Answered:
		return breaker.Success
	case protocol.Left, protocol.Outrun, protocol.Throttled:
		return breaker.Ignored
	}
	b := rule.Breaker
	switch {
	case b.Dialect == rules.Sentinel: // which is asked after the limits
		return breaker.Ignored
	case r.result == protocol.OverConcurrency:
		return b.JudgeRefusal(bulkhead.ErrFull)
	}
	return b.JudgeRefusal(chain.ErrLimited)
}

func (c *replay) tell(v verdict) {
	if c.opened {
		return
	}
	if c.calls++; v.left {
		c.left++
	}
	if v.outcome == breaker.Ignored || v.outcome == breaker.Refused && !c.judgesRefusals {
		return
	}
	if v.outcome != breaker.Success {
		c.failed++
	}
	if slowCall := c.breaker.Config().SlowCall; slowCall > 0 && v.to-v.from > slowCall {
		c.slow++
	}
	c.longest = max(c.longest, v.to-v.from)
	permit, _ := c.breaker.Allow(replayOrigin.Add(v.from))
	permit.Settle(v.outcome, replayOrigin.Add(v.to))
	if c.opened = c.breaker.State() != breaker.Closed; !c.opened {
		c.observe(c.rule.Breaker, c.breaker.Counts())
	}
}

func (c *replay) observe(rule *rules.Breaker, n breaker.Counts) {
	if n.Failed > 0 && rule.WatchesErrors() || n.Slow > 0 && rule.SlowRatio > 0 {
		c.mostCalls = max(c.mostCalls, n.Calls)
	}
	if n.Calls < minCalls(rule) {
		return
	}
	if n.Failed*c.failedShare.Calls > c.failedShare.Failed*n.Calls {
		c.failedShare = n
	}
	if n.Slow*c.slowShare.Calls > c.slowShare.Slow*n.Calls {
		c.slowShare = n
	}
	c.mostFailed = max(c.mostFailed, n.Failed)
}
