// Package terms has the words that the terminal, the report and the live page share.
package terms

import (
	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/internal/words"
)

// Headings, and the lanes of breakers that did not move.
var (
	During     = words.New("during", "时段")
	Check      = words.New("check", "检查项")
	Expected   = words.New("expected", "期望")
	Observed   = words.New("observed", "实测")
	NoneOpened = words.New("none opened", "均未熔断")
	MoreOpened = words.New("and %d more that opened", "另有 %d 个曾熔断")
	NoBreakers = words.New("there are none", "未配置熔断器")
	Clients    = words.New("clients", "客户端")
)

var (
	outcomes = map[history.Outcome]words.Message{
		history.Fresh:    words.New("fresh", "完整"),
		history.Degraded: words.New("degraded", "降级"),
		history.Rejected: words.New("rejected", "被拒绝"),
		history.Failed:   words.New("failed", "失败"),
	}
	states = map[string]words.Message{
		history.Closed:   words.New("closed", "闭合"),
		history.Open:     words.New("open", "熔断"),
		history.HalfOpen: words.New("half open", "半开"),
	}
	readings = map[check.Reading]words.Message{
		check.Reading(check.Pass):          words.New("pass", "通过"),
		check.Reading(check.Fail):          words.New("fail", "未通过"),
		check.Reading(check.Inconclusive):  words.New("inconclusive", "无法判定"),
		check.Reading(check.NotApplicable): words.New("not applicable", "不适用"),
		check.NothingExpected:              words.New("nothing expected", "未设期望"),
		check.DamageExpected:               words.New("damage shown, as expected", "如期出现损害"),
	}

	goodWithin = words.New("%d of %d requests were good: served within %s.", "%[2]d 个请求中有 %[1]d 个达标：响应时间低于 %[3]s。")
	assumedSLO = words.New("%s, assumed: there is no slo, and no quiet time to derive one from", "%s（假定值：场景没有 slo，也没有可供推算的平稳时段）")
	derivedSLO = words.New("%s, derived from a quiet p99 of %s", "%s（由平稳时的 p99 %s 推算）")
)

// Outcome names what a request came to.
func Outcome(o history.Outcome) words.Phrase { return outcomes[o] }

// State names the state of a breaker.
func State(state string) words.Phrase { return states[state] }

// Reading names a verdict as people are told it.
func Reading(r check.Reading) words.Phrase {
	if said, known := readings[r]; known {
		return said
	}
	return words.Verbatim(r)
}

// Good says how many requests were served within the SLO, and where that came from.
func Good(good, requests int, slo history.SLO) words.Phrase {
	within := units.FormatDuration(slo.Within)
	switch {
	case slo.Written:
		return goodWithin.With(good, requests, within)
	case slo.Quiet == 0:
		return goodWithin.With(good, requests, assumedSLO.With(within))
	}
	return goodWithin.With(good, requests, derivedSLO.With(within, units.Round(slo.Quiet)))
}
