package lint

import (
	"cmp"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/lint/model"
)

// timeoutOrder finds the callers that give up before the calls behind them do.
func (l *linter) timeoutOrder(chain model.Route) {
	timeouts := chain.Of(model.Timeout)
	for i := 0; i < len(timeouts)-1; i++ {
		outer := timeouts[i]
		inner := slices.MaxFunc(timeouts[i+1:], func(a, b *model.Guard) int { return cmp.Compare(a.Timeout, b.Timeout) })
		// Within one program the shorter of two timeouts simply wins, and its fallback still answers.
		if inner.Layer == outer.Layer || outer.Timeout >= inner.Timeout {
			continue
		}
		l.find(TimeoutsOutOfOrder, model.Warning, outer, model.Amount, func(v *model.Values) { v.Timeout = max(v.Timeout, inner.Timeout+time.Second) },
			"%s gives up after %s, but %s at %s waits %s: for %s the work goes on for nobody, and its fallback comes too late",
			outer, span(outer.Timeout), inner, inner.Place, span(inner.Timeout), span(inner.Timeout-outer.Timeout))
	}
}
