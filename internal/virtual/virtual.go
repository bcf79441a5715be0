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
)

// Time runs f in a bubble of its own. Several can run at once.
type Time func(f func())

// In returns virtual time inside a test.
func In(t *testing.T) Time {
	return func(f func()) { synctest.Test(t, func(*testing.T) { f() }) }
}

// Main runs a command with its arguments, and exits with the code that it returns.
func Main(command func(args []string, virtual Time) int) {
	args := os.Args[1:]
	os.Args = os.Args[:1] // or package testing would read them as its flags
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{
		Name: "main",
		F:    func(t *testing.T) { os.Exit(command(args, new(tuner).around(In(t)))) },
	}}, nil, nil)
}
