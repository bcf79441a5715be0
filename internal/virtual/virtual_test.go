package virtual_test

import (
	"runtime"
	"testing"
	"time"
	"weak"

	"github.com/faultshop/faultshop/internal/virtual"
)

// This rests on how the runtime keeps its timers, so a new Go may break it.
func TestAStoppedTimerSoonLetsGoOfItsMemory(t *testing.T) {
	virtual.In(t)(func() {
		var requests []weak.Pointer[[64]byte]
		for i := range 100 {
			request := new([64]byte)
			requests = append(requests, weak.Make(request))
			timeout := time.AfterFunc(time.Minute, func() { request[0]++ })
			defer time.AfterFunc(time.Duration(30+i)*time.Second, func() {}).Stop()
			timeout.Stop()
		}
		time.Sleep(time.Second)
		runtime.GC()
		for i, request := range requests {
			if request.Value() != nil {
				t.Errorf("request %d is still held", i)
				return
			}
		}
	})
}
