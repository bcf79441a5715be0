package history

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/faultshop/faultshop/internal/units"
)

func oneOf[T any](rng *rand.Rand, values ...T) T { return values[rng.IntN(len(values))] }

// The values lie on both sides of each limit of a row.
func TestAVisitListGivesBackWhatItWasGiven(t *testing.T) {
	const latest = 1<<(64-kindBits) - 1
	rng := rand.New(rand.NewPCG(1, 2))
	var list VisitList
	var want []Visit
	for i := range 3 << kindBits {
		v := Visit{
			At:      oneOf[time.Duration](rng, -1, 0, time.Duration(i), latest, latest+1, math.MaxInt64),
			Took:    oneOf[time.Duration](rng, -1, 0, time.Duration(i), math.MaxInt32, math.MaxInt32+1, 24*time.Hour),
			Queued:  oneOf[Micros](rng, 0, 0, 1, math.MaxUint32),
			Request: oneOf[int32](rng, Outside, int32(i), math.MaxInt32),
			Path:    oneOf[uint32](rng, NoPath, uint32(i)),
			Status:  oneOf[uint16](rng, 200, 499),
			Node:    oneOf[uint16](rng, 0, math.MaxUint16),
		}
		list.Add(&v)
		want = append(want, v)
		if i == 1000 {
			list.MakeRoom(5000)
		}
	}
	if list.Len() != len(want) || len(list.kinds) <= 1<<kindBits {
		t.Fatalf("it has %d visits of %d, of %d kinds", list.Len(), len(want), len(list.kinds))
	}
	for i, got := range list.All() {
		if *got != want[i] {
			t.Fatalf("visit %d was %v, and is %v", i, want[i], *got)
		}
	}
}

func TestFinishSortsVisitsAndDropsEmptyPlaces(t *testing.T) {
	first, queued, last := Visit{Status: 200}, Visit{At: 5, Queued: 1, Status: 200}, Visit{At: 6, Status: 500}
	var list VisitList
	list.Add(&last)
	reserve(&list.rows)
	list.Add(&queued)
	list.Add(&first)
	list.finish()
	_, beforeLast := list.In(units.Window{To: 6})
	if list.Len() != 3 || list.Get(0) != first || list.Get(1) != queued || list.Get(2) != last || beforeLast != 2 {
		t.Errorf("got %+v", list)
	}
}
