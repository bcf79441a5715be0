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
func New() *Tuner {
	runtime.MemProfileRate = 0 // on by default in a program that links package testing
	return &Tuner{cores: runtime.GOMAXPROCS(0)}
}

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

// pace sets how much garbage is made before the next collection. It does so
// again after each one, for as long as a simulation is running.
//
// By default the collector would run all the time beside a tiny history, and double
// the memory of a huge one, though a history holds no pointers to follow. Its real
// work is the requests in flight, and their stacks are a measure of that.
func (t *Tuner) pace() {
	const mb = 1 << 20
	sizes := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(sizes)
	live, stacks := sizes[0].Value.Uint64(), sizes[1].Value.Uint64()
	garbage := max(20*mb, min(10*stacks, 200*mb+stacks))
	debug.SetGCPercent(max(5, int(100*garbage/max(live+stacks, 4*mb))))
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
