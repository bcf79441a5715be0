package protocol

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/faultshop/faultshop/internal/random"
)

// Outside is the Request of a trace that the load did not start.
const Outside = -1

// ProbePrefix begins the id of a probe, which is from outside.
const ProbePrefix = "probe-"

// A Trace says which call of which request this is.
type Trace struct {
	// Request is the load's number for it, or Outside.
	Request int32
	// Shift is added to Request for its random draws. That number depends on how fast closed loops have gone, and the sum does not.
	Shift int32 `json:"-"`
	// Key is what the request is about, for caches.
	Key uint32
	// Path is a hash of every call site and attempt on the way here. Parent is the caller's own.
	Path, Parent random.Source
	// Site numbers the calls that the caller makes for one request, and Attempt the tries of each, from 1.
	Site    uint32
	Attempt uint8
	// Async is set if the caller does not wait for the answer.
	Async bool
	Cause Cause
	// Salt tells apart calls that come with the same trace, as those of a user's program do. It does not travel.
	Salt uint8 `json:"-"`
}

// A Cause is why an attempt was made. The numbers are part of the saved format.
type Cause uint8

// The causes. Own is a caller's first attempt, or its retry.
const (
	Own Cause = iota
	Hedge
	MeshRetry
)

// follow makes a blank trace that of a call which is made in serving another.
func (t *Trace) follow(serving *Trace, site int) {
	t.Request, t.Shift, t.Key, t.Site = serving.Request, serving.Shift, serving.Key, uint32(site)
	t.Path, t.Parent = serving.Path.N(site), serving.Path
}

// Try turns the trace of a call into that of one attempt at it.
func (t *Trace) Try(attempt int, cause Cause) {
	t.Path, t.Attempt, t.Cause = t.Path.N(attempt), uint8(attempt), cause
	if cause != Own {
		t.Path = t.Path.N(int(cause))
	}
}

// Random narrows a source to this call. So two calls to one service fare
// independently, and changing a guard changes no other call's draws.
func (t Trace) Random(source random.Source) random.Source {
	return (source ^ t.Path ^ random.Source(t.Salt)).N(int(t.Request + t.Shift))
}

// position is all of a Trace but its Request, as it travels in the header [Attempt].
type position struct {
	Shift        int32
	Key          uint32
	Path, Parent random.Source
	Site         uint32
	Attempt      uint8
	// Flags has Async in its lowest bit, and the Cause above that.
	Flags uint8
}

func (t Trace) header() string {
	flags := uint8(t.Cause) << 1
	if t.Async {
		flags |= 1
	}
	b, _ := binary.Append(nil, binary.BigEndian, position{t.Shift, t.Key, t.Path, t.Parent, t.Site, t.Attempt, flags}) // its size is fixed
	return base64.RawURLEncoding.EncodeToString(b)
}

// readTrace reads the header. Without a good one, the call is the first of its request.
func readTrace(request int32, header string) Trace {
	var p position
	if b, err := base64.RawURLEncoding.DecodeString(header); err == nil {
		_, _ = binary.Decode(b, binary.BigEndian, &p) // it leaves p alone if b is short
	}
	return Trace{request, p.Shift, p.Key, p.Path, p.Parent, p.Site, p.Attempt, p.Flags&1 == 1, Cause(p.Flags >> 1), 0}
}
