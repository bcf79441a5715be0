package timeheap

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestAHeapGivesWhatAStableSortWould(t *testing.T) {
	type item struct {
		at     time.Duration
		rank   uint32
		number int
	}
	rng := rand.New(rand.NewPCG(1, 2))
	var heap Heap[item]
	var list []item
	for number := range 20_000 {
		growing := number/500%2 == 0
		switch draw := rng.IntN(100); {
		case draw == 0:
			heap.DeleteFunc(func(e *Entry[item]) bool { return e.Item.number%3 == number%3 })
			list = slices.DeleteFunc(list, func(i item) bool { return i.number%3 == number%3 })
		case len(list) == 0, draw < 30, growing && draw < 80:
			added := item{time.Duration(rng.IntN(20)), uint32(rng.IntN(3)) * (MaxRank / 2), number}
			if id := heap.Add(added.at, added.rank, added); id.Rank() != added.rank {
				t.Fatalf("rank %d became %d", added.rank, id.Rank())
			}
			list = append(list, added)
		default:
			slices.SortStableFunc(list, func(a, b item) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.rank, b.rank)) })
			if next, got := heap.Next(), heap.Pop(); got != list[0] || next != got.at {
				t.Fatalf("got %v, due at %d, and not %v", got, next, list[0])
			}
			list = list[1:]
		}
		if heap.Len() != len(list) || len(list) == 0 && heap.Next() != math.MaxInt64 {
			t.Fatalf("it holds %d and not %d, and the next is due at %d", heap.Len(), len(list), heap.Next())
		}
	}
}
