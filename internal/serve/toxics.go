package serve

import (
	"encoding/json"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

// When a write to a connection fails, Toxiproxy stops reading from that
// connection's chain of toxics. A toxic that still holds data then blocks, and so
// does removing it, under a lock that the whole proxy needs: for seconds, or for
// ever. Callers who give up on a slow link make that likely.
//
// So the server runs each toxic with a buffer at the end of the chain, which
// always has room for what the chain holds.
const (
	toxicBuffer = 1024 // in chunks, as the latency toxic has
	chainBuffer = 4 * toxicBuffer
	// deadAfter is how long a connection may take no data before it is given up.
	deadAfter = time.Minute
)

// registerToxics replaces those that pass data on. timeout and reset_peer pass none.
func registerToxics() {
	toxics.Register("latency", new(buffered[toxics.LatencyToxic, *toxics.LatencyToxic]))
	toxics.Register("bandwidth", new(buffered[toxics.BandwidthToxic, *toxics.BandwidthToxic]))
	toxics.Register("slicer", new(buffered[toxics.SlicerToxic, *toxics.SlicerToxic]))
	toxics.Register("slow_close", new(buffered[toxics.SlowCloseToxic, *toxics.SlowCloseToxic]))
	toxics.Register("limit_data", new(buffered[toxics.LimitDataToxic, *toxics.LimitDataToxic]))
}

// A buffered is Toxiproxy's own toxic T, with the same attributes and effect.
type buffered[T any, P interface {
	*T
	toxics.Toxic
}] struct{ toxic T }

func (b *buffered[T, P]) MarshalJSON() ([]byte, error)    { return json.Marshal(b.toxic) }
func (b *buffered[T, P]) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, &b.toxic) }
func (b *buffered[T, P]) GetBufferSize() int              { return toxicBuffer }

func (b *buffered[T, P]) Pipe(stub *toxics.ToxicStub) {
	// Each of these has a buffer before it, so no buffer after means the chain's end.
	if cap(stub.Output) == 0 {
		buffer := make(chan *stream.StreamChunk, chainBuffer)
		go pump(buffer, stub.Output)
		stub.Output = buffer
	}
	// Toxiproxy does not always give a toxic its state, on a connection that is ending.
	if stateful, ok := any(&b.toxic).(toxics.StatefulToxic); ok && stub.State == nil {
		stub.State = stateful.NewState()
	}
	P(&b.toxic).Pipe(stub)
}

func pump(buffer <-chan *stream.StreamChunk, connection chan<- *stream.StreamChunk) {
	defer func() {
		close(connection)
		for range buffer { // until the chain ends
		}
	}()
	for chunk := range buffer {
		select {
		case connection <- chunk:
		case <-time.After(deadAfter):
			return
		}
	}
}
