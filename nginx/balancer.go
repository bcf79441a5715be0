package nginx

import (
	"slices"
	"sync"
)

// A balancer is an upstream block: smooth weighted round robin, in which a
// failure lowers a peer's weight for a while and max_fails of them take it out.
// Its times are whole seconds, as nginx's are.
type balancer struct {
	maxFails    int
	failTimeout int64

	mu    sync.Mutex
	peers []peer
}

type peer struct {
	server
	credit    int
	effective int // the weight, less what failures have cost
	fails     int
	failedAt  int64
	checkedAt int64 // the last failure, or the first call a fail_timeout after it
}

func newBalancer(s settings) *balancer {
	b := &balancer{maxFails: s.MaxFails, failTimeout: int64(s.FailTimeout.Seconds())}
	if len(s.Gateways) == 1 {
		b.maxFails = 0 // a lone peer is never taken out
	}
	for _, g := range s.Gateways {
		b.peers = append(b.peers, peer{server: g, effective: g.Weight})
	}
	return b
}

// pick returns the next peer that is neither out nor already tried, or nil.
func (b *balancer) pick(tried []*peer, now int64) *peer {
	b.mu.Lock()
	defer b.mu.Unlock()
	var best *peer
	total := 0
	for i := range b.peers {
		p := &b.peers[i]
		out := b.maxFails > 0 && p.fails >= b.maxFails && now-p.checkedAt <= b.failTimeout
		if out || slices.Contains(tried, p) {
			continue
		}
		p.credit += p.effective
		total += p.effective
		p.effective = min(p.effective+1, p.Weight)
		if best == nil || p.credit > best.credit {
			best = p
		}
	}
	if best == nil {
		return nil
	}
	best.credit -= total
	if now-best.checkedAt > b.failTimeout {
		best.checkedAt = now
	}
	return best
}

// report records how a call ended. A success clears the count of failures only
// once a fail_timeout has passed without one.
func (b *balancer) report(p *peer, failed bool, now int64) {
	if b.maxFails == 0 {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case failed:
		p.fails++
		p.failedAt, p.checkedAt = now, now
		p.effective = max(p.effective-p.Weight/b.maxFails, 0)
	case p.failedAt < p.checkedAt:
		p.fails = 0
	}
}
