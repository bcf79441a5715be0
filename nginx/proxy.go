package nginx

import (
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/upstream"
)

// proxy is proxy_pass with proxy_next_upstream.
func (k *worker) proxy(w http.ResponseWriter, r *http.Request, transport http.RoundTripper) {
	request := upstream.Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Header: r.Header}
	if r.Body != nil && r.ContentLength != 0 {
		var err error
		if request.Body, err = io.ReadAll(io.LimitReader(r.Body, protocol.MaxRequestBody+1)); err != nil {
			fail(w, http.StatusBadRequest)
			return
		}
		if len(request.Body) > protocol.MaxRequestBody {
			fail(w, http.StatusRequestEntityTooLarge)
			return
		}
	}
	if k.Retry != nil {
		r.Header["Connection"] = []string{"close"} // as in the config, and for its reason
	}
	if response, failure := k.tryPeers(r.Context(), transport, request); failure != 0 {
		fail(w, failure)
	} else {
		response.Relay(w)
	}
}

// tryPeers returns a gateway's response, or else the status of nginx's own.
func (k *worker) tryPeers(ctx context.Context, transport http.RoundTripper, r upstream.Request) (_ upstream.Response, failure int) {
	tries := 1
	if k.Retry != nil {
		tries = min(k.Retry.Attempts, len(k.Gateways))
	}
	var tried []*peer
	for {
		p := k.balancer.pick(tried, time.Now().Unix())
		if p == nil {
			return upstream.Response{}, http.StatusBadGateway
		}
		another, attempt := len(tried)+1 < tries, r
		if another {
			attempt.Header = maps.Clone(r.Header) // a gateway in the same process may change it
		}
		response, err := k.exchange(ctx, transport, p.Address, attempt)
		if ctx.Err() != nil {
			k.balancer.report(p, false, time.Now().Unix())
			return upstream.Response{}, statusClientClosed
		}
		// A 5xx answer counts against a gateway only if nginx moves on from it.
		again := another && (err != nil || retriesStatus(response.Status)) && (k.Retry.Writes || idempotent(r.Method) || unsent(err))
		k.balancer.report(p, again || err != nil, time.Now().Unix())
		switch {
		case again:
			tried = append(tried, p)
		case errors.Is(err, context.DeadlineExceeded):
			return upstream.Response{}, http.StatusGatewayTimeout
		case err != nil:
			return upstream.Response{}, http.StatusBadGateway
		default:
			return response, 0
		}
	}
}

func (k *worker) exchange(ctx context.Context, transport http.RoundTripper, host string, r upstream.Request) (upstream.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, k.Timeout)
	defer cancel()
	response, err := upstream.Exchange(ctx, transport, host, r, false)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err() // however the transport words it
	}
	return response, err
}

func retriesStatus(status int) bool {
	return status == http.StatusInternalServerError || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

func idempotent(method string) bool {
	return method != http.MethodPost && method != http.MethodPatch && method != "LOCK"
}

// unsent reports whether a request never left, so that even a write may go elsewhere.
func unsent(err error) bool {
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "dial"
}
