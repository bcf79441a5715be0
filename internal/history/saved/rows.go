package saved

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
)

// writeRows writes the long lists. A row begins with its time, as the
// distance from the row before, which is a smaller number. Errors come with Flush.
func writeRows(out *bufio.Writer, h *history.History) {
	var last time.Duration
	write := func(at time.Duration, numbers ...int64) {
		row := binary.AppendVarint(out.AvailableBuffer(), int64(at-last))
		for _, n := range numbers {
			row = binary.AppendVarint(row, n)
		}
		_, _ = out.Write(row)
		last = at
	}
	for _, r := range h.Requests {
		write(r.Planned, int64(r.Latency), int64(r.Lag), int64(r.User), int64(r.Address), int64(r.Load), bit(r.VIP), int64(r.Attempts),
			int64(r.Status), int64(r.Outcome), int64(r.Mark), bit(r.Untagged))
	}
	last = 0
	for _, v := range h.Visits.All() {
		write(v.At, int64(v.Took), int64(v.Request), int64(v.Status), int64(v.Node), int64(v.Path), int64(v.Queued))
	}
	last = 0
	for _, c := range h.Calls {
		write(c.At, int64(c.Took), int64(c.Request), int64(c.Path), int64(c.Waited), int64(c.Node), int64(c.Result), bit(c.Last))
	}
	last = 0
	for _, r := range h.Refusals {
		write(r.At, int64(r.Request), int64(r.Path), int64(r.Node), int64(r.Guard))
	}
	last = 0
	for _, at := range h.LocalShare {
		write(at)
	}
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// readRows reads the long lists.
func readRows(in *bufio.Reader, h *history.History, count rowCounts) error {
	return cmp.Or(
		readList(in, &h.Requests, count.Requests, 11, func(r *history.Request, at time.Duration, n []int64) {
			fillRequest(r, at, n)
			r.Mark, r.Untagged = uint32(n[9]), n[10] != 0
		}),
		eachRow(in, count.Visits, 6, h.Visits.MakeRoom, func(at time.Duration, n []int64) {
			v := visitOf(at, n)
			v.Path, v.Queued = uint32(n[4]), history.Micros(n[5])
			h.Visits.Add(&v)
		}),
		readList(in, &h.Calls, count.Calls, 7, func(c *history.Call, at time.Duration, n []int64) {
			c.At, c.Took, c.Request, c.Path = at, time.Duration(n[0]), int32(n[1]), uint32(n[2])
			c.Waited, c.Node, c.Result, c.Last = history.Micros(n[3]), uint16(n[4]), protocol.Result(n[5]), n[6] != 0
		}),
		readList(in, &h.Refusals, count.Refusals, 4, func(r *history.Refusal, at time.Duration, n []int64) {
			r.At, r.Request, r.Path, r.Node, r.Guard = at, int32(n[0]), uint32(n[1]), uint16(n[2]), protocol.Result(n[3])
		}),
		readList(in, &h.LocalShare, count.LocalShare, 0, fillTime),
	)
}

// These fill the columns that every version begins a row with.

func fillRequest(r *history.Request, at time.Duration, n []int64) {
	r.Planned, r.Latency, r.Lag = at, time.Duration(n[0]), history.Micros(n[1])
	r.User, r.Address, r.Load, r.VIP, r.Attempts = uint32(n[2]), uint32(n[3]), uint16(n[4]), n[5] != 0, uint8(n[6])
	r.Status, r.Outcome = uint16(n[7]), history.Outcome(n[8])
}

func visitOf(at time.Duration, n []int64) history.Visit {
	return history.Visit{At: at, Took: time.Duration(n[0]), Request: int32(n[1]), Status: uint16(n[2]), Node: uint16(n[3])}
}

func fillTime(t *time.Duration, at time.Duration, _ []int64) { *t = at }

// readList is eachRow for a slice.
func readList[T any](in *bufio.Reader, list *[]T, count, numbers int, fill func(item *T, at time.Duration, numbers []int64)) error {
	*list = []T{}
	makeRoom := func(n int) { *list = append(make([]T, 0, n), *list...) }
	return eachRow(in, count, numbers, makeRoom, func(at time.Duration, numbers []int64) {
		i := len(*list)
		*list = (*list)[:i+1]
		fill(&(*list)[i], at, numbers)
	})
}

// eachRow reads count rows, each of which is a time and so many more numbers.
func eachRow(in *bufio.Reader, count, numbers int, makeRoom func(rows int), add func(at time.Duration, numbers []int64)) error {
	row, at, room := make([]int64, 1+numbers), time.Duration(0), 0
	for i := range count {
		if i == room {
			// A damaged file can claim any count, so room is made as rows come. Long strides leave little to copy.
			room = min(count, max(1<<16, 32*i))
			makeRoom(room)
		}
		// Near the end of the file, there is less than the longest row to look at.
		ahead, err := in.Peek(len(row) * binary.MaxVarintLen64)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		used := 0
		for j := range row {
			n, size := binary.Varint(ahead[used:])
			if size <= 0 {
				return errors.New("a row is cut short")
			}
			row[j], used = n, used+size
		}
		_, _ = in.Discard(used) // it cannot fail for bytes that Peek has shown
		at += time.Duration(row[0])
		add(at, row[1:])
	}
	return nil
}
