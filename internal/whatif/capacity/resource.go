package capacity

import (
	"fmt"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/rules"
)

// A Resource is something that requests wait for: a service's workers, or a caller's pool of calls to it.
type Resource struct {
	Service string `json:"service"`
	PoolOf  string `json:"pool_of,omitempty"`
	// Size is for each instance.
	Size int `json:"size"`

	// slots is the size for all the instances together. Where their weights
	// differ, it is less than the sum, because the heaviest fills first.
	slots float64
}

func (r Resource) String() string {
	if r.PoolOf != "" {
		return fmt.Sprintf("%s's pool for %s (%d an instance)", r.PoolOf, r.Service, r.Size)
	}
	return fmt.Sprintf("%s's workers (%d an instance)", r.Service, r.Size)
}

func resourcesOf(s scenario.Scenario) (all []Resource) {
	nodes := s.Topology()
	for _, role := range nodes.Roles() {
		if workers := s.Sized(role).Workers; workers != system.UnboundedWorkers {
			all = append(all, Resource{Service: role, Size: workers, slots: float64(workers) / heaviestShare(nodes.Named(role))})
		}
	}
	for g := range s.Rules.Guards() {
		if pool, ok := g.Value.(rules.Concurrency); ok && pool.MaxWait > 0 {
			slots := float64(pool.Max) / heaviestShare(nodes.Named(g.Owner))
			all = append(all, Resource{Service: g.Callee, PoolOf: g.Owner, Size: pool.Max, slots: slots})
		}
	}
	return all
}

// heaviestShare returns the share of a service's calls that its busiest instance takes.
func heaviestShare(instances topology.Topology) float64 {
	total, heaviest := 0, 0
	for _, instance := range instances {
		total, heaviest = total+instance.Weight, max(heaviest, instance.Weight)
	}
	return float64(heaviest) / float64(total)
}

// A use is how often a resource was asked for in a second, and for how many seconds each held it.
type use struct{ rate, held float64 }

// utilization is Little's law: the share of the resource that the use needs. Above 1, a queue grows for ever.
func (r Resource) utilization(u use) float64 { return u.rate * u.held / r.slots }

// uses measures each resource over a window of a run.
func uses(resources []Resource, h *history.History, w units.Window) []use {
	type tally struct {
		arrived, answered int
		held              time.Duration
	}
	tallies := map[system.Edge]*tally{}
	for _, r := range resources {
		tallies[system.Edge{Caller: r.PoolOf, Callee: r.Service}] = &tally{}
	}
	add := func(t *tally, v *history.Visit, held time.Duration) {
		if t == nil {
			return
		}
		if t.arrived++; v.OK() {
			t.answered++
			t.held += held
		}
	}
	for _, v := range h.Visits.All() {
		if v.Request == history.Outside || !w.Contains(v.At) {
			continue
		}
		service := h.Nodes[v.Node].Role
		add(tallies[system.Edge{Callee: service}], v, v.Took-v.Queued.Duration())
		if caller := h.Caller(v.Path); caller != "" {
			add(tallies[system.Edge{Caller: caller, Callee: service}], v, v.Took)
		}
	}
	measured := make([]use, len(resources))
	for i, r := range resources {
		t := tallies[system.Edge{Caller: r.PoolOf, Callee: r.Service}]
		measured[i] = use{rate: float64(t.arrived) / w.Length().Seconds(), held: t.held.Seconds() / float64(max(t.answered, 1))}
	}
	return measured
}

// A Bottleneck is the resource that fills first.
type Bottleneck struct {
	Resource
	// Busy is the percentage of it that the load at the knee needs.
	Busy float64 `json:"busy_percent"`
}

// bottleneck returns the fullest resource at the knee. A caller's workers fill too
// while they wait for a callee that is full, so each is held for its quiet time only.
func bottleneck(resources []Resource, quiet, knee []use) (fullest Bottleneck) {
	for i, r := range resources {
		unqueued := use{rate: knee[i].rate, held: min(quiet[i].held, knee[i].held)}
		if busy := 100 * r.utilization(unqueued); busy > fullest.Busy {
			fullest = Bottleneck{r, busy}
		}
	}
	fullest.Busy = round(fullest.Busy)
	return fullest
}
