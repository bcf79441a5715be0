package saved

import (
	"bufio"
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
)

// Version 1 knew only the shop, and numbered its parts in these orders.
var (
	layers1  = []string{"", "nginx", "gateway", "product"}
	parts1   = []string{"inventory", "price", "recommend"}
	reasons1 = []string{"", "breaker_open", "limited", "timeout", "error", "other"}
	// It kept no traces, but each service had one caller.
	paths1 = []history.Path{
		history.NoPath: {},
		{Service: "gateway", Attempt: 1},
		{Parent: 1, Service: "product", Attempt: 1},
		{Parent: 1, Service: "auth", Attempt: 1},
		{Parent: 2, Service: "inventory", Attempt: 1},
		{Parent: 2, Service: "price", Site: 1, Attempt: 1},
		{Parent: 2, Service: "recommend", Site: 2, Attempt: 1},
	}
)

// readVersion1 is readRows for a file of version 1.
func readVersion1(in *bufio.Reader, h *history.History, count rowCounts) error {
	var unknown error
	word := func(words []string, n int64) string {
		if n < 0 || int(n) >= len(words) {
			unknown = errors.New("a row refers to something that is not there")
			return ""
		}
		return words[n]
	}
	var marks history.Marks
	err := cmp.Or(
		readList(in, &h.Requests, count.Requests, 15, func(r *history.Request, at time.Duration, n []int64) {
			fillRequest(r, at, n)
			tags := ""
			for i, part := range parts1 {
				if reason := word(reasons1, n[10+i]); reason != "" {
					tags = protocol.AddTags(tags, part+"="+reason)
				}
			}
			r.Mark, r.Untagged = marks.Add(word(layers1, n[9]), tags, n[13] != 0), n[14] != 0
		}),
		eachRow(in, count.Visits, 4, h.Visits.MakeRoom, func(at time.Duration, n []int64) {
			v := visitOf(at, n)
			if v.Request != history.Outside && int(v.Node) < len(h.Nodes) {
				v.Path = uint32(max(slices.IndexFunc(paths1, func(p history.Path) bool { return p.Service == h.Nodes[v.Node].Role }), 0))
			}
			h.Visits.Add(&v)
		}),
		readList(in, &h.LocalShare, count.LocalShare, 0, fillTime),
	)
	h.Marks.List, h.Paths, h.Untraced = marks.List, slices.Clone(paths1), true
	return cmp.Or(err, unknown)
}
