package protocol

import (
	"bytes"
	"cmp"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/faultshop/faultshop/internal/protocol/token"
	"github.com/faultshop/faultshop/internal/random"
)

// This file turns requests and replies into HTTP and back.

// Headers, in the canonical form that indexes an http.Header.
const (
	// RequestID follows a request through every node, and Attempt carries the rest of its [Trace].
	RequestID = "X-Request-Id"
	Attempt   = "X-Attempt"
	// These carry the fields of a [Request]: Simulated, Address, Secret and User.
	SimulatedAddress = "X-Simulated-Address"
	ClientAddress    = "X-Real-Ip"
	EdgeSecret       = "X-Edge-Secret"
	User             = "X-User"
	// TimeLeft carries that field, in milliseconds and rounded up.
	TimeLeft = "X-Time-Left-Ms"

	// Degraded lists the parts of an answer that are not live, with the reasons.
	Degraded = "X-Degraded"
	// RejectedBy names the layer that refused a request.
	RejectedBy = "X-Rejected-By"
)

// Limits on a request from outside.
const (
	MaxRequestHeader = 16 << 10
	MaxRequestBody   = 64 << 10
)

// Get is h.Get for a name that is already canonical, without the cost of making sure.
func Get(h http.Header, name string) string {
	if values := h[name]; len(values) > 0 {
		return values[0]
	}
	return ""
}

// ID returns what the request is known by in logs, and in the header [RequestID].
func (r *Request) ID() string {
	if r.Trace.Request == Outside {
		return r.Visit().ID
	}
	return strconv.Itoa(int(r.Trace.Request))
}

var identity = []string{"identity"}

// HTTP returns the request as net/http sends it to a host.
func (r *Request) HTTP(host string) *http.Request {
	visitor, header := r.Visit(), make(http.Header, 6)
	values := make([]string, 0, 12)
	set := func(name, value string) {
		if value != "" {
			values = append(values, value)
			header[name] = values[len(values)-1 : len(values) : len(values)]
		}
	}
	set(RequestID, r.ID())
	if r.Trace.Request != Outside || r.Trace.Key != 0 || r.Trace.Attempt > 0 {
		set(Attempt, r.Trace.header())
	}
	if r.Token != nil {
		set("Authorization", "Bearer "+r.Token.Signed())
	}
	set(SimulatedAddress, r.Simulated)
	set(ClientAddress, r.Address)
	if set(EdgeSecret, r.Secret); r.Secret != "" {
		set("X-Forwarded-For", r.Address) // as nginx does
	}
	set(User, r.User)
	if r.TimeLeft > 0 {
		set(TimeLeft, strconv.FormatInt(int64((r.TimeLeft+time.Millisecond-1)/time.Millisecond), 10))
	}
	set("Accept", visitor.Accept)
	set("Accept-Language", visitor.Language)
	set("Content-Type", visitor.ContentType)

	target := &url.URL{Scheme: "http", Host: host, Path: r.Path, RawQuery: r.Query}
	out := &http.Request{Method: r.Method, Header: header, Close: r.Close, URL: target}
	// When a reused connection dies before the answer, net/http silently sends a
	// read again. It never does so with a body that it cannot rewind, even an empty one.
	if len(visitor.Body) > 0 || !r.Replay {
		out.Body, out.ContentLength, out.TransferEncoding = io.NopCloser(bytes.NewReader(visitor.Body)), int64(len(visitor.Body)), identity
	}
	return out
}

// ReadRequest reads a request that came over HTTP. If it cannot, the reply says why.
func ReadRequest(in *http.Request) (*Request, Reply) {
	// An escaped slash could be read as one segment or as two, and each layer might choose differently.
	if strings.Contains(strings.ToLower(in.URL.RawPath), "%2f") {
		return nil, Fail(http.StatusBadRequest, "the path holds an escaped slash")
	}
	h := in.Header
	visitor := &Visitor{Accept: Get(h, "Accept"), Language: Get(h, "Accept-Language"), ContentType: Get(h, "Content-Type")}
	visitor.Peer, _, _ = net.SplitHostPort(in.RemoteAddr)
	if in.ContentLength != 0 {
		var err error
		if visitor.Body, err = io.ReadAll(http.MaxBytesReader(nil, in.Body, MaxRequestBody)); err != nil {
			return nil, Fail(http.StatusRequestEntityTooLarge, "the body is cut short, or larger than the limit of 64 KiB")
		}
	}
	r := &Request{
		Method: in.Method, Path: in.URL.Path, Query: in.URL.RawQuery, Visitor: visitor,
		Address: Get(h, ClientAddress), Secret: Get(h, EdgeSecret), User: Get(h, User),
	}
	if id, err := strconv.ParseUint(Get(h, RequestID), 10, 31); err == nil {
		r.Trace = readTrace(int32(id), Get(h, Attempt))
	} else {
		r.Rename(Get(h, RequestID))
		sent := readTrace(Outside, Get(h, Attempt))
		r.Trace.Key, r.Trace.Path = sent.Key, cmp.Or(sent.Path, r.Trace.Path) // so that each attempt has its own luck
	}
	if left := Get(h, TimeLeft); left != "" {
		ms, _ := strconv.ParseUint(left, 10, 32) // anything else is no deadline
		r.TimeLeft = time.Duration(ms) * time.Millisecond
	}
	if scheme, signed, _ := strings.Cut(Get(h, "Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		r.Token = token.Presented(signed)
	}
	if simulated := Get(h, SimulatedAddress); simulated != "" {
		if address, err := netip.ParseAddr(simulated); err == nil {
			r.Simulated = address.String()
		}
	}
	return r, Reply{}
}

// Rename makes the request one from outside, with an id of its own.
func (r *Request) Rename(id string) {
	visitor := r.Visit()
	visitor.ID = id
	r.Visitor, r.Trace = &visitor, Trace{Request: Outside, Path: random.Source(0).Of(id)}
}

// Encode returns the body of the reply to r, and sets its headers.
func (reply Reply) Encode(r *Request, h http.Header) []byte {
	if reply.Degraded() != "" {
		h[Degraded] = []string{reply.Degraded()}
	}
	switch body := reply.Body.(type) {
	case nil:
		return nil
	case Encoder:
		return body.Encode(r, h)
	default:
		return EncodeJSON(body, h)
	}
}

// Write sends the reply to r. With no reply, it drops the connection.
func (reply Reply) Write(w http.ResponseWriter, r *Request) {
	if reply.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	body := reply.Encode(r, w.Header())
	w.WriteHeader(reply.Status)
	_, _ = w.Write(body) // only a client that has left can make this fail
}

// OverHTTP serves a Handler to HTTP clients.
func OverHTTP(handler Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		r, reply := ReadRequest(in)
		if r != nil {
			// This lets net/http see first whether the caller has left already, as it has after a pause.
			// Otherwise the request would race that news to the services behind.
			runtime.Gosched()
			reply = handler.Serve(in.Context(), r)
		}
		if reply.Status != 0 || in.Context().Err() == nil {
			reply.Write(w, r)
		}
	})
}
