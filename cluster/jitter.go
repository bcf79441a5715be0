package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"time"
)

// Jitter shortens d by up to a quarter, by a hash of name.
//
// Nodes with different names thus drift apart instead of retrying in step,
// while a simulated run stays repeatable. The result is an odd number of
// nanoseconds, which keeps timers off the round instants of a timeline.
func Jitter(name string, d time.Duration) time.Duration {
	sum := sha256.Sum256([]byte(name))
	cut := binary.BigEndian.Uint64(sum[:]) % uint64(d/4+1)
	return (d - time.Duration(cut) - 1) | 1
}
