package task

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/resilience/clock"
)

func TestTasksRunInOrderOfTimeAndThenOfAsking(t *testing.T) {
	g, rng := NewWithT(t), rand.New(rand.NewPCG(1, 2))
	var want, got [][2]int
	g.Expect(Run(t.Context(), func(ctx context.Context) {
		var group clock.Group
		start := clock.Now(ctx)
		for i := range 2000 {
			wait := 1 + rng.IntN(50)
			patient, cancel := clock.WithCancel(ctx)
			group.Go(patient, func(ctx context.Context) {
				if clock.Sleep(ctx, time.Duration(wait)*time.Second) == nil {
					got = append(got, [2]int{int(clock.Since(ctx, start).Seconds()), i})
				}
			})
			if i%3 > 0 {
				want = append(want, [2]int{wait, i})
				continue
			}
			group.Go(ctx, func(ctx context.Context) {
				_ = clock.Sleep(ctx, time.Duration(wait)*time.Second/2)
				cancel()
			})
		}
		group.Wait(ctx)
	})).To(Succeed())
	slices.SortStableFunc(want, func(a, b [2]int) int { return a[0] - b[0] })
	g.Expect(got).To(Equal(want))
}

func TestOfTasksDueTogetherTheOneWithFewerHopsGoesFirst(t *testing.T) {
	var got []string
	NewWithT(t).Expect(Run(t.Context(), func(ctx context.Context) {
		var group clock.Group
		after := func(name string, hops int, d time.Duration) {
			group.Go(ctx, func(ctx context.Context) {
				for range hops {
					ctx.(*Context).Hop()
				}
				_ = clock.Sleep(ctx, d)
				got = append(got, name)
			})
		}
		after("far", 2, 2*time.Second)
		after("near", 1, 2*time.Second)
		_ = clock.Sleep(ctx, time.Second)
		_ = clock.Sleep(ctx, time.Second)
		after("new", 0, 0)
		group.Wait(ctx)
	})).To(Succeed())
	NewWithT(t).Expect(got).To(Equal([]string{"new", "near", "far"}))
}

func TestParallelCallsAllLeaveBeforeOneIsBack(t *testing.T) {
	var got []string
	NewWithT(t).Expect(Run(t.Context(), func(ctx context.Context) {
		clock.Each(ctx, 3, 3, func(int) {
			got = append(got, "left")
			ctx.(*Context).Hop()
			ctx.(*Context).Hop()
			got = append(got, "back")
		})
	})).To(Succeed())
	NewWithT(t).Expect(got).To(Equal([]string{"left", "left", "left", "back", "back", "back"}))
}

func TestWorkThatEndsAtItsDeadlineIsLate(t *testing.T) {
	var early, late error
	NewWithT(t).Expect(Run(t.Context(), func(ctx context.Context) {
		ctx, cancel := clock.WithTimeout(ctx, time.Second)
		defer cancel()
		early, late = clock.Sleep(ctx, time.Second-1), clock.Sleep(ctx, 1)
	})).To(Succeed())
	NewWithT(t).Expect([]error{early, late}).To(Equal([]error{nil, context.DeadlineExceeded}))
}

func TestAFrozenProcessRunsNothingUntilItThaws(t *testing.T) {
	var woke time.Duration
	NewWithT(t).Expect(Run(t.Context(), func(ctx context.Context) {
		s := ctx.(*Context).Scheduler()
		p := s.NewProcess()
		p.Life.Go(func(ctx context.Context) {
			_ = clock.Sleep(ctx, 2*time.Second)
			woke = s.Elapsed()
		})
		_ = clock.Sleep(ctx, time.Second)
		p.SetFrozen(true)
		_ = clock.Sleep(ctx, 4*time.Second)
		p.SetFrozen(false)
		_ = clock.Sleep(ctx, time.Second)
	})).To(Succeed())
	NewWithT(t).Expect(woke).To(Equal(5 * time.Second))
}

func TestTasksThatAreLeftAreUnwound(t *testing.T) {
	unwound := false
	NewWithT(t).Expect(Run(t.Context(), func(ctx context.Context) {
		clock.Go(ctx, func(ctx context.Context) {
			defer func() { unwound = true }()
			_ = clock.Sleep(ctx, time.Hour)
		})
		_ = clock.Sleep(ctx, time.Second)
	})).To(Succeed())
	NewWithT(t).Expect(unwound).To(BeTrue())
}

func TestABadTaskIsReported(t *testing.T) {
	defer func(usual int) { patience = usual }(patience)
	patience = 1
	var released atomic.Bool
	defer released.Store(true)
	for report, main := range map[string]func(context.Context){
		"a task panicked at 0s: oh": func(context.Context) { panic("oh") },
		"every task is waiting":     func(ctx context.Context) { _ = new(clock.Signal).Wait(ctx) },
		"a task never waits": func(context.Context) {
			for !released.Load() {
				time.Sleep(time.Millisecond)
			}
		},
	} {
		NewWithT(t).Expect(Run(t.Context(), main)).To(MatchError(ContainSubstring(report)))
	}
}

func TestABacklogThatGrowsForEverIsRefused(t *testing.T) {
	defer func(usual int) { maxTasks = usual }(maxTasks)
	maxTasks = 100
	err := Run(t.Context(), func(ctx context.Context) {
		for clock.Sleep(ctx, time.Second) == nil {
			clock.Go(ctx, func(ctx context.Context) { _ = new(clock.Signal).Wait(ctx) })
		}
	})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("at 1m40s, more than the limit of 100")))
}

func TestASimulationCanBeInterrupted(t *testing.T) {
	outside, cancel := context.WithCancel(t.Context())
	err := Run(outside, func(ctx context.Context) {
		for cancel(); clock.Sleep(ctx, time.Nanosecond) == nil; {
		}
	})
	NewWithT(t).Expect(err).To(MatchError(context.Canceled))
}

func TestAPacedSimulationMeetsTheOutside(t *testing.T) {
	g, p := NewWithT(t), Pace()
	ctx, cancel := context.WithCancel(t.Context())
	err := p.Do(ctx, func(ctx context.Context) (err error) {
		ctx.(*Context).Outside(func(ctx context.Context) {
			cancel()
			<-ctx.Done()
			err = fmt.Errorf("outside: %w", ctx.Err())
		})
		return err
	})
	g.Expect(err).To(MatchError("outside: context canceled"))
	g.Expect(p.Close()).To(Succeed())
	g.Expect(p.Do(t.Context(), nil)).To(MatchError(errOver))
}
