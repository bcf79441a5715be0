package discovery_test

import (
	"fmt"
	"testing"

	"github.com/faultshop/faultshop/cluster/discovery"
)

func instance(name string, weight int) discovery.Instance {
	return discovery.Instance{Name: name, Address: name + ":80", Weight: weight}
}

func picks(r *discovery.Resolver, n int) (names string) {
	for range n {
		names += r.Pick().Name
	}
	return names
}

func TestPickIsSmoothAndWeighted(t *testing.T) {
	for want, seed := range map[string][]discovery.Instance{
		"aabacaaaabacaa": {instance("c", 1), instance("a", 5), instance("b", 1)},
		"abab":           {instance("b", 0), instance("a", -3)},
		"aaa":            {instance("a", 1)},
	} {
		if got := picks(discovery.NewResolver(discovery.Config{Seed: seed}), len(want)); got != want {
			t.Errorf("%v: picked %s, want %s", seed, got, want)
		}
	}
	if picked := discovery.NewResolver(discovery.Config{}).Pick(); picked != nil {
		t.Errorf("picked %v from nothing", picked)
	}
}

func TestPickPassesOverWhatWasTried(t *testing.T) {
	r := discovery.NewResolver(discovery.Config{Seed: []discovery.Instance{instance("a", 5), instance("b", 1)}})
	for range 6 {
		if picked := r.Pick("a"); picked.Name != "b" {
			t.Fatalf("picked %s again", picked.Name)
		}
	}
	if r.Pick("a", "b") == nil {
		t.Error("picked nothing once all had been tried")
	}
}

func TestPickDoesNotAllocate(t *testing.T) {
	r := discovery.NewResolver(discovery.Config{Seed: []discovery.Instance{instance("a", 2), instance("b", 1)}})
	if n := testing.AllocsPerRun(100, func() { r.Pick() }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkPick(b *testing.B) {
	var seed []discovery.Instance
	for i := range 4 {
		seed = append(seed, instance(fmt.Sprint(i), i+1))
	}
	r := discovery.NewResolver(discovery.Config{Seed: seed})
	for b.Loop() {
		r.Pick()
	}
}
