package explain

import (
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/rules"
)

// demand is what was asked of a limit.
type demand struct {
	asked int
	// peak is the most that one of its allowances was asked for: at once for a cap, and in one second of the run for a rate.
	peak   int
	waited tally

	open   map[allowance]*history.Overlap
	sent   map[allowance]int
	second time.Duration
}

// An allowance is what a limit counts apart: each instance, and each user, address or route.
type allowance struct {
	node, key uint32
}

// ask counts a request. They must come in order of time.
func (g *guard) ask(who allowance, from, to time.Duration) {
	if g.asked++; g.open == nil {
		g.open, g.sent = map[allowance]*history.Overlap{}, map[allowance]int{}
	}
	if g.most() > 0 {
		open := g.open[who]
		if open == nil {
			open = new(history.Overlap)
			g.open[who] = open
		}
		g.peak = max(g.peak, open.Add(from, to))
		return
	}
	if g.shared() {
		who.node = 0
	}
	if now := from / time.Second; now != g.second {
		g.second = now
		clear(g.sent)
	}
	g.sent[who]++
	g.peak = max(g.peak, g.sent[who])
}

// shared reports whether all of its owner's instances count a limit together.
func (g *guard) shared() bool {
	limit, ok := g.Value.(*rules.Limit)
	return ok && limit.Scope == rules.Cluster
}

// A load is what limits know of the requests of one stream.
type load struct {
	route uint32
	write bool
}

func (s *survey) loads() (all []load) {
	services, entries := s.Scenario.Resolved(), s.Scenario.Entries()
	for _, entry := range entries {
		call := protocol.Request{Method: services.Service(entry.Service).Endpoint(entry.Endpoint).Method}
		route := slices.IndexFunc(entries, func(t system.Target) bool { return t.Service == entry.Service })
		all = append(all, load{uint32(route), call.IsWrite()})
	}
	return all
}

func (s *survey) measureDemand() {
	loads := s.loads()
	for _, v := range s.Visits.All() {
		if v.Request != history.Outside && s.doors[v.Node] != nil {
			r := &s.Requests[v.Request]
			s.askAtDoor(int(v.Node), r, loads[r.Load], v)
		}
	}
	for _, node := range s.outside.nodes { // nginx reports no visits, so a request stands in for one
		for i := 0; i < len(s.Requests) && s.doors[node] != nil; i++ {
			r := &s.Requests[i]
			s.askAtDoor(node, r, loads[r.Load], &history.Visit{At: r.Planned, Took: r.Latency})
		}
	}
}

func (s *survey) askAtDoor(node int, r *history.Request, l load, v *history.Visit) {
	for _, g := range s.doors[node][s.periodIndex(node, v.At)] {
		who, covered := allowance{node: uint32(node)}, true
		switch g.Per {
		case "user":
			who.key, covered = r.User, r.VIP == (g.key() == vipKey)
		case "address":
			who.key = r.Address
		case "route":
			who.key, covered = l.route, l.write == (g.key() == protocol.OverWrites.String())
		}
		if !covered {
			continue
		}
		g.ask(who, v.At, v.End())
		if limit, ok := g.Value.(*rules.Limit); ok && limit.MaxWait > 0 && v.Queued.Duration() > s.slack {
			g.waited.add(v.At, min(v.Queued.Duration(), limit.MaxWait)) // any more was for a worker
		}
	}
}

func (s *survey) askOnLink(l *link, r record) {
	for _, g := range l.limits {
		if s.byKey[guardKey{s.periodAt(r.node, r.begin).Version, g.Owner, g.Callee, g.key()}] != g {
			continue
		}
		g.ask(allowance{node: uint32(r.node)}, r.at, r.end)
		if r.first && r.at-r.begin > s.slack { // a later attempt's wait has its backoff in it
			g.waited.add(r.begin, r.at-r.begin)
		}
	}
}
