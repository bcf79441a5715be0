package harness

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"golang.org/x/sync/errgroup"

	"github.com/faultshop/faultshop/internal/check"
	"github.com/faultshop/faultshop/internal/testenv"
)

// A play is one variant of one scenario on one runtime.
type play struct{ source, variant, runtime string }

// A player makes each play once, a few at a time.
type player struct {
	t     *testing.T
	ctx   context.Context
	edit  func(*Scenario)
	tasks sync.WaitGroup
	// slots has one for each core, which is about what a real stack needs.
	slots   chan struct{}
	machine sync.RWMutex

	mu       sync.Mutex
	results  map[play]*result
	statuses map[string]status
}

type result struct {
	done chan struct{}
	run  *Run
	err  error
}

type status struct {
	required bool
	err      error
}

// available is testenv's word on a real runtime, asked for once.
func (p *player) available(name string) (required bool, err error) {
	s, known := p.statuses[name]
	if !known {
		s.required, s.err = map[string]testenv.Requirement{Local: testenv.Local, Docker: testenv.Docker}[name].Status()
		if p.statuses == nil {
			p.statuses = map[string]status{}
		}
		p.statuses[name] = s
	}
	return s.required, s.err
}

// start begins the plays that specs will ask for. Those on sim come first: they
// take all the CPU they can get, and would make a real stack late.
func (p *player) start(t *testing.T, edit func(*Scenario), ahead []play) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	p.t, p.ctx, p.edit = t, ctx, edit
	p.results, p.slots = map[play]*result{}, make(chan struct{}, runtime.NumCPU())
	for _, play := range ahead {
		p.results[play] = &result{done: make(chan struct{})}
	}
	p.tasks.Go(func() {
		for _, virtual := range []bool{true, false} {
			var batch errgroup.Group
			batch.SetLimit(cap(p.slots))
			for _, play := range ahead {
				if (play.runtime == Sim) == virtual {
					batch.Go(func() error { p.perform(play); return nil })
				}
			}
			_ = batch.Wait() // each play keeps its own error
		}
	})
	return func() {
		cancel()
		p.tasks.Wait()
	}
}

// await returns a play's run, or fails the spec.
func (p *player) await(ctx context.Context, play play) *Run {
	p.mu.Lock()
	r := p.results[play]
	if r == nil {
		r = &result{done: make(chan struct{})}
		p.results[play] = r
		p.tasks.Go(func() { p.perform(play) })
	}
	p.mu.Unlock()
	select {
	case <-r.done:
	case <-ctx.Done():
		ginkgo.Fail(ctx.Err().Error())
	}
	if r.err != nil {
		ginkgo.Fail(r.err.Error())
	}
	run := *r.run
	run.sibling = func(variant string) *Run {
		play.variant = variant
		return p.await(ctx, play)
	}
	return &run
}

func (p *player) perform(play play) {
	p.mu.Lock()
	r := p.results[play]
	p.mu.Unlock()
	defer close(r.done)
	p.slots <- struct{}{}
	defer func() { <-p.slots }()

	s, err := Load(play.source)
	if err == nil {
		s, err = s.Select(play.variant)
	}
	if r.err = cmp.Or(err, p.ctx.Err()); r.err != nil {
		return
	}
	if p.edit != nil {
		p.edit(&s)
	}
	// A neighbour can spoil a run, so one that is inconclusive is played again
	// alone. If that is inconclusive too, its specs fail.
	for _, machine := range []sync.Locker{p.machine.RLocker(), &p.machine} {
		machine.Lock()
		r.run, r.err = Play(p.ctx, p.t, play.runtime, s)
		machine.Unlock()
		if r.err != nil {
			return
		}
		if r.run.source = play.source; r.run.Verdict != check.Inconclusive {
			return
		}
	}
}
