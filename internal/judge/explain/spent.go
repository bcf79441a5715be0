package explain

import (
	"cmp"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/words"
)

// A use is one way for a request to spend its time. The first are in a service, and the others on a link.
type use int

const (
	working use = iota
	queueing
	travelling
	// lost is a call of which the callee has no record, since it never arrived or the callee was killed.
	lost
	atGuards
	backingOff
	uses
)

var (
	timeWent = words.NewNoun(
		"The %[2]d request that took %s or more spent %s.", "The %[2]d requests that took %s or more spent %s.",
		"耗时达到 %[3]s 的 %[2]d 个请求，%[4]s。")
	firstShare = words.New("%s of the time %s", "%s 的时间花在%s")
	nextShare  = words.New("%s %s", "%s 花在%s")

	atWork       = words.New("on the work of %s itself", " %s 自身的处理上")
	forWorker    = words.New("waiting for a worker at %s", "等待 %s 的工作线程上")
	inQueue      = words.New("queueing at %s", " %s 的排队上")
	inService    = words.New("inside %s", " %s 内部")
	onTheWay     = words.New("on the way between %s and %s", " %s 与 %s 之间的链路上")
	inVain       = words.New("on calls from %s that %s never answered", " %s 发出而 %s 从未应答的调用上")
	forPool      = words.New("waiting for the pool from %s to %s", "等待 %s 通往 %s 的连接池上")
	forLimit     = words.New("waiting for the limit on calls from %s to %s", "等待 %s 对 %s 的限流放行上")
	betweenTries = words.New("between attempts by %s to call %s", " %s 重试 %s 的间隔上")
)

// chargeRequest shares a slow request's time out along its critical path.
func (s *survey) chargeRequest(r *history.Request, attempts []attempt) {
	s.slowRequests++
	s.slowTime += r.Latency - r.Lag.Duration()
	outside := travelling
	switch {
	case r.Attempts > 1:
		outside = backingOff
	case s.outside.paced:
		outside = atGuards
	}
	for i := range attempts {
		if a := &attempts[i]; a.link.from == s.outside {
			charge(a, r.Planned+r.Latency, outside)
		}
	}
}

// charge shares out the part of an attempt that came before until, and returns its length.
func charge(a *attempt, until time.Duration, outside use) time.Duration {
	until = min(until, a.end)
	before := func(from, to time.Duration) time.Duration { return max(min(to, until)-from, 0) }
	l, waiting := a.link, atGuards
	if a.path.Attempt > 1 {
		waiting = backingOff
	}
	l.spent[waiting] += before(a.begin, a.at)
	if a.visit == nil && !l.to.hidden {
		l.spent[lost] += before(a.at, a.end)
		return before(a.begin, a.end)
	}
	from, to := a.inside()
	own := before(from, to)
	l.spent[outside] += before(a.at, a.end) - own

	for child := range a.children {
		if child.critical {
			own -= charge(child, min(child.awaitedUntil, until), travelling)
		}
	}
	var queued time.Duration
	if a.visit != nil {
		queued = before(from, from+a.visit.Queued.Duration())
	}
	l.to.spent[queueing] += queued
	l.to.spent[working] += own - queued
	return before(a.begin, a.end)
}

// A share is the time that slow requests spent in one way, at one place.
type share struct {
	time  time.Duration
	where words.Phrase
}

// shares returns them all, the largest first.
func (s *survey) shares() (all []share) {
	add := func(spent time.Duration, where words.Message, names ...any) {
		if spent > 0 {
			all = append(all, share{spent, where.With(names...)})
		}
	}
	for _, service := range s.services {
		queue, work := forWorker, atWork
		if service.hidden || service.joinsFetches {
			work = inService // some of it may have been waiting, of which there is no record
		}
		if service.paced {
			queue = inQueue
		}
		add(service.spent[working], work, service.name)
		add(service.spent[queueing], queue, service.name)
	}
	for _, l := range s.links {
		guard, retrier := forLimit, l.from.name
		if l.pooled {
			guard = forPool
		}
		if l.from == s.outside {
			retrier = clients
		}
		add(l.spent[travelling], onTheWay, l.from.name, l.to.name)
		add(l.spent[lost], inVain, l.from.name, l.to.name)
		add(l.spent[atGuards], guard, l.from.name, l.to.name)
		add(l.spent[backingOff], betweenTries, retrier, l.to.name)
	}
	slices.SortStableFunc(all, func(a, b share) int { return cmp.Compare(b.time, a.time) })
	return all
}

// whereTimeWent names up to three of the largest shares.
func (s *survey) whereTimeWent() []Note {
	var parts []words.Phrase
	for i, share := range s.shares() {
		if i == 3 || i > 0 && share.time < s.slowTime/20 {
			break
		}
		part := nextShare
		if i == 0 {
			part = firstShare
		}
		parts = append(parts, part.With(percent(share.time, s.slowTime), share.where))
	}
	if len(parts) == 0 {
		return nil
	}
	text := count(s.slowRequests, timeWent, length(s.slo), words.Clauses(parts...))
	return []Note{note(s.slowRequests, text).quietIf(100*s.slowRequests < len(s.Requests))}
}
