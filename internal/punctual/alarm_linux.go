package punctual

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// setAlarm wakes Go's poller after d, which then looks at its timers. Nobody reads the alarm.
func setAlarm(d time.Duration) (stop func()) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return func() {} // the timer still goes off, a little late
	}
	alarm := os.NewFile(uintptr(fd), "alarm") // which hands it to the poller
	_ = unix.TimerfdSettime(fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil)
	return func() { alarm.Close() }
}
