package protocol

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/text/language"

	"github.com/faultshop/faultshop/internal/protocol/token"
)

// A Handler serves requests. It may change a request, and must not keep it.
type Handler interface {
	Serve(ctx context.Context, r *Request) Reply
}

// HandlerFunc makes a function a Handler.
type HandlerFunc func(ctx context.Context, r *Request) Reply

// Serve calls f.
func (f HandlerFunc) Serve(ctx context.Context, r *Request) Reply { return f(ctx, r) }

// A Transport carries requests to instances. It may change a request, and does not keep it.
type Transport interface {
	Send(ctx context.Context, instance string, r *Request) (Reply, error)
}

// Errors of a Transport that callers tell apart.
var (
	// ErrUnsent means that the request never left, so that even a write may go elsewhere.
	ErrUnsent = errors.New("connection refused")
	// ErrSilent means that the request's Patience ran out.
	ErrSilent = errors.New("nothing came for too long")
)

// A Request is one call. On real runtimes it travels as HTTP: see http.go.
type Request struct {
	Method, Path, Query string
	Trace               Trace
	Token               *token.Bearer
	// Simulated is a load user's own address, which only nginx's listener for the harness believes.
	Simulated string
	// Address is the client's, as nginx saw it, and Secret proves that nginx says so.
	Address, Secret string
	// User is set by the gateway, from a token that it has checked.
	User string
	// Visitor is what a person or a program sends, and the load does not. It may be nil.
	Visitor *Visitor

	// TimeLeft, if set, is how long the sender will wait. It is no instant, since two machines' clocks differ.
	TimeLeft time.Duration

	// Patience, if set, is the longest that the sender waits for each piece of the answer.
	Patience time.Duration
	// Replay lets a read be sent again when a reused connection dies before the answer.
	Replay bool
	// Close asks for a connection that is not used again.
	Close bool

	// Notes are the callee's, for the record of its visit. They do not travel.
	Notes Notes
}

// A Visitor is the rest of an HTTP request. It is shared, so change only a copy.
type Visitor struct {
	// ID stands in for the load's number.
	ID                            string
	Accept, Language, ContentType string
	Body                          []byte
	// Peer is the address that the request really came from.
	Peer string
}

// Notes are what a service knows of a visit, and its answer does not show.
type Notes struct {
	Endpoint string
	// Queued is how long it waited for a limit or a worker.
	Queued time.Duration
	// Took is how long the whole visit took. Only a caller in the same process learns of it.
	Took time.Duration
	// Deadline is when TimeLeft runs out, by the callee's clock.
	Deadline time.Time
	// Refusal is the guard that turned it away, if one did.
	Refusal Result
	// Async is set on a copy whose onward calls nobody waits for.
	Async bool
}

// IsWrite reports whether sending the request twice may do its work twice.
func (r *Request) IsWrite() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// Visit returns the request's Visitor, or an empty one.
func (r *Request) Visit() Visitor {
	if r.Visitor == nil {
		return Visitor{}
	}
	return *r.Visitor
}

// Onward returns a request that r's callee makes in serving it, at one of its call sites.
func (r *Request) Onward(site int, method, path string) (next Request) {
	next.Method, next.Path = method, path
	next.Trace.follow(&r.Trace, site)
	if r.Notes.Async { // a site can be waited for by one request and not by the next, as when it renews a stale value
		next.Trace.Async, next.Trace.Path = true, next.Trace.Path.Of("async")
	}
	if r.Visitor != nil && r.Visitor.ID != "" {
		next.Visitor = &Visitor{ID: r.Visitor.ID}
	}
	return next
}

// WantsHTML reports whether a request comes from a browser.
func (r *Request) WantsHTML() bool {
	return r.Visitor != nil && strings.Contains(r.Visitor.Accept, "text/html")
}

// WantsChinese reports whether the language that a client likes best is Chinese.
func (r *Request) WantsChinese() bool { return r.Visitor != nil && PrefersChinese(r.Visitor.Language) }

// PrefersChinese reads an Accept-Language header.
func PrefersChinese(header string) bool {
	tags, _, _ := language.ParseAcceptLanguage(header)
	return len(tags) > 0 && strings.HasPrefix(tags[0].String(), "zh")
}

// A Reply is the answer to a request. The zero Reply is none at all: the caller
// has left, or the connection is dropped.
type Reply struct {
	Status int
	// Body is an [Encoder], or else a value for JSON. Nobody may change it.
	Body any
	// degraded is a pointer, to keep a Reply within the four words that Go passes
	// in registers. It is returned through every layer of every call.
	degraded *string
}

// Degraded lists the services whose part is not live, as in "price=timeout, ads=error".
func (r Reply) Degraded() string {
	if r.degraded == nil {
		return ""
	}
	return *r.degraded
}

// Tagged returns the reply with more tags.
func (r Reply) Tagged(tags string) Reply {
	if tags != "" {
		r.degraded = new(AddTags(r.Degraded(), tags))
	}
	return r
}

// OK reports whether the reply is a success.
func (r Reply) OK() bool { return r.Status/100 == 2 }
