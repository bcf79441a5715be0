package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario"
)

// MaxTransit is how long after its planned start a request may reach a gateway,
// 99% of the time, when nothing in the scenario holds it up.
const MaxTransit = 2 * MaxLoadLag

// heldUpOnTheWay reports whether a window's load reached the shop out of shape.
// nginx and Toxiproxy report no stalls, but a burst that they spread out for
// want of CPU is no longer the burst that the scenario describes.
func heldUpOnTheWay(h *history.History, w scenario.Window) bool {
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
		if r := h.Requests[id]; first >= 0 && r.Attempts == 1 && w.Contains(r.Planned) {
			if arrived++; h.Visits[first].At-r.Planned > MaxTransit {
				late++
			}
		}
	}
	return late*100 > arrived
}

// busy returns the doubt about a window whose load was held up.
func busy(w scenario.Window) string {
	return fmt.Sprintf("the machine is too busy: during %s, over 1 request in 100 took more than %s to reach a gateway", w, MaxTransit)
}

func blocksTheWay(step scenario.Step) bool {
	_, callee, _ := strings.Cut(step.Link, "->")
	return strings.Contains(callee, protocol.Gateway) || strings.HasPrefix(step.Pause, protocol.Gateway)
}
