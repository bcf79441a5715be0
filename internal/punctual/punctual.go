// Package punctual has sleeps on real runtimes end on time.
//
// On Linux an idle Go program waits for its timers in whole milliseconds. Each
// service's time would be half a millisecond too long, and a chain of them
// several: enough to fill a pool that keeps up in virtual time.
package punctual

import (
	"context"
	"time"

	"github.com/faultshop/faultshop/resilience/clock"
)

// longest bounds the alarms that are set at once. To a longer sleep, a millisecond is nothing.
const longest = time.Second

// Context returns a context under which [clock.Sleep] ends on time. It is not for virtual time, which always does.
func Context(ctx context.Context) context.Context {
	return clock.WithAlarm(ctx, func(d time.Duration) (stop func()) {
		if d > longest {
			return func() {}
		}
		return setAlarm(d)
	})
}
