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
	"time"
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
		t.pacing = true
		go t.pace()
	}
}

// pace sets anew, after each collection, how much garbage is made before the next.
//
// By default the collector would run all the time beside a tiny history, and double
// the memory of a huge one, though a history holds no pointers to follow. Here only
// what it must scan counts, which is mostly the requests in flight.
func (t *Tuner) pace() {
	const mb = 1 << 20
	samples := []metrics.Sample{
		{Name: "/gc/cycles/total:gc-cycles"}, {Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}, {Name: "/gc/scan/stack:bytes"},
	}
	var paced uint64
	for ; t.goOnPacing(); time.Sleep(3 * time.Millisecond) {
		metrics.Read(samples)
		cycle, live, scanned, stacks := samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64(), samples[3].Value.Uint64()
		if cycle != paced {
			garbage := max(20*mb, min(3*scanned, 100*mb+scanned))
			debug.SetGCPercent(max(1, int(100*garbage/max(live+stacks, 4*mb))))
			paced = cycle
		}
	}
}

func (t *Tuner) goOnPacing() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pacing = t.simulations > 0
	return t.pacing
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
