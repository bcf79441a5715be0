package bulkhead_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/faultshop/faultshop/resilience/bulkhead"
)

// waiter is one call of Acquire, and what the model expects of it.
type waiter struct {
	cancel    context.CancelFunc
	got, want error
}

var errWaiting = errors.New("still waiting")

// The model is two numbers and a slice. It covers the order of the queue, its
// bound, leaving it from the middle, and limits that are cut, raised or 0.
func TestBehaviourMatchesThePlainModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			limit, places := rapid.IntRange(0, 3).Draw(t, "limit"), rapid.IntRange(0, 5).Draw(t, "queue")
			b, held := bulkhead.NewQueued(limit, places), 0
			var all, queue []*waiter
			var mu sync.Mutex // guards got
			t.Repeat(map[string]func(*rapid.T){
				"try": func(t *rapid.T) {
					if got := b.TryAcquire(); got != (held < limit) {
						t.Fatalf("TryAcquire is %t with %d of %d held", got, held, limit)
					} else if got {
						held++
					}
				},
				"acquire": func(t *rapid.T) {
					ctx, cancel := context.WithCancel(context.Background())
					t.Cleanup(cancel)
					w := &waiter{cancel: cancel, got: errWaiting, want: bulkhead.ErrFull}
					if all = append(all, w); held < limit || len(queue) < places {
						w.want, queue = errWaiting, append(queue, w)
					}
					go func() {
						err := b.Acquire(ctx)
						mu.Lock()
						defer mu.Unlock()
						w.got = err
					}()
				},
				"leave": func(t *rapid.T) {
					if len(queue) > 0 {
						i := rapid.IntRange(0, len(queue)-1).Draw(t, "who")
						queue[i].cancel()
						queue[i].want = context.Canceled
						queue = slices.Delete(queue, i, i+1)
					}
				},
				"release": func(*rapid.T) {
					if held > 0 {
						held--
						b.Release()
					}
				},
				"set limit": func(t *rapid.T) {
					limit = rapid.IntRange(0, 3).Draw(t, "limit")
					b.SetLimit(limit)
				},
				"": func(t *rapid.T) {
					for ; len(queue) > 0 && held < limit; held++ {
						queue[0].want, queue = nil, queue[1:]
					}
					synctest.Wait()
					mu.Lock()
					defer mu.Unlock()
					for i, w := range all {
						if !errors.Is(w.got, w.want) {
							t.Fatalf("waiter %d: got %v, want %v", i, w.got, w.want)
						}
					}
					if b.InFlight() != held || b.Waiting() != len(queue) || b.Limit() != limit {
						t.Fatalf("%d of %d held and %d waiting, want %d of %d and %d",
							b.InFlight(), b.Limit(), b.Waiting(), held, limit, len(queue))
					}
				},
			})
		})
	})
}

func TestASlotGrantedToAWaiterWhoIsLeavingGoesToTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 200 {
			b := bulkhead.NewQueued(1, 2)
			b.TryAcquire()
			ctx, cancel := context.WithCancel(t.Context())
			first, second := make(chan error), make(chan error)
			go func() { first <- b.Acquire(ctx) }()
			synctest.Wait()
			go func() { second <- b.Acquire(t.Context()) }()
			synctest.Wait()

			cancel()
			b.Release()
			if left, next := <-first, <-second; !errors.Is(left, context.Canceled) || next != nil || b.InFlight() != 1 {
				t.Fatalf("the first got %v and the second %v, with %d in flight", left, next, b.InFlight())
			}
		}
	})
}

// Deadlines and releases all fall on whole milliseconds, so many of them race.
func TestNoSlotIsLostOrSharedUnderContention(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := bulkhead.NewQueued(3, 10)
		var inside, served, left atomic.Int64
		var wg sync.WaitGroup
		for worker := range 20 {
			wg.Go(func() {
				for range 200 {
					ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+worker%4)*time.Millisecond)
					err := b.Acquire(ctx)
					cancel()
					if err != nil {
						left.Add(1)
						time.Sleep(time.Millisecond)
						continue
					}
					if n := inside.Add(1); n > 3 {
						t.Errorf("%d inside", n)
					}
					time.Sleep(time.Millisecond)
					inside.Add(-1)
					served.Add(1)
					b.Release()
				}
			})
		}
		wg.Wait()
		if b.InFlight() != 0 || b.Waiting() != 0 || served.Load() == 0 || left.Load() == 0 {
			t.Errorf("%d in flight and %d waiting, after %d were served and %d left", b.InFlight(), b.Waiting(), served.Load(), left.Load())
		}
	})
}

func TestReleaseWithoutASlotPanics(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("it made a slot out of nothing")
		}
	}()
	bulkhead.New(1).Release()
}
