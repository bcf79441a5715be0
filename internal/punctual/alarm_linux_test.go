package punctual

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestASleepHoldsItsAlarmUntilItEnds(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- Sleep(ctx, time.Hour) }()
	g.Eventually(alarms, 10*time.Second).Should(Equal(1))
	cancel()
	g.Expect(<-ended).To(MatchError(context.Canceled))
	g.Expect(alarms()).To(BeZero())
}

func alarms() (n int) {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); target == "anon_inode:[timerfd]" {
			n++
		}
	}
	return n
}
