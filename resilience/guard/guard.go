// Package guard makes one call to a dependency through all its guards, in this
// order:
//
//	retry → breaker → rate limit → concurrency → timeout → call
//
// Retry is outermost, so the breaker sees every attempt and can put a stop to
// them. The breaker comes before the limits, so a call it refuses uses none of
// them. The timeout is innermost, so it times the dependency and nothing else,
// and the breaker counts it as a failure.
//
// Sentinel has another order, and several breakers: see sentinel.go.
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/faultshop/faultshop/resilience/breaker"
	"github.com/faultshop/faultshop/resilience/bulkhead"
	"github.com/faultshop/faultshop/resilience/clock"
	"github.com/faultshop/faultshop/resilience/ratelimit"
	"github.com/faultshop/faultshop/resilience/retry"
)

// The errors that the guards add. Test for them with errors.Is.
var (
	// ErrOpen means that the breaker refused the call.
	ErrOpen = breaker.ErrOpen
	// ErrLimited means that the rate limit or the bulkhead refused it. The
	// bulkhead's refusal also matches bulkhead.ErrFull.
	ErrLimited = errors.New("limited")
	// ErrTimeout means that Guard.Timeout or RetryTimeout ran out. The call's own error is wrapped too.
	ErrTimeout = errors.New("timed out")

	errRate = fmt.Errorf("%w: over the rate", ErrLimited)
	errFull = fmt.Errorf("%w: %w", ErrLimited, bulkhead.ErrFull)
)

// Rejected reports whether err means that a guard refused to make the call.
func Rejected(err error) bool { return errors.Is(err, ErrOpen) || errors.Is(err, ErrLimited) }

// Guard is the guards of one dependency. Each is off when zero.
//
// The state is behind the pointers. To change a rule, copy the Guard, replace
// that field and use the copy; the other guards carry on as they were. A Guard
// is safe for concurrent use as long as nobody writes to it.
type Guard struct {
	Retry    retry.Policy
	Budget   *retry.Budget
	Breaker  *breaker.Breaker
	Limiter  *ratelimit.Limiter
	Bulkhead *bulkhead.Bulkhead
	// BulkheadWait is how long a call may wait for a slot, if the bulkhead has a queue.
	BulkheadWait time.Duration
	// Timeout bounds each attempt, by ending its context.
	Timeout time.Duration
	// RetryTimeout bounds all the attempts of a retry together, with the waits between them.
	RetryTimeout time.Duration

	// IsFailure says whether an error is the dependency's fault. One that is
	// not, such as "no such product", is a success to the breaker and is never
	// retried. If nil, every error is a failure.
	IsFailure func(error) bool
	// Retryable says whether a failure is safe to try again. If nil, all are.
	Retryable func(error) bool

	// MoreBreakers stand behind Breaker, and each judges the call for itself.
	MoreBreakers []*breaker.Breaker
	// Judge says what the error of a call that was made is to the breakers, even a timeout. If nil, IsFailure does.
	Judge func(error) breaker.Outcome
	// JudgeRefusal says what a guard's refusal is to the breakers before it. If nil, it is breaker.Refused.
	JudgeRefusal func(error) breaker.Outcome
	// RetryRefusal says whether to retry a guard's refusal. If nil, Retry.RetryRejections does.
	RetryRefusal func(error) bool
}

// Call is one attempt, numbered from 1. It must return when ctx ends, and be
// done with ctx when it returns: read a response's body inside it.
type Call[T any] func(ctx context.Context, attempt int) (T, error)

// Do makes a call through g. draw jitters the waits between retries and may be
// nil. If call panics, every permit is given back and the panic goes on.
func Do[T any](ctx context.Context, g *Guard, draw retry.Draw, call Call[T]) (T, error) {
	switch {
	case g.Retry.Attempts <= 1:
		return try(ctx, g, 1, call)
	case g.Retry.InsideBreaker:
		return retryInsideBreaker(ctx, g, draw, call)
	case g.RetryTimeout > 0:
		return retryInsideTimeout(ctx, g, draw, call)
	default:
		return retry.Do(ctx, g.Retry, g.Budget, draw, g.retryable, func(ctx context.Context, attempt int) (T, error) {
			return try(ctx, g, attempt, call)
		})
	}
}

// retryInsideBreaker has the breakers judge all the attempts as one call.
func retryInsideBreaker[T any](ctx context.Context, g *Guard, draw retry.Draw, call Call[T]) (T, error) {
	outer := Guard{Breaker: g.Breaker, MoreBreakers: g.MoreBreakers, IsFailure: g.IsFailure, Judge: g.Judge, JudgeRefusal: g.JudgeRefusal}
	inner := *g
	inner.Breaker, inner.Retry.InsideBreaker = nil, false
	outer.Timeout, inner.RetryTimeout = g.RetryTimeout, 0
	return try(ctx, &outer, 1, func(ctx context.Context, _ int) (T, error) {
		return Do(ctx, &inner, draw, call)
	})
}

