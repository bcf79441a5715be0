package explain

import (
	"slices"

	"github.com/faultshop/faultshop/internal/history"
)

// batches is how many parts the requests are indexed in. One is held at a time, so an index is a small part of its list.
const batches = 32

// A requestIndex finds the rows of each request in a list that is in order of time. Ask for requests in order.
type requestIndex struct {
	request func(row int) int32
	// size is the number of requests in a batch, and spans has the part of the list in which each batch has rows.
	size  int
	spans [batches]struct{ from, to int }

	// rows has those of the current batch, request by request, and starts where each request's begin.
	batch        int
	starts, rows []int32
}

func newRequestIndex(rows, requests int, request func(row int) int32) *requestIndex {
	x := &requestIndex{request: request, size: requests/batches + 1, batch: -1}
	x.starts = make([]int32, x.size+2)
	for i := range rows {
		id := request(i)
		if id == history.Outside {
			continue
		}
		span := &x.spans[int(id)/x.size]
		if span.to == 0 {
			span.from = i
		}
		span.to = i + 1
	}
	return x
}

// of returns the positions of a request's rows, in order. They are good until the next call.
func (x *requestIndex) of(id int) []int32 {
	if batch := id / x.size; batch != x.batch {
		x.load(batch)
	}
	n := id - x.batch*x.size
	return x.rows[x.starts[n]:x.starts[n+1]]
}

// load sorts a batch's rows by counting them.
func (x *requestIndex) load(batch int) {
	x.batch = batch
	clear(x.starts)
	x.eachRow(func(_, n int) { x.starts[n+2]++ })
	for n := 2; n < len(x.starts); n++ {
		x.starts[n] += x.starts[n-1]
	}
	total := int(x.starts[len(x.starts)-1])
	x.rows = slices.Grow(x.rows[:0], total)[:total]
	x.eachRow(func(row, n int) {
		x.rows[x.starts[n+1]] = int32(row)
		x.starts[n+1]++
	})
}

// eachRow calls f with each row of the current batch, and the number of its request within the batch.
func (x *requestIndex) eachRow(f func(row, n int)) {
	span, first := x.spans[x.batch], x.batch*x.size
	for row := span.from; row < span.to; row++ {
		if n := int(x.request(row)) - first; 0 <= n && n < x.size {
			f(row, n)
		}
	}
}
