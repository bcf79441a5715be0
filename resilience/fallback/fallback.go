// Package fallback gives an answer when a dependency did not, and says why.
//
// A fallback runs when things are already going wrong, so it should be local:
// a cached value, a stock answer, an honest "unavailable". It is given no
// context, since it has no business waiting for anything.
package fallback

import (
	"context"
	"errors"
	"fmt"

	"github.com/faultshop/faultshop/resilience/guard"
)

// Reason is why a fallback was used. It is empty when none was.
type Reason string

// The reasons. The first two take the blocked path, the others the error path.
const (
	BreakerOpen Reason = "breaker_open"
	Limited     Reason = "limited"
	Timeout     Reason = "timeout"
	Error       Reason = "error"
)

// ReasonFor classifies an error from [guard.Do].
func ReasonFor(err error) Reason {
	switch {
	case err == nil:
		return ""
	case errors.Is(err, guard.ErrOpen):
		return BreakerOpen
	case errors.Is(err, guard.ErrLimited):
		return Limited
	case errors.Is(err, guard.ErrTimeout), errors.Is(err, context.DeadlineExceeded):
		return Timeout
	default:
		return Error
	}
}

// Blocked reports whether a guard refused the call, as opposed to the call going wrong.
func (r Reason) Blocked() bool { return r == BreakerOpen || r == Limited }

// ErrPanic is wrapped in Result.Cause when the call or its fallback panicked.
var ErrPanic = errors.New("panic")

// Plan is what to answer in place of a call.
type Plan[T any] struct {
	// OnBlocked answers when a guard refused the call, and OnError when it
	// failed, timed out or panicked.
	OnBlocked, OnError func(Reason) T
	// LastResort is the answer when the path that applies is nil, or panics.
	LastResort T
}

// Result is an answer and where it came from.
type Result[T any] struct {
	Value T
	// Reason is empty if Value came from the call. Otherwise pass it on, so
	// that nobody takes a stand-in for the real thing.
	Reason Reason
	// Cause is what went wrong, for the log.
	Cause error
}

// Do returns call's value, or else the plan's. It never panics.
func Do[T any](plan Plan[T], call func() (T, error)) Result[T] {
	value, err := survive(call)
	if err == nil {
		return Result[T]{Value: value}
	}
	result := Result[T]{Value: plan.LastResort, Reason: ReasonFor(err), Cause: err}
	path := plan.OnError
	if result.Reason.Blocked() {
		path = plan.OnBlocked
	}
	if path == nil {
		return result
	}
	value, err = survive(func() (T, error) { return path(result.Reason), nil })
	if err != nil {
		result.Cause = fmt.Errorf("%w; then its fallback: %w", result.Cause, err)
		return result
	}
	result.Value = value
	return result
}

// survive turns a panic into an error.
func survive[T any](f func() (T, error)) (value T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%w: %v", ErrPanic, p)
		}
	}()
	return f()
}
