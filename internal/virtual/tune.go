package virtual

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A tuner suits Go's runtime to simulations while any are running. It leaves
// alone whatever the user has set in the environment.
type tuner struct {
	mu      sync.Mutex
	bubbles int
	cores   int
	pacing  bool
}

func (t *tuner) around(in Time) Time {
	t.cores = runtime.GOMAXPROCS(0)
	return func(f func()) {
		t.count(+1)
		defer t.count(-1)
		in(f)
	}
}

func (t *tuner) count(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bubbles += change

	// A bubble mostly has one goroutine to run at a time, and handing it from
	// core to core costs a quarter more than keeping it on one.
	if os.Getenv("GOMAXPROCS") == "" {
		cores := t.cores
		if t.bubbles > 0 {
			cores = min(t.bubbles, t.cores)
		}
		runtime.GOMAXPROCS(cores)
	}

	if t.bubbles > 0 && !t.pacing && os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		t.pace()
	}
}

// pace makes the collector run after about 20 MB of garbage, or a twentieth of
// what is live if that is more. It does so again after each collection, for as
// long as a simulation is running.
//
// A simulation makes garbage at a steady rate, beside a history that may be tiny
// or huge. By default the collector would run all the time for the first, and
// double the memory of the second.
func (t *tuner) pace() {
	const garbage, leastLive = 20 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(5, int(100*garbage/max(live[0].Value.Uint64(), leastLive))))
	t.pacing = true
	runtime.AddCleanup(new([32]byte), func(t *tuner) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.pacing = false; t.bubbles > 0 {
			t.pace()
		}
	}, t)
}
