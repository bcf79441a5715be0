package protocol

import "time"

// Tick is the grain of planned starts and of service times. It is finer than a
// real sleep can be, so the real runtimes never notice it.
//
// In virtual time it keeps requests apart. Timers that are due at the same
// instant fire in no set order, so each request has its own Phase within a tick,
// and does all that it does at that phase. Two requests then never reach a guard
// at the same instant, and the run repeats exactly.
const Tick = 100 * time.Microsecond

// Phase returns a request's place within each tick. The first microsecond is
// left to the timeline.
func Phase(request int) time.Duration {
	return time.Microsecond + time.Duration(request)%(Tick-time.Microsecond)
}
