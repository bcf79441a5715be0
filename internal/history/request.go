package history

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
)

// A Request is one request of the load, as its client saw it.
type Request struct {
	// Planned is when it was due. Latency counts from then, so a generator that
	// falls behind cannot hide a slow shop.
	Planned, Latency time.Duration
	// LagMicros is how much later than planned it was sent.
	LagMicros     uint32
	User, Address uint32
	// Load is an index into the scenario's load.
	Load     uint16
	VIP      bool
	Attempts uint8
	Answer
}

// An Answer is what came back. The zero Answer is none at all.
type Answer struct {
	Status     uint16
	Outcome    Outcome
	RejectedBy Layer
	// Tags are for protocol.Dependencies, in that order.
	Tags [3]Reason
	// Null is a page with null in its body.
	Null bool
	// Untagged is a page with a part that has no tag, although its service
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

// A Layer is one more than an index into protocol.Layers, and 0 for none.
type Layer uint8

// LayerNamed returns the layer that has a name, or 0.
func LayerNamed(name string) Layer { return Layer(slices.Index(protocol.Layers[:], name) + 1) }

// A Reason is why a part of a page is not live, and an index into Reasons.
type Reason uint8

// Live is the Reason of a part with no tag.
const Live Reason = 0

// Reasons are the words of the tags. The last stands for any that is not the shop's.
var Reasons = [...]string{"", "breaker_open", "limited", "timeout", "error", "other"}

// Read classifies a response.
func Read(status int, header http.Header, body []byte) Answer {
	a := Answer{Status: uint16(status), RejectedBy: LayerNamed(protocol.Get(header, protocol.RejectedBy))}
	switch {
	case status == http.StatusTooManyRequests:
		a.Outcome = Rejected
	case status == http.StatusOK && a.RejectedBy == 0: // a rejection dressed as 200 is no page
		a.Outcome, a.Null = Fresh, bytes.Contains(body, []byte("null"))
		if tags := protocol.Get(header, protocol.Degraded); tags != "" {
			a.Outcome, a.Tags = Degraded, readTags(tags)
		}
	}
	return a
}

func readTags(header string) (tags [3]Reason) {
	for tag := range strings.SplitSeq(header, ",") {
		part, word, _ := strings.Cut(strings.TrimSpace(tag), "=")
		reason := slices.Index(Reasons[:], word)
		if reason <= 0 {
			reason = len(Reasons) - 1
		}
		if i := slices.Index(protocol.Dependencies[:], part); i >= 0 {
			tags[i] = Reason(reason)
		}
	}
	return tags
}
