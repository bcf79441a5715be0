//go:build !linux

package punctual

import "time"

// setAlarm does nothing, since Go's timers need no help here.
func setAlarm(time.Duration) (stop func()) { return func() {} }
