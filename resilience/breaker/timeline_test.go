package breaker_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/faultshop/faultshop/resilience/breaker"
)

const (
	ms = time.Millisecond

	closed, open, halfOpen = breaker.Closed, breaker.Open, breaker.HalfOpen
)

// at returns the instant that many milliseconds after a midnight.
func at(millis int) time.Time {
	return time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(millis) * ms)
}

// A row is some calls that start at one instant, and the state they leave.
// The calls are words:
//
//	ok, err, ignored, refused   a call that ends that way at once
//	ok/60                       one that takes 60 ms
//	err*3                       three in a row
//	blocked                     a call that the breaker must not allow
//	A                           call A begins
//	A:ok                        and ends
type row struct {
	at    int
	calls string
	want  breaker.State
}

var outcomes = map[string]breaker.Outcome{
	"ok": breaker.Success, "err": breaker.Failure, "ignored": breaker.Ignored, "refused": breaker.Refused,
}

func play(t *testing.T, b *breaker.Breaker, rows ...row) {
	t.Helper()
	number := func(s, sep string, otherwise int) (string, int) {
		s, digits, _ := strings.Cut(s, sep)
		if n, err := strconv.Atoi(digits); err == nil {
			return s, n
		}
		return s, otherwise
	}
	begun := map[string]*breaker.Permit{}
	for _, r := range rows {
		for word := range strings.FieldsSeq(r.calls) {
			if name, outcome, ends := strings.Cut(word, ":"); ends {
				begun[name].Settle(outcomes[outcome], at(r.at))
				continue
			}
			word, times := number(word, "*", 1)
			word, took := number(word, "/", 0)
			for range times {
				permit, allowed := b.Allow(at(r.at))
				if allowed == (word == "blocked") {
					t.Fatalf("at %d ms, %q: allowed is %t", r.at, word, allowed)
				}
				if outcome, ok := outcomes[word]; ok {
					permit.Settle(outcome, at(r.at+took))
				}
				begun[word] = &permit
			}
		}
		if got := b.State(); got != r.want {
			t.Fatalf("at %d ms, after %q: %s, want %s", r.at, r.calls, got, r.want)
		}
	}
}

// every repeats a row at even steps, up to and including an instant.
func every(step, until int, r row) (rows []row) {
	for ; r.at <= until; r.at += step {
		rows = append(rows, r)
	}
	return rows
}

type timeline struct {
	name string
	set  func(*breaker.Config)
	rows []row
}

func playAll(t *testing.T, base breaker.Config, timelines []timeline) {
	for _, tl := range timelines {
		t.Run(tl.name, func(t *testing.T) {
			c := base
			tl.set(&c)
			play(t, breaker.New(c, nil), tl.rows...)
		})
	}
}
