package nginx

import (
	"net/http"
	"net/netip"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/faultshop/faultshop/cluster/discovery"
	"github.com/faultshop/faultshop/internal/nap"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/rules"
)

// A Model behaves as nginx does under the config that an [Agent] renders. It
// is the listener for the harness; [Model.Public] is the other one.
//
// It starts no goroutines, and changes the header of the request it is given.
type Model struct {
	transport http.RoundTripper
	secret    []string
	lastID    atomic.Uint64
	worker    atomic.Pointer[worker]

	mu         sync.Mutex         // also guards the worker's zone
	inProgress map[netip.Addr]int // the zone of limit_conn
}

// A worker serves under one version of the config. As in a reload, a request
// stays with the worker that accepted it.
type worker struct {
	settings
	zone     *zone
	balancer *balancer
}

// NewModel returns a model that reaches the gateways through transport and
// proves itself to them with secret. Call [Model.Apply] before it serves.
func NewModel(transport http.RoundTripper, secret string) *Model {
	return &Model{transport: transport, secret: []string{secret}, inProgress: map[netip.Addr]int{}}
}

// Apply is a reload. The limits remember their clients, unless limit_req
// changes its key; what was known of the gateways' health is forgotten. If
// nothing has changed, or there is an error, all stays as it was.
func (m *Model) Apply(r rules.Nginx, gateways []discovery.Instance) error {
	s, err := newSettings(r, gateways)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	old := m.worker.Load()
	if old != nil && reflect.DeepEqual(old.settings, s) {
		return nil
	}
	next := &worker{settings: s, zone: newZone(), balancer: newBalancer(s)}
	if old != nil && old.LimitReq != nil && s.LimitReq != nil && old.LimitReq.Key == s.LimitReq.Key {
		next.zone = old.zone
	}
	m.worker.Store(next)
	return nil
}

// Public returns the listener for everybody else, which shares the model's limits.
func (m *Model) Public() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// The last five are about one hop, and only real clients send them.
		for _, name := range []string{protocol.SimulatedAddress, protocol.Attempt, "Connection", "Keep-Alive", "Expect", "Te", "Upgrade"} {
			delete(r.Header, name)
		}
		r.Header[protocol.RequestID] = []string{"edge-" + strconv.FormatUint(m.lastID.Add(1), 16)}
		m.ServeHTTP(w, r)
	})
}

// ServeHTTP takes a request through nginx's phases, in nginx's order. A
// request that limit_conn rejects has therefore been charged to limit_req, and
// one that limit_req holds back is not yet in progress.
func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	worker := m.worker.Load()
	switch {
	case headerSize(r) > protocol.MaxRequestHeader:
		fail(w, http.StatusBadRequest)
		return
	case r.ContentLength > protocol.MaxRequestBody:
		fail(w, http.StatusRequestEntityTooLarge)
		return
	case r.URL.Path == HealthPath:
		w.WriteHeader(http.StatusNoContent)
		return
	}
	client := m.stamp(r)

	if limit := worker.LimitReq; limit != nil {
		m.mu.Lock()
		delay, ok := worker.zone.admit(limit, client, time.Now())
		m.mu.Unlock()
		if !ok {
			protocol.Reject(w, r, protocol.Nginx, worker.RejectStatus, retryAfter(limit))
			return
		}
		if delay > 0 && !nap.For(r.Context(), delay) {
			fail(w, statusClientClosed)
			return
		}
	}
	if worker.LimitConn > 0 {
		if !m.enter(client, worker.LimitConn) {
			protocol.Reject(w, r, protocol.Nginx, worker.RejectStatus, connRetryAfter)
			return
		}
		defer m.leave(client)
	}
	worker.proxy(w, r, m.transport)
}

// stamp finds the client's address, and sets the headers that vouch for it.
func (m *Model) stamp(r *http.Request) netip.Addr {
	address := r.Header[protocol.SimulatedAddress]
	client, err := netip.ParseAddr(protocol.Get(r.Header, protocol.SimulatedAddress))
	if err != nil {
		remote, _ := netip.ParseAddrPort(r.RemoteAddr) // callers in memory have none, and share the zero address
		client = remote.Addr()
		address = []string{client.String()}
	}
	delete(r.Header, protocol.SimulatedAddress)
	r.Header[protocol.ClientAddress] = address[:1:1]
	r.Header["X-Forwarded-For"] = address[:1:1]
	r.Header[protocol.EdgeSecret] = m.secret
	return client
}

func (m *Model) enter(client netip.Addr, limit int) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inProgress[client] >= limit {
		return false
	}
	m.inProgress[client]++
	return true
}

func (m *Model) leave(client netip.Addr) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.inProgress[client]--; m.inProgress[client] == 0 {
		delete(m.inProgress, client)
	}
}

func headerSize(r *http.Request) int {
	size := len(r.URL.Path) + len(r.URL.RawQuery)
	for name, values := range r.Header {
		for _, value := range values {
			size += len(name) + len(": \r\n") + len(value)
		}
	}
	return size
}

// statusClientClosed is what nginx logs for a client that left before the answer.
const statusClientClosed = 499

func fail(w http.ResponseWriter, status int) { protocol.Fail(w, status, http.StatusText(status)) }
