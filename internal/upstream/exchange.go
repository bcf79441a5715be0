// Package upstream is how one node calls another: it picks an instance, makes
// one HTTP exchange with it, and keeps the guards around that in step with the rules.
package upstream

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// MaxBody is the largest response that a node reads from another.
const MaxBody = 1 << 20

// A Request is held whole, so that it can be sent again.
type Request struct {
	Method, Path, Query string
	Header              http.Header
	Body                []byte
}

// IsWrite reports whether sending the request twice may do its work twice.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// A Response has been read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Relay passes the response on as the answer to a request of one's own.
func (r Response) Relay(w http.ResponseWriter) {
	header := w.Header()
	for name, values := range r.Header {
		if name != "Connection" && name != "Keep-Alive" { // those are about one hop
			header[name] = values
		}
	}
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body)
}

var (
	identity    = []string{"identity"}
	errTooLarge = fmt.Errorf("the response is larger than the limit of %d KiB", MaxBody>>10)
)

// Exchange sends a request to a host, and reads the answer.
//
// When a reused connection dies before the answer, net/http silently sends a
// read again, on each idle connection in turn. That is a retry which nobody
// asked for, so it happens only if replay is set.
func Exchange(ctx context.Context, transport http.RoundTripper, host string, r Request, replay bool) (Response, error) {
	out := http.Request{
		Method: r.Method, Header: r.Header,
		URL: &url.URL{Scheme: "http", Host: host, Path: r.Path, RawQuery: r.Query},
	}
	if len(r.Body) > 0 || !replay {
		// net/http never replays a body that it cannot rewind, even an empty one.
		out.Body, out.ContentLength, out.TransferEncoding = io.NopCloser(bytes.NewReader(r.Body)), int64(len(r.Body)), identity
	}
	answer, err := transport.RoundTrip(out.WithContext(ctx))
	if err != nil {
		return Response{}, err
	}
	defer answer.Body.Close()
	body, err := readAll(answer, r.Method)
	return Response{answer.StatusCode, answer.Header, body}, err
}

func readAll(answer *http.Response, method string) ([]byte, error) {
	if n := answer.ContentLength; n >= 0 && n <= MaxBody && method != http.MethodHead {
		body := make([]byte, n)
		_, err := io.ReadFull(answer.Body, body)
		return body, err
	}
	body, err := io.ReadAll(io.LimitReader(answer.Body, MaxBody+1))
	if len(body) > MaxBody {
		return nil, errTooLarge
	}
	return body, err
}
