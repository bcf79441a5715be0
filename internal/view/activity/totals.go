package activity

import (
	"math"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
)

// A Total is what a service did for the load, over a whole run.
type Total struct {
	Name          string
	Calls, Failed int
	// P50 and P99 are of all the calls, to within 2%.
	P50, P99 time.Duration
	// ByCallers is set for a program that records nothing itself. The figures are then what its callers, or the clients, saw.
	ByCallers bool
}

// FailedShare returns Failed as a share of Calls, from 0 to 1.
func (t Total) FailedShare() float64 { return float64(t.Failed) / float64(max(t.Calls, 1)) }

// Totals sums up each of Roles.
func Totals(h *history.History) []Total {
	roles := Roles(h.Nodes)
	totals, times, byName := make([]Total, len(roles)), make([]histogram, len(roles)), map[string]int{}
	for i, role := range roles {
		totals[i], byName[role] = Total{Name: role, ByCallers: h.Hidden(role)}, i
	}
	add := func(i int, took time.Duration, ok bool) {
		totals[i].Calls++
		times[i].add(took)
		if !ok {
			totals[i].Failed++
		}
	}
	roleOf := roleIndexes(h.Nodes, roles)
	for _, v := range h.Visits.All() {
		if i := roleOf[v.Node]; i >= 0 && v.Request != history.Outside && !totals[i].ByCallers {
			add(i, v.Took, v.OK())
		}
	}
	for _, c := range h.Calls {
		if i, known := byName[h.Paths[c.Path].Service]; known && totals[i].ByCallers && !c.Result.Refused() {
			add(i, c.Took, c.Result == protocol.Answered)
		}
	}
	entries := h.Scenario.Entries()
	for i := 0; i < len(h.Requests) && !h.Scenario.HasFront(); i++ {
		r := &h.Requests[i]
		if entry := byName[entries[r.Load].Service]; totals[entry].ByCallers {
			add(entry, r.Latency, r.Outcome.Served())
		}
	}
	for i, t := range totals {
		totals[i].P50, totals[i].P99 = times[i].percentile(50, t.Calls), times[i].percentile(99, t.Calls)
	}
	return totals
}

// A histogram counts times by the leading bits of their float32 form, which makes 32 buckets for each doubling.
type histogram [64 << 5]int32

const (
	droppedBits = 23 - 5
	// firstBucket is that of 1ns.
	firstBucket = 127 << 5
)

func (h *histogram) add(d time.Duration) {
	h[math.Float32bits(float32(max(d, 1)))>>droppedBits-firstBucket]++
}

// percentile returns the middle of the bucket that holds it, among n times.
func (h *histogram) percentile(p, n int) time.Duration {
	seen := 0
	for i, count := range h {
		seen += int(count)
		if seen*100 >= p*n {
			middle := math.Float32frombits(uint32(i+firstBucket)<<droppedBits | 1<<(droppedBits-1))
			return time.Duration(middle).Truncate(time.Microsecond)
		}
	}
	return 0
}
