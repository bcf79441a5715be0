package saved

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
)

// A codec stands between a history's numbers and a file.
type codec struct {
	exchange func(int64) (int64, error)
	err      error
}

func (c *codec) pass(n int64) int64 {
	if c.err == nil {
		n, c.err = c.exchange(n)
	}
	return n
}

// rows gives exchange each number of the long lists in turn, and keeps what it
// returns: the same number when writing, and the file's when reading. So the
// order, which is the format, is written only here.
func rows(h *history.History, exchange func(int64) (int64, error)) error {
	c := &codec{exchange: exchange}
	var last time.Duration
	for i := 0; i < len(h.Requests) && c.err == nil; i++ {
		r := &h.Requests[i]
		c.instant(&r.Planned, &last)
		number(c, &r.Latency)
		number(c, &r.LagMicros)
		number(c, &r.User)
		number(c, &r.Address)
		number(c, &r.Load)
		c.flag(&r.VIP)
		number(c, &r.Attempts)
		number(c, &r.Status)
		number(c, &r.Outcome)
		number(c, &r.RejectedBy)
		for part := range r.Tags {
			number(c, &r.Tags[part])
		}
		c.flag(&r.Null)
		c.flag(&r.Untagged)
	}
	last = 0
	for i := 0; i < len(h.Visits) && c.err == nil; i++ {
		v := &h.Visits[i]
		c.instant(&v.At, &last)
		number(c, &v.Took)
		number(c, &v.Request)
		number(c, &v.Status)
		number(c, &v.Node)
	}
	last = 0
	for i := 0; i < len(h.LocalShare) && c.err == nil; i++ {
		c.instant(&h.LocalShare[i], &last)
	}
	return c.err
}

// number stores only what differs, so that writing a history does not write to it.
func number[T ~int64 | ~int32 | ~uint32 | ~uint16 | ~uint8](c *codec, field *T) {
	if n := T(c.pass(int64(*field))); n != *field {
		*field = n
	}
}

// instant is a time as its distance from the last, which is a smaller number.
func (c *codec) instant(field, last *time.Duration) {
	if *last += time.Duration(c.pass(int64(*field - *last))); *last != *field {
		*field = *last
	}
}

func (c *codec) flag(field *bool) {
	var n int64
	if *field {
		n = 1
	}
	if c.pass(n) != n {
		*field = true
	}
}

// validate checks all that the readers of a history take for granted.
func validate(h *history.History) error {
	badRequest := func(r history.Request) bool {
		return int(r.Load) >= len(h.Scenario.Load) || int(r.Outcome) >= len(history.Outcomes) ||
			int(r.RejectedBy) > len(protocol.Layers) || int(slices.Max(r.Tags[:])) >= len(history.Reasons)
	}
	badVisit := func(v history.Visit) bool {
		return int(v.Node) >= len(h.Nodes) || v.Request < history.Outside || int(v.Request) >= len(h.Requests)
	}
	badAction := func(a history.Action) bool { return a.Step < 0 || a.Step >= len(h.Scenario.Timeline) }
	switch {
	case len(h.Nodes) == 0, len(h.Nodes) > math.MaxUint8,
		slices.ContainsFunc(h.Requests, badRequest), slices.ContainsFunc(h.Visits, badVisit), slices.ContainsFunc(h.Actions, badAction):
		return errors.New("a row refers to something that is not there")
	case !slices.IsSortedFunc(h.Requests, func(a, b history.Request) int { return cmp.Compare(a.Planned, b.Planned) }),
		!slices.IsSortedFunc(h.Visits, func(a, b history.Visit) int { return cmp.Compare(a.At, b.At) }),
		!slices.IsSortedFunc(h.Events, func(a, b history.Event) int { return cmp.Compare(a.At, b.At) }):
		return errors.New("its rows are not in order of time")
	}
	return nil
}
