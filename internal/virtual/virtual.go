// Package virtual gives a program virtual time.
//
// Go has it in testing/synctest: inside a bubble, the clock jumps ahead whenever
// every goroutine is waiting. A bubble needs a *testing.T, so a command that
// wants one runs as the only test of its own binary.
package virtual

import (
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/faultshop/faultshop/internal/tune"
)

// Time runs f in a bubble of its own. Several can run at once.
type Time func(f func())

// In returns virtual time inside a test.
func In(t *testing.T) Time {
	return func(f func()) {
		synctest.Test(t, func(*testing.T) {
			dropStoppedTimers()
			f()
		})
	}
}

// dropStoppedTimers has the bubble forget its stopped timers, twice in each of
// its seconds.
//
// Outside a bubble the runtime sees to that itself. Inside, a timeout of 30 s that
// was cancelled at once stays until it is due, and keeps its request's memory. The
// collector would walk through all of it again and again, and ten times the rate
// would cost twenty times the time. But the runtime does tidy up when a timer that
// has been moved comes due.
func dropStoppedTimers() {
	time.AfterFunc(time.Hour, dropStoppedTimers).Reset(500 * time.Millisecond)
}

// Main runs a command with its arguments, and exits with the code that it returns.
func Main(command func(args []string, virtual Time) int) {
	args := os.Args[1:]
	os.Args = os.Args[:1] // or package testing would read them as its flags
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{
		Name: "main",
		F: func(t *testing.T) {
			tuner := tune.New()
			os.Exit(command(args, func(f func()) {
				defer tuner.Simulating()()
				In(t)(f)
			}))
		},
	}}, nil, nil)
}
