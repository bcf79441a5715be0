// Package punctual sleeps for as long as it is asked to, and not a millisecond more.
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

// Sleep is [clock.Sleep], for a wait that a scenario has asked for.
func Sleep(ctx context.Context, d time.Duration) error {
	if _, virtual := ctx.(clock.Virtual); !virtual && d > 0 {
		defer setAlarm(d)()
	}
	return clock.Sleep(ctx, d)
}
