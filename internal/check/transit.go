package check

import (
	"slices"
	"strings"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario"
)

// MaxTransit is how long after its planned start a request may reach a gateway,
// 99% of the time, when nothing in the scenario holds it up.
const MaxTransit = 2 * MaxLoadLag

// heldUpOnTheWay reports whether the load reached the shop out of shape. nginx
// and Toxiproxy report no stalls, but a burst that they spread out for want of
// CPU is no longer the burst that the scenario describes.
func heldUpOnTheWay(h *history.History) bool {
	for _, r := range h.RuleVersions() {
		if r.Nginx.LimitReq != nil && r.Nginx.LimitReq.Delay {
			return false
		}
	}
	if slices.ContainsFunc(h.Scenario.Timeline, blocksTheWay) {
		return false
	}
	arrived, late := 0, 0
	for id, first := range arrivalsAt(h, protocol.Gateway) {
		if r := h.Requests[id]; first >= 0 && r.Attempts == 1 {
			if arrived++; h.Visits[first].At-r.Planned > MaxTransit {
				late++
			}
		}
	}
	return late*100 > arrived
}

func blocksTheWay(step scenario.Step) bool {
	_, callee, _ := strings.Cut(step.Link, "->")
	return strings.Contains(callee, protocol.Gateway) || strings.HasPrefix(step.Pause, protocol.Gateway)
}
