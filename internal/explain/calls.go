package explain

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/faultshop/faultshop/internal/event"
	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/rules"
)

// A call is one result that a breaker was given.
type call struct {
	end, took time.Duration
	failed    bool
	// left is a call whose customer left before it ended. A breaker learns nothing from it.
	left bool
}

// calls returns what a breaker saw under one rule, or false if the history cannot tell.
//
// A history has each call as the dependency saw it. That is also what the
// breaker saw, unless the fault was on the way between them. Then the page is
// the witness, as it waits for its slowest part, but only if no other part was
// in trouble and it made just one call.
func (w watch) calls(r reign[rules.Dependency]) ([]call, bool) {
	rule := r.rule
	if judgesGuards(rule) {
		return nil, false
	}
	oneResult := rule.Retry == nil || rule.Retry.InsideBreaker
	if !w.cutOff() && (rule.Retry == nil || !oneResult) {
		return w.atDependency(r), true
	}
	others := slices.ContainsFunc(protocol.Dependencies[:], func(d string) bool { return d != w.dependency && w.faulted(d) })
	if others || !oneResult || rule.Fallback != rules.FallbackOn && rule.Fallback != rules.FallbackOff {
		return nil, false
	}
	return w.atProduct(r)
}

// judgesGuards reports whether a breaker counts refusals and waits that never reach the dependency.
func judgesGuards(rule rules.Dependency) bool {
	return (rule.Limit != nil || rule.Concurrency > 0) && rule.Breaker.Config(time.Time{}).Quirks.JudgesInnerGuards
}

// untroubled reports whether every call was plainly good. Most are, and need no replay.
func (w watch) untroubled(r reign[rules.Dependency]) bool {
	if w.faulted(w.dependency) || judgesGuards(r.rule) || r.rule.Retry != nil && r.rule.Retry.InsideBreaker {
		return false
	}
	for v := range w.h.VisitsIn(w.dependency, r.Window) {
		exceeds := func(limit time.Duration) bool { return limit > 0 && v.Took > limit }
		if v.Status != http.StatusOK || exceeds(r.rule.Breaker.SlowCall) || exceeds(r.rule.Timeout) {
			return false
		}
	}
	return true
}

func (w watch) atDependency(r reign[rules.Dependency]) (calls []call) {
	mine := make([]bool, len(w.h.Requests))
	for page := range w.h.VisitsTo(w.node) {
		if page.Request != history.Outside {
			mine[page.Request] = true
		}
	}
	calls = make([]call, 0, w.h.Arrivals(w.node, r.Window, ""))
	for v := range w.h.VisitsIn(w.dependency, r.Window) {
		if v.Request == history.Outside || !mine[v.Request] {
			continue
		}
		// The caller's clock starts a little before the call arrives.
		switch timeout := r.rule.Timeout; {
		case timeout > 0 && (v.Took > timeout || v.Status == event.Abandoned && v.Took > timeout*9/10):
			calls = append(calls, call{end: v.At + timeout, took: timeout, failed: true})
		default:
			calls = append(calls, call{v.End(), v.Took, v.Status >= http.StatusInternalServerError, v.Status == event.Abandoned})
		}
	}
	return calls
}

func (w watch) atProduct(r reign[rules.Dependency]) (calls []call, sure bool) {
	for page := range w.h.VisitsIn(w.node, r.Window) {
		if page.Request == history.Outside {
			continue
		}
		request := w.h.Requests[page.Request]
		tag := history.Reasons[request.Tags[w.part]]
		switch {
		case w.h.IsOrder(request) && w.dependency != protocol.Inventory:
		case page.Status == http.StatusTooManyRequests, request.RejectedBy != 0, tag == "limited":
		case page.Status == event.Abandoned:
			calls = append(calls, call{end: page.End(), left: true})
		case page.Status == http.StatusOK && !request.Outcome.Served():
			return nil, false // the page's tags were lost on the way to the customer
		default:
			took := page.Took
			if tag == "timeout" && r.rule.Retry == nil {
				took = min(took, r.rule.Timeout)
			}
			calls = append(calls, call{end: page.At + took, took: took, failed: tag != "" || page.Status != http.StatusOK})
		}
	}
	return calls, true
}

// faulted reports whether any step was aimed at a service, or at the way to it.
func (w watch) faulted(role string) bool {
	return slices.ContainsFunc(w.h.Scenario.Timeline, func(s scenario.Step) bool { return hits(s, role) })
}

// cutOff reports whether calls can have been lost or held up without the dependency's knowing.
func (w watch) cutOff() bool {
	return slices.ContainsFunc(w.h.Scenario.Timeline, func(s scenario.Step) bool { return s.Service == "" && hits(s, w.dependency) })
}

func hits(s scenario.Step, role string) bool {
	_, callee, _ := strings.Cut(s.Link, "->")
	return s.Add == "" && strings.HasPrefix(strings.TrimSpace(callee)+s.Target(), role)
}
