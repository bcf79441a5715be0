// Package activity sums up what the services and breakers of any system did, and
// picks the few that mattered. Each function makes one pass over what it is given.
package activity

import (
	"cmp"
	"slices"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/units"
)

// A Service is what the instances of one role did, step by step.
type Service struct {
	Name  string
	Steps []Work
}

// Work is what a service did in one step. The zero Work is a gap.
type Work struct {
	Known bool
	// Calls and Failed are arrivals a second. InFlight is the most that it held at once.
	Calls, Failed float64
	InFlight      int
}

// Roles returns those that record visits, tier by tier, from the outermost.
func Roles(nodes topology.Topology) []string {
	tier := map[string]int{}
	for _, node := range slices.Backward(nodes) { // callers come last
		for _, callee := range node.Calls {
			tier[callee] = max(tier[callee], tier[node.Role]+1)
		}
	}
	roles := slices.DeleteFunc(slices.Clone(nodes), func(i topology.Instance) bool { return !i.IsService() }).Roles()
	slices.SortStableFunc(roles, func(a, b string) int { return cmp.Compare(tier[a], tier[b]) })
	return roles
}

// Services sums up some roles, over steps that follow one another. The visits are in order of arrival.
func Services(nodes topology.Topology, roles []string, visits *history.VisitList, steps []units.Window) []Service {
	services, open := make([]Service, len(roles)), make([]history.Overlap, len(roles))
	for i, role := range roles {
		services[i] = Service{role, make([]Work, len(steps))}
	}
	roleOf := roleIndexes(nodes, roles)
	var v history.Visit
	next := 0
	for n, step := range steps {
		from, to := visits.In(step)
		for ; next < from; next++ {
			visits.Read(next, &v)
			if i := roleOf[v.Node]; i >= 0 {
				open[i].Add(v.At, v.End())
			}
		}
		for i := range services {
			services[i].Steps[n] = Work{Known: true, InFlight: open[i].At(step.From)}
		}
		for ; next < to; next++ {
			visits.Read(next, &v)
			if i := roleOf[v.Node]; i >= 0 {
				services[i].Steps[n].add(&v, open[i].Add(v.At, v.End()))
			}
		}
		for i := range services {
			services[i].Steps[n].Calls /= step.Length().Seconds()
			services[i].Steps[n].Failed /= step.Length().Seconds()
		}
	}
	return services
}

// roleIndexes returns where each node's role is among roles, or -1.
func roleIndexes(nodes topology.Topology, roles []string) []int {
	indexes := make([]int, len(nodes))
	for i, node := range nodes {
		indexes[i] = slices.Index(roles, node.Role)
	}
	return indexes
}

func (w *Work) add(v *history.Visit, inFlight int) {
	w.Calls++
	w.InFlight = max(w.InFlight, inFlight)
	if !v.OK() {
		w.Failed++
	}
}

// Idle reports whether no call arrived.
func (s Service) Idle() bool {
	return !slices.ContainsFunc(s.Steps, func(w Work) bool { return w.Calls > 0 })
}

// disturbance is how far a service strayed from its calm: 1 for work in flight
// that doubled, or for a tenth of its calls failing. Small numbers count for less.
func (s Service) disturbance() float64 {
	const small = 5
	var held []int
	failing := 0.0
	for _, w := range s.Steps {
		if w.Known {
			held, failing = append(held, w.InFlight), max(failing, w.Failed/(w.Calls+small))
		}
	}
	if len(held) == 0 {
		return 0
	}
	slices.Sort(held)
	calm, peak := held[len(held)/4], held[len(held)-1]
	return float64(peak-calm)/float64(calm+small) + 10*failing
}

// Pick returns the first n of wanted that are among some services, in the order of the services.
func Pick(services []Service, wanted []string, n int) []Service {
	wanted = slices.DeleteFunc(slices.Clone(wanted), func(name string) bool {
		return !slices.ContainsFunc(services, func(s Service) bool { return s.Name == name })
	})
	wanted = wanted[:min(len(wanted), n)]
	return slices.DeleteFunc(slices.Clone(services), func(s Service) bool { return !slices.Contains(wanted, s.Name) })
}

// Entries returns the services that a scenario's load is for.
func Entries(s scenario.Scenario) (names []string) {
	for _, entry := range s.Entries() {
		names = append(names, entry.Service)
	}
	return Distinct(names)
}

// Distinct returns names in their order, without repeats.
func Distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		repeat := seen[name]
		seen[name] = true
		return repeat
	})
}
