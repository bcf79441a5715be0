package protocol_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/protocol"
)

// This counts arrivals at a real server whose connections die, behind the real net/http.
func TestAReadIsSentOnceUnlessReplayIsOn(t *testing.T) {
	const idle = 3
	for replay, want := range map[bool]int32{false: 1, true: idle + 1} {
		g := NewWithT(t)
		var arrivals atomic.Int32
		var together sync.WaitGroup
		together.Add(idle)
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/warm" {
				together.Done()
				together.Wait()
				return
			}
			arrivals.Add(1)
			panic(http.ErrAbortHandler)
		}))
		defer server.Close()
		transport := &http.Transport{MaxIdleConnsPerHost: idle}
		get := func(path string) error {
			request := &protocol.Request{Method: http.MethodGet, Path: path, Replay: replay}
			_, err := protocol.HTTPTransport{RoundTripper: transport}.Send(t.Context(), server.Listener.Addr().String(), request)
			return err
		}
		var warming sync.WaitGroup
		for range idle {
			warming.Go(func() { g.Expect(get("/warm")).To(Succeed()) })
		}
		warming.Wait()

		g.Expect(get("/die")).NotTo(Succeed())
		g.Expect(arrivals.Load()).To(Equal(want), "replay: %v", replay)
	}
}

func TestBodies(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, strings.Repeat(string(body), 1024))
	}))
	defer server.Close()
	echo := func(n int) ([]byte, error) {
		request := &protocol.Request{Method: http.MethodPost, Path: "/", Visitor: &protocol.Visitor{Body: make([]byte, n)}}
		reply, err := protocol.HTTPTransport{RoundTripper: server.Client().Transport}.Send(t.Context(), server.Listener.Addr().String(), request)
		return reply.Encode(request, http.Header{}), err
	}
	g.Expect(echo(0)).To(BeEmpty())
	g.Expect(echo(1024)).To(HaveLen(protocol.MaxReplyBody))
	g.Expect(echo(1025)).Error().To(MatchError(ContainSubstring("larger than the limit")))
}

func TestEachAttemptOfAProbeKeepsItsLuckOverHTTP(t *testing.T) {
	var probe protocol.Request
	probe.Rename(protocol.ProbePrefix + "web-1-1")
	for attempt := 1; attempt <= 2; attempt++ {
		sent := probe.Onward(0, http.MethodGet, "/")
		sent.Trace.Try(attempt, protocol.Own)
		got, _ := protocol.ReadRequest(sent.HTTP("db-1"))
		NewWithT(t).Expect(got.Trace.Random(7)).To(Equal(sent.Trace.Random(7)))
	}
}

// A tardy context's deadline has passed, and its timer goes off only when somebody waits for it.
type tardy struct {
	context.Context
	end func()
}

func (tardy) Deadline() (time.Time, bool) { return time.Now().Add(-time.Microsecond), true }

func (c tardy) Done() <-chan struct{} {
	c.end()
	return c.Context.Done()
}

type answersAtOnce struct{}

func (answersAtOnce) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func TestAnAnswerAfterTheDeadlineIsLate(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	request := &protocol.Request{Method: http.MethodGet, Path: "/"}
	_, err := protocol.HTTPTransport{RoundTripper: answersAtOnce{}}.Send(tardy{ctx, cancel}, "db-1", request)
	NewWithT(t).Expect(err).To(MatchError(context.Canceled))
}
