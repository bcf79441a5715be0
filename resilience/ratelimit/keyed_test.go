package ratelimit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/faultshop/faultshop/resilience/ratelimit"
)

func TestKeysHaveLimitsOfTheirOwn(t *testing.T) {
	k := ratelimit.NewKeyed(ratelimit.Config{Rate: 1}, 10)
	if !k.Take("a", at(0)).Allowed || k.Take("a", at(0)).Allowed || !k.Take("b", at(0)).Allowed {
		t.Fatal("want one call each for a and b")
	}
	k.Refund("b", at(0))
	if k.Take("a", at(0)).Allowed || !k.Take("b", at(0)).Allowed {
		t.Fatal("want the refund to go to b alone")
	}
}

func TestAFloodOfKeysNeitherGrowsTheTableNorResetsAKey(t *testing.T) {
	for _, algorithm := range algorithms {
		k := ratelimit.NewKeyed(ratelimit.Config{Algorithm: algorithm, Rate: 1}, 100)
		k.Take("throttled", at(0))
		passed := 0
		for i := range 50_000 {
			if k.Take(fmt.Sprint(i), at(i/100)).Allowed {
				passed++
			}
		}
		// 99 keys found a place, and the rest shared one permit.
		if passed != 100 || k.Len() != 100 {
			t.Errorf("%s: %d passed and %d keys are kept, want 100 of each", algorithm, passed, k.Len())
		}
		if k.Take("throttled", at(500)).Allowed {
			t.Errorf("%s: the flood reset a throttled key", algorithm)
		}
	}
}

func TestANewKeyFindsTheOneKeyAtRest(t *testing.T) {
	k := ratelimit.NewKeyed(ratelimit.Config{Rate: 1}, 1000)
	for _, now := range []int{0, 5000} {
		for i := range 1000 {
			if i != 700 || now == 0 {
				k.Take(fmt.Sprint(i), at(now))
			}
		}
	}
	// The first has the idle key's place, and the second the shared limit.
	for i, want := range []bool{true, true, false} {
		if got := k.Take(fmt.Sprint("new", i), at(5000)).Allowed; got != want {
			t.Errorf("newcomer %d: allowed %t, want %t", i, got, want)
		}
	}
}

func TestOverlongKeysAreCutShort(t *testing.T) {
	k, long := ratelimit.NewKeyed(ratelimit.Config{Rate: 1}, 10), strings.Repeat("x", ratelimit.MaxKeyLen)
	if !k.Take(long+"a", at(0)).Allowed || k.Take(long+"b", at(0)).Allowed || k.Len() != 1 {
		t.Fatalf("want one call between them and one key kept; %d are", k.Len())
	}
	if !k.Take("short", at(0)).Allowed {
		t.Fatal("overlong keys held back an ordinary one")
	}
}
