package upstream

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/resilience/bulkhead"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/resilience/guard"
)

// An attemptLog records the attempts of one call, as its caller saw them.
//
// It leaves out an attempt of which the callee's own record says everything: one
// that began at once, was answered, and took just as long as the callee says.
type attemptLog struct {
	client *Client
	trace  protocol.Trace
	// since is when the call began, or its last attempt.
	since time.Time
	// deadline is the present attempt's, if it is passed on.
	deadline time.Time
	// copies is set in the logs of a hedged call, and isCopy in all but the first of them.
	copies *copies
	isCopy bool

	// The last attempt is held back, until it is known whether another follows.
	attempt      int
	cause        protocol.Cause
	waited, took time.Duration
	calleeTook   time.Duration
	result       protocol.Result
	held         bool
	ticket       int
}

// begin takes the chain's number for the attempt. The log's own can be higher, since it counts hedges and a mesh's tries.
func (l *attemptLog) begin(ctx context.Context, attempt int, cause protocol.Cause) {
	l.record(false)
	now := clock.Now(ctx)
	l.attempt, l.cause, l.waited, l.since = max(attempt, l.attempt+1), cause, now.Sub(l.since)-l.took, now
	if l.copies != nil {
		l.attempt = int(l.copies.attempts.Add(1))
	}
}

// firstCause returns why one of the chain's attempts is made.
func (l *attemptLog) firstCause(attempt int) protocol.Cause {
	if l.isCopy && attempt == 1 {
		return protocol.Hedge
	}
	return protocol.Own
}

func (l *attemptLog) attemptTrace() protocol.Trace {
	trace := l.trace
	trace.Try(l.attempt, l.cause)
	return trace
}

// end takes the call's context, and the attempt's.
func (l *attemptLog) end(ctx, timed context.Context, reply protocol.Reply, err error) {
	l.took = clock.Since(ctx, l.since)
	switch {
	case err == nil && reply.Status == http.StatusTooManyRequests:
		l.result = protocol.TooMany
	case err == nil && reply.Status >= http.StatusInternalServerError:
		l.result = protocol.ServerError
	case err == nil:
		l.result = protocol.Answered
	case ctx.Err() != nil:
		l.result = protocol.Left
	case timed.Err() != nil:
		l.result = protocol.TimedOut
	case errors.Is(err, errOverflow):
		l.result = protocol.MeshOverflow
	case errors.Is(err, ErrNoInstance):
		l.result = protocol.NoInstance
	default:
		l.result = protocol.Unreachable
	}
	if l.result != protocol.Answered || l.waited > 0 || l.took != l.calleeTook {
		l.hold()
	}
}

func (l *attemptLog) hold() {
	if sink := l.client.Sink; sink != nil {
		l.held, l.ticket = true, sink.Reserve(false)
	}
}

// close takes the call's error, which may be of a last attempt that was never made.
func (l *attemptLog) close(ctx context.Context, err error, last bool) {
	if result := l.unmade(ctx, err); result != protocol.Answered {
		l.begin(ctx, 0, l.firstCause(l.attempt+1))
		l.took, l.result = 0, result
		l.hold()
	}
	l.record(last)
}

// lose closes the log of a copy whose result was not used.
func (l *attemptLog) lose(ctx context.Context, err error) {
	if l.attempt > 0 && ctx.Err() == nil && (err == nil || l.result == protocol.Left) {
		l.result = protocol.Outrun
		if !l.held {
			l.hold()
		}
	}
	l.close(ctx, err, false)
}

// unmade returns what kept an attempt from being made, if anything did.
func (l *attemptLog) unmade(ctx context.Context, err error) protocol.Result {
	switch {
	case err == nil:
	case errors.Is(err, guard.ErrOpen):
		return protocol.BreakerOpen
	case errors.Is(err, guard.ErrLimited):
		return limitOf(err)
	case ctx.Err() != nil && l.result != protocol.Left:
		return protocol.Left // while it waited at a guard, or to try again
	}
	return protocol.Answered
}

func limitOf(err error) protocol.Result {
	switch {
	case errors.Is(err, errThrottled):
		return protocol.Throttled
	case errors.Is(err, bulkhead.ErrFull):
		return protocol.OverConcurrency
	}
	return protocol.OverLimit
}

func (l *attemptLog) record(last bool) {
	if l.held {
		l.client.Sink.Record(event.Span{
			At: l.since, Took: l.took, Trace: l.attemptTrace(), Waited: l.waited, Result: l.result,
			Callee: l.client.Name, Last: last, Ticket: l.ticket,
		})
	}
	l.held = false
}
