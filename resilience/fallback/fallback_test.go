package fallback_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/faultshop/faultshop/resilience/fallback"
	"github.com/faultshop/faultshop/resilience/guard"
)

func path(name string) func(fallback.Reason) string {
	return func(r fallback.Reason) string { return name + " " + string(r) }
}

func TestEachErrorTakesItsPath(t *testing.T) {
	plan := fallback.Plan[string]{OnBlocked: path("blocked"), OnError: path("failed"), LastResort: "last"}
	for _, tc := range []struct {
		err    error
		value  string
		reason fallback.Reason
	}{
		{nil, "live", ""},
		{guard.ErrOpen, "blocked breaker_open", fallback.BreakerOpen},
		{fmt.Errorf("price: %w", guard.ErrLimited), "blocked limited", fallback.Limited},
		{guard.ErrTimeout, "failed timeout", fallback.Timeout},
		{context.DeadlineExceeded, "failed timeout", fallback.Timeout},
		{errors.New("status 500"), "failed error", fallback.Error},
	} {
		got := fallback.Do(plan, func() (string, error) { return "live", tc.err })
		if got.Value != tc.value || got.Reason != tc.reason || !errors.Is(got.Cause, tc.err) {
			t.Errorf("%v: got %+v, want %q", tc.err, got, tc.value)
		}
	}
}

func TestAMissingPathDoesNotBorrowTheOther(t *testing.T) {
	plan := fallback.Plan[string]{OnError: path("failed"), LastResort: "last"}
	got := fallback.Do(plan, func() (string, error) { return "", guard.ErrOpen })
	if got.Value != "last" || got.Reason != fallback.BreakerOpen {
		t.Errorf("got %+v", got)
	}
}

func TestPanicsAreSurvived(t *testing.T) {
	plan := fallback.Plan[string]{
		OnBlocked: func(fallback.Reason) string { panic("empty cache") }, OnError: path("failed"), LastResort: "last",
	}
	got := fallback.Do(plan, func() (string, error) { panic("bad reply") })
	if got.Value != "failed error" || !errors.Is(got.Cause, fallback.ErrPanic) {
		t.Errorf("a panic in the call: got %+v", got)
	}
	got = fallback.Do(plan, func() (string, error) { return "", guard.ErrOpen })
	if got.Value != "last" || got.Reason != fallback.BreakerOpen ||
		!errors.Is(got.Cause, guard.ErrOpen) || !strings.Contains(got.Cause.Error(), "empty cache") {
		t.Errorf("a panic in the fallback: got %+v", got)
	}
}
