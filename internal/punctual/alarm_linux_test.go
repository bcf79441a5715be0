package punctual

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/resilience/clock"
)

func TestASleepHoldsItsAlarmUntilItEnds(t *testing.T) {
	g := NewWithT(t)
	ctx, cancel := context.WithCancel(Context(t.Context()))
	defer cancel()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for clock.Sleep(ctx, longest) == nil {
		}
	}()
	g.Eventually(alarms, 10*time.Second).Should(Equal(1))
	cancel()
	<-ended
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
