package upstream

import (
	"context"
	"sync"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/task"
)

// spareRequests gives each attempt a request of its own, which its transport may change.
// Goroutines share a pool. Tasks run one at a time, and are spared its atomics.
type spareRequests struct{ ofTasks task.Spares[protocol.Request] }

var ofGoroutines = sync.Pool{New: func() any { return new(protocol.Request) }}

func (s *spareRequests) get(ctx context.Context) *protocol.Request {
	if _, isTask := ctx.(*task.Context); isTask {
		return s.ofTasks.Get()
	}
	return ofGoroutines.Get().(*protocol.Request)
}

func (s *spareRequests) put(ctx context.Context, r *protocol.Request) {
	if _, isTask := ctx.(*task.Context); isTask {
		s.ofTasks.Put(r)
	} else {
		ofGoroutines.Put(r)
	}
}
