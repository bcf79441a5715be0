package virtual

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// A tuner suits Go's runtime to simulations while any are running. It leaves
// alone whatever the user has set in the environment.
type tuner struct {
	mu      sync.Mutex
	bubbles int
	cores   int
	ballast []byte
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

	// A simulation makes garbage at a steady rate, beside a history that may be
	// tiny or huge. By default the collector would run all the time for the first,
	// and double the memory of the second. The ballast is never touched, so it takes
	// no memory; with it, a collection comes after 30 MB plus a tenth of the history.
	if t.ballast == nil && os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		t.ballast = make([]byte, 300<<20)
		debug.SetGCPercent(10)
	}
}
