// Package tune suits Go's scheduler and collector to what the command is doing.
// The settings are the whole process's, so a library must not call it. It leaves
// alone whatever the user has set in the environment.
package tune

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// A Tuner keeps the runtime suited to simulations while any are running.
type Tuner struct {
	mu          sync.Mutex
	simulations int
	cores       int
	pacing      bool
}

// New returns the process's one Tuner.
func New() *Tuner { return &Tuner{cores: runtime.GOMAXPROCS(0)} }

// Simulating counts a simulation as running, until done is called.
func (t *Tuner) Simulating() (done func()) {
	t.count(+1)
	return func() { t.count(-1) }
}

func (t *Tuner) count(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.simulations += change
	// A simulation mostly has one goroutine to run at a time, and handing it from
	// core to core costs a quarter more than keeping it on one.
	if os.Getenv("GOMAXPROCS") == "" {
		cores := t.cores
		if t.simulations > 0 {
			cores = min(t.simulations, t.cores)
		}
		runtime.GOMAXPROCS(cores)
	}
	if t.simulations > 0 && !t.pacing && !userPaces() {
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
func (t *Tuner) pace() {
	const garbage, leastLive = 20 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(5, int(100*garbage/max(live[0].Value.Uint64(), leastLive))))
	t.pacing = true
	runtime.AddCleanup(new([32]byte), func(t *Tuner) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.pacing = false; t.simulations > 0 {
			t.pace()
		}
	}, t)
}

// Reading keeps garbage small while a history is read, and gives the history's
// memory back when done. It costs little, as a history holds no pointers to follow.
func Reading() (done func()) {
	if userPaces() {
		return func() {}
	}
	debug.FreeOSMemory()
	before := debug.SetGCPercent(3)
	return func() {
		debug.SetGCPercent(before)
		debug.FreeOSMemory()
	}
}

func userPaces() bool { return os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" }
