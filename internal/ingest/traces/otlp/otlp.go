// Package otlp writes a run's requests as OTLP JSON, which Jaeger and Tempo take.
package otlp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/scenario/system"
	"github.com/faultshop/faultshop/internal/units"
)

// Options says which requests to write.
type Options struct {
	// Requests is the most to take, at random, of those planned in Window.
	Requests int
	Window   units.Window
	// Start is the time that the run is said to have begun.
	Start time.Time
}

// Counts says how much was written.
type Counts struct {
	// Planned is the requests in the window, and Chosen those that were taken. Traces is those of them that reached a service.
	Planned, Chosen, Traces, Spans int
}

// Write writes one JSON document, on one line. Each visit is a server span, under a client span of its caller.
func Write(w io.Writer, h *history.History, options Options) (Counts, error) {
	if h.Untraced {
		return Counts{}, errors.New("this run was saved without its calls; run the scenario again")
	}
	x := &export{History: h, start: options.Start, spans: make([][]span, len(h.Nodes)), visited: map[history.Attempt]visit{}}
	x.choose(options)
	unmatched := map[history.Attempt]history.Call{}
	for _, c := range h.Calls {
		if x.traces[c.Request] != "" {
			unmatched[history.Attempt{Request: c.Request, Path: c.Path}] = c
		}
	}
	var visits []history.Visit
	for _, v := range h.Visits.All() {
		if x.traces[v.Request] != "" {
			visits = append(visits, *v)
		}
	}
	// A visit and the one that it makes may begin at the same instant. A path comes after its parent.
	slices.SortStableFunc(visits, func(a, b history.Visit) int { return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Path, b.Path)) })
	for _, v := range visits {
		attempt := history.Attempt{Request: v.Request, Path: v.Path}
		call, recorded := unmatched[attempt]
		if !recorded {
			call = history.Call{At: v.At, Took: v.Took, Request: v.Request, Path: v.Path, Result: resultOf(v)}
		}
		delete(unmatched, attempt)
		x.served(v, x.sent(call))
	}
	for _, c := range h.Calls {
		if _, left := unmatched[history.Attempt{Request: c.Request, Path: c.Path}]; left {
			x.sent(c)
		}
	}
	x.Traces = len(x.arrived)
	return x.Counts, json.NewEncoder(w).Encode(x.document())
}

type export struct {
	*history.History
	Counts
	start time.Time
	rng   *rand.Rand
	// traces has the id of each request that was chosen.
	traces  map[int32]string
	arrived map[int32]bool
	visited map[history.Attempt]visit
	// spans is by node.
	spans [][]span
}

type visit struct {
	span string
	node uint16
}

// choose takes the same requests each time, but their ids depend on the start: two exports must not merge in one Jaeger.
func (x *export) choose(options Options) {
	var planned []int32
	for i, r := range x.Requests {
		if options.Window.Contains(r.Planned) {
			planned = append(planned, int32(i))
		}
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(planned), func(i, j int) { planned[i], planned[j] = planned[j], planned[i] })
	x.Planned, x.Chosen = len(planned), min(len(planned), options.Requests)
	x.rng = rand.New(rand.NewPCG(uint64(options.Start.UnixNano()), uint64(x.Scenario.Seed)))
	x.traces, x.arrived = map[int32]string{}, map[int32]bool{}
	for _, i := range planned[:x.Chosen] {
		x.traces[i] = x.id() + x.id()
	}
}

func (x *export) id() string { return fmt.Sprintf("%016x", x.rng.Uint64()|1) }

func resultOf(v history.Visit) protocol.Result {
	switch {
	case v.Status == http.StatusTooManyRequests:
		return protocol.TooMany
	case v.Status >= http.StatusInternalServerError:
		return protocol.ServerError
	}
	return protocol.Answered
}

func (x *export) span(request int32, path uint32, at, took time.Duration) span {
	x.Spans++
	p := x.Paths[path]
	return span{
		TraceID: x.traces[request], SpanID: x.id(), Name: system.Target{Service: p.Service, Endpoint: p.Endpoint}.String(),
		Start: x.start.Add(at).UnixNano(), End: x.start.Add(at + took).UnixNano(),
	}
}

// sent writes the caller's side of an attempt, and returns that span's id. It is empty if the load was the caller.
func (x *export) sent(c history.Call) string {
	path := x.Paths[c.Path]
	caller, traced := x.visited[history.Attempt{Request: c.Request, Path: path.Parent}]
	if !traced {
		return ""
	}
	s := x.span(c.Request, c.Path, c.At, c.Took)
	s.ParentSpanID, s.Kind, s.Attributes = caller.span, kindClient, []attribute{text("peer.service", path.Service)}
	switch {
	case c.Result.Refused():
		s.Kind = kindInternal // nothing was sent
	case path.Async:
		s.Kind = kindProducer
	}
	if path.Attempt > 1 {
		s.Attributes = append(s.Attributes, integer("http.request.resend_count", int64(path.Attempt)-1))
	}
	if c.Waited > 0 {
		s.Attributes = append(s.Attributes, integer("faultshop.waited_us", int64(c.Waited)))
	}
	if c.Result != protocol.Answered {
		s.Status = status{Code: statusError, Message: c.Result.String()}
	}
	x.spans[caller.node] = append(x.spans[caller.node], s)
	return s.SpanID
}

func (x *export) served(v history.Visit, parent string) {
	path := x.Paths[v.Path]
	s := x.span(v.Request, v.Path, v.At, v.Took)
	s.ParentSpanID, s.Kind, s.Name = parent, kindServer, cmp.Or(path.Endpoint, path.Service)
	if path.Async {
		s.Kind = kindConsumer
	}
	abandoned := !v.OK() && resultOf(v) == protocol.Answered && (v.Status == 0 || v.Status == statusClientLeft)
	if !abandoned {
		s.Attributes = append(s.Attributes, integer("http.response.status_code", int64(v.Status)))
	}
	if v.Status >= http.StatusInternalServerError || abandoned && parent == "" {
		s.Status = status{Code: statusError}
	}
	if v.Queued > 0 {
		s.Attributes = append(s.Attributes, integer("faultshop.queued_us", int64(v.Queued)))
	}
	if parent == "" && x.Chosen < x.Planned {
		share := strconv.FormatFloat(float64(x.Chosen)/float64(x.Planned), 'g', 4, 64)
		s.Attributes = append(s.Attributes, text("sampler.type", "probabilistic"), text("sampler.param", share))
	}
	x.arrived[v.Request] = true
	x.visited[history.Attempt{Request: v.Request, Path: v.Path}] = visit{s.SpanID, v.Node}
	x.spans[v.Node] = append(x.spans[v.Node], s)
}

// statusClientLeft is nginx's code for a request whose caller did not wait for the answer.
const statusClientLeft = 499

func (x *export) document() document {
	d := document{ResourceSpans: []resourceSpans{}}
	for i, spans := range x.spans {
		if node := x.Nodes[i]; len(spans) > 0 {
			d.ResourceSpans = append(d.ResourceSpans, resourceSpans{
				Resource:   resource{[]attribute{text("service.name", node.Role), text("service.instance.id", node.Name)}},
				ScopeSpans: []scopeSpans{{Scope: scope{"faultshop"}, Spans: spans}},
			})
		}
	}
	return d
}