func retryInsideTimeout[T any](ctx context.Context, g *Guard, draw retry.Draw, call Call[T]) (T, error) {
	inner := *g
	inner.RetryTimeout = 0
	return within(ctx, g.RetryTimeout, 1, func(ctx context.Context, _ int) (T, error) {
		return Do(ctx, &inner, draw, call)
	})
}

// try makes one attempt.
func try[T any](ctx context.Context, g *Guard, attempt int, call Call[T]) (value T, err error) {
	if err := ctx.Err(); err != nil {
		return value, err
	}
	if g.likeSentinel() {
		return tryLikeSentinel(ctx, g, attempt, call)
	}
	now := clock.Now(ctx)

	var permit breaker.Permit
	outcome := breaker.Failure // stands if the call panics
	if g.Breaker != nil {
		var allowed bool
		if permit, allowed = g.Breaker.Allow(now); !allowed {
			return value, ErrOpen
		}
		// Since reads one clock where Now reads two.
		defer func() { permit.Settle(outcome, now.Add(clock.Since(ctx, now))) }()
	}

	if _, err = g.enter(ctx, now, &permit); err == nil {
		if g.Bulkhead != nil {
			defer g.Bulkhead.Release()
		}
		value, err = within(ctx, g.Timeout, attempt, call)
	}
	if g.Breaker != nil {
		outcome = g.judge(ctx, err)
	}
	return value, err
}

// enter passes the rate limit and the bulkhead. It is charged to both or to
// neither, and returns the instant that the limit's permit is for.
func (g *Guard) enter(ctx context.Context, now time.Time, permit *breaker.Permit) (charged time.Time, err error) {
	if g.Limiter != nil {
		decision := g.Limiter.Take(now)
		if decision.Wait > 0 {
			err = decision.Sleep(ctx)
			now = now.Add(decision.Wait)
			permit.Begin(now)
		}
		if !decision.Allowed {
			return now, errRate
		}
	}
	if err == nil && g.Bulkhead != nil && !g.Bulkhead.TryAcquire() {
		err = g.awaitSlot(ctx, permit)
	}
	if err != nil && g.Limiter != nil {
		g.Limiter.Refund(now)
	}
	return now, err
}

// awaitSlot queues at a bulkhead that is full.
func (g *Guard) awaitSlot(ctx context.Context, permit *breaker.Permit) error {
	if g.BulkheadWait <= 0 {
		return errFull
	}
	patience, cancel := clock.WithTimeout(ctx, g.BulkheadWait)
	defer cancel()
	err := g.Bulkhead.Acquire(patience)
	permit.Begin(clock.Now(ctx))
	if err != nil {
		return cmp.Or(ctx.Err(), errFull)
	}
	return nil
}

// within runs call under a timeout, and tells that from the caller's own deadline.
func within[T any](ctx context.Context, timeout time.Duration, attempt int, call Call[T]) (T, error) {
	if timeout <= 0 {
		return call(ctx, attempt)
	}
	// Two timers due together would fire in either order; the caller's wins.
	if deadline, ok := ctx.Deadline(); ok && clock.Until(ctx, deadline) <= timeout {
		return call(ctx, attempt)
	}
	timed := clock.NewTimeout(ctx, timeout)
	defer timed.Stop()
	value, err := call(timed.Context, attempt)
	if err != nil && timed.Context.Err() != nil && ctx.Err() == nil {
		err = &timeoutError{timeout, err}
	}
	return value, err
}

// A timeoutError is ErrTimeout and the call's own error. It is worded only when
// it is read, since an outage makes a great many.
type timeoutError struct {
	after time.Duration
	cause error
}

func (e *timeoutError) Error() string {
	return fmt.Sprintf("%v after %v: %v", ErrTimeout, e.after, e.cause)
}
func (e *timeoutError) Is(target error) bool { return target == ErrTimeout }
func (e *timeoutError) Unwrap() error        { return e.cause }

// judge says what an attempt's error tells the breaker about the dependency.
func (g *Guard) judge(ctx context.Context, err error) breaker.Outcome {
	switch {
	case err == nil:
		return breaker.Success
	case errors.Is(err, ErrTimeout):
		return g.judgeFailure(err)
	case ctx.Err() != nil:
		return breaker.Ignored
	case !Rejected(err):
		return g.judgeFailure(err)
	case g.JudgeRefusal != nil:
		return g.JudgeRefusal(err)
	}
	return breaker.Refused
}

func (g *Guard) judgeFailure(err error) breaker.Outcome {
	switch {
	case g.Judge != nil:
		return g.Judge(err)
	case g.isFailure(err):
		return breaker.Failure
	}
	return breaker.Success
}

func (g *Guard) retryable(err error) bool {
	switch {
	case !Rejected(err):
		return g.isFailure(err) && (g.Retryable == nil || g.Retryable(err))
	case g.RetryRefusal != nil:
		return g.RetryRefusal(err)
	}
	return g.Retry.RetryRejections
}

func (g *Guard) isFailure(err error) bool {
	return g.IsFailure == nil || errors.Is(err, ErrTimeout) || g.IsFailure(err)
}
