package history

import (
	"time"
)

// A Request is one request of the load, as its client saw it.
type Request struct {
	// Planned is when it was due. Latency counts from then, so a generator that
	// falls behind cannot hide a slow shop.
	Planned, Latency time.Duration
	// Lag is how much later than planned it was sent.
	Lag           Micros
	User, Address uint32
	// Load is an index into the scenario's load.
	Load     uint16
	VIP      bool
	Attempts uint8
	Answer
}

// Late reports whether a request took as long as the SLO, or longer. Only virtual
// time has one that takes exactly that, and on a real wire it would be a little over.
func (r *Request) Late(slo time.Duration) bool { return r.Latency >= slo }

// An Answer is what came back. The zero Answer is none at all.
type Answer struct {
	// Mark is an index into the history's Marks.
	Mark    uint32
	Status  uint16
	Outcome Outcome
	// Untagged is an answer with a part that has no tag, although its service
	// never answered this request.
	Untagged bool
}

// An Outcome is what a request came to.
type Outcome uint8

// The outcomes.
const (
	Failed Outcome = iota
	Fresh
	Degraded
	Rejected
)

// Outcomes lists them from best to worst.
var Outcomes = [...]Outcome{Fresh, Degraded, Rejected, Failed}

func (o Outcome) String() string { return [...]string{"failed", "fresh", "degraded", "rejected"}[o] }

// Served reports whether the client got a page.
func (o Outcome) Served() bool { return o == Fresh || o == Degraded }
