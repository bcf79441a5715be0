package discovery

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/faultshop/faultshop/cluster/kv"
	"github.com/faultshop/faultshop/resilience/clock"
)

// Config describes a [Resolver].
type Config struct {
	Service string
	// Node is the caller's name, which sets its timers apart from others'.
	Node string
	// Seed is used until the store lists an instance, and for ever if Watch
	// is never called.
	Seed []Instance
	// OnChange, if set, is called by Watch with each new list of instances.
	OnChange func([]Instance)

	// TrustEmpty lets an empty list wipe out the known instances, and
	// WatchOnce never rebuilds a watch that has failed. Both are mistakes,
	// kept for lessons.
	TrustEmpty, WatchOnce bool
}

// A Resolver knows the instances of one service and spreads calls over them.
type Resolver struct {
	config Config
	left   []departure // belongs to Watch

	// only is set while just one instance is known, which needs no lock to pick.
	only atomic.Pointer[Instance]

	mu        sync.Mutex
	instances []Instance // by name
	credit    []int      // of each instance
}

type departure struct {
	Instance
	at time.Time
}

// NewResolver returns a resolver that knows config.Seed.
func NewResolver(config Config) *Resolver {
	r := &Resolver{config: config}
	r.replace(slices.Clone(config.Seed))
	return r
}

// Pick returns the instance for the next call, or nil if none is known. Do not change it.
//
// This is nginx's smooth weighted round robin. Every instance earns its weight
// in credit; the richest is picked, and pays what all have earned. Weights of
// 5, 1 and 1 give a a b a c a a, not five calls in a row to a.
//
// The instances named in tried sit the round out, unless that leaves none.
func (r *Resolver) Pick(tried ...string) *Instance {
	if only := r.only.Load(); only != nil {
		return only
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.instances) == 0 {
		return nil
	}
	untried := func(i Instance) bool { return !slices.Contains(tried, i.Name) }
	richest, total := slices.IndexFunc(r.instances, untried), 0
	if richest < 0 {
		richest, tried = 0, nil
	}
	for i, instance := range r.instances {
		if !untried(instance) {
			continue
		}
		r.credit[i] += instance.weight()
		total += instance.weight()
		if r.credit[i] > r.credit[richest] {
			richest = i
		}
	}
	r.credit[richest] -= total
	return &r.instances[richest]
}

// Instances returns the known instances in order of name.
func (r *Resolver) Instances() []Instance {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.instances)
}

// Watch keeps the resolver up to date until ctx ends. Call it once.
func (r *Resolver) Watch(ctx context.Context, store kv.Store) {
	follower := kv.Follower{Store: store, Prefix: Prefix(r.config.Service), Name: r.config.Node, GiveUp: r.config.WatchOnce}
	follower.Follow(ctx, func(entries []kv.Entry) {
		listed := decode(entries)
		if !r.config.TrustEmpty {
			listed = r.doubtEmpty(listed, clock.Now(ctx))
		}
		if r.replace(overrule(listed, entries)) && r.config.OnChange != nil {
			r.config.OnChange(r.Instances())
		}
	})
}

// doubtEmpty returns listed, or the last known instances if it is empty.
//
// When every instance vanishes, they have more likely lost the store than
// died, and if they have died there is nobody better to call. Their leases run
// out one by one, so the last known are all that left within one lease time.
// Keeping only the very last would send it everybody's traffic.
func (r *Resolver) doubtEmpty(listed []Instance, now time.Time) []Instance {
	known := r.Instances()
	r.left = slices.DeleteFunc(r.left, func(d departure) bool {
		return now.Sub(d.at) > LeaseTTL || hasName(listed, d.Name)
	})
	if len(listed) == 0 {
		for _, d := range r.left {
			known = append(known, d.Instance)
		}
		r.left = nil
		return known
	}
	for _, instance := range known {
		if !hasName(listed, instance.Name) {
			r.left = append(r.left, departure{instance, now})
		}
	}
	return listed
}

// replace takes over instances, and reports whether they differ from before.
func (r *Resolver) replace(instances []Instance) bool {
	slices.SortStableFunc(instances, func(a, b Instance) int { return strings.Compare(a.Name, b.Name) })
	r.mu.Lock()
	defer r.mu.Unlock()
	if slices.Equal(instances, r.instances) {
		return false
	}
	r.instances, r.credit = instances, make([]int, len(instances))
	if len(instances) == 1 {
		r.only.Store(&instances[0])
	} else {
		r.only.Store(nil)
	}
	return true
}

// decode skips what is not an instance, so that one stray key hides no others.
func decode(entries []kv.Entry) []Instance {
	var instances []Instance
	for _, entry := range entries {
		var instance Instance
		if json.Unmarshal(entry.Value, &instance) == nil && instance.Address != "" {
			instances = append(instances, instance)
		}
	}
	return instances
}

func hasName(instances []Instance, name string) bool {
	return slices.ContainsFunc(instances, func(i Instance) bool { return i.Name == name })
}
