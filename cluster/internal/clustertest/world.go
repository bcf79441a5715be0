package clustertest

import (
	"testing"
	"testing/synctest"
	"time"
)

// A World is the running test, with its kind of time.
type World struct {
	*testing.T
	// Virtual is true in the in-memory run, where time limits are exact. On
	// the wall clock they only catch a hang, since the machine may be busy.
	Virtual bool
}

// Within fails the test unless done turns true in time.
func (w World) Within(limit time.Duration, what string, done func() bool) {
	w.Helper()
	if !w.Virtual {
		limit += 5 * time.Second
	}
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) >= limit {
			w.Fatalf("not within %v: %s", limit, what)
		}
	}
}

// Go runs f in the background. The test's end cancels its context, then waits for f.
func (w World) Go(f func()) {
	done := make(chan struct{})
	w.Cleanup(func() { <-done })
	go func() {
		defer close(done)
		f()
	}()
}

// Must stops the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func both(t *testing.T, realName string, inMemory, forReal func(World)) {
	t.Parallel()
	t.Run("memory", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { inMemory(World{t, true}) })
	})
	t.Run(realName, func(t *testing.T) { forReal(World{t, false}) })
}
