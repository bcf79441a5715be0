package explain

import (
	"cmp"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
)

// An attempt is one try at a call, with the word of its caller and of its callee.
type attempt struct {
	link *link
	path *history.Path
	// call is nil if the visit says everything, and visit is nil if nothing arrived.
	call  *history.Call
	visit *history.Visit
	// It waited from begin until at, and its caller had the result at end.
	begin, at, end time.Duration
	// result is the caller's, and refusal the guard at the callee's door that turned it away.
	result, refusal protocol.Result
	// resent is set if the caller's guards never knew of it: a proxy, or the connection, sent the call again.
	resent bool

	// parent is nil for a call by the load, and for one whose caller was killed before it could record its visit.
	parent, lastChild, previousSibling *attempt
	assessment
}

// children yields the calls that the attempt's callee made for it.
func (a *attempt) children(yield func(*attempt) bool) {
	for child := a.lastChild; child != nil && yield(child); {
		child = child.previousSibling
	}
}

// node returns the instance that made the attempt, if that is known.
func (a *attempt) node() (int, bool) {
	switch {
	case a.link.from.hidden, a.path.Parent == history.NoPath:
	case a.call != nil:
		return int(a.call.Node), true
	case a.parent != nil && a.parent.visit != nil:
		return int(a.parent.visit.Node), true
	}
	return 0, false
}

// last reports whether no attempt followed.
func (a *attempt) last() bool { return !a.resent && (a.call == nil || a.call.Last) }

// A tracer joins the rows of a history into a tree of attempts for each request.
type tracer struct {
	h        *history.History
	graph    *graph
	visits   *requestIndex
	calls    *requestIndex
	refusals *requestIndex
	depths   []int32

	// The rest is about one request. latest has its last attempt on each path, and latestTo its last to each service.
	rows             []row
	arrivals         []history.Visit
	attempts         []attempt
	client           history.Call
	root             *attempt
	latest, latestTo []*attempt
}

// A row is one of the Calls or of the arrivals, by its index. Of those at one instant, a lower rank caused a higher.
type row struct {
	at    time.Duration
	rank  int32
	path  uint32
	index int32
}

func (r row) isVisit() bool { return r.rank%2 == 1 }

func (r row) compare(other row) int {
	if r.at != other.at {
		return cmp.Compare(r.at, other.at)
	}
	return int(r.rank - other.rank)
}

func newTracer(h *history.History, g *graph) *tracer {
	t := &tracer{
		h: h, graph: g, depths: make([]int32, len(h.Paths)),
		visits:   newRequestIndex(h.Visits.Len(), len(h.Requests), h.Visits.RequestOf),
		calls:    newRequestIndex(len(h.Calls), len(h.Requests), func(i int) int32 { return h.Calls[i].Request }),
		refusals: newRequestIndex(len(h.Refusals), len(h.Requests), func(i int) int32 { return h.Refusals[i].Request }),
		latest:   make([]*attempt, len(h.Paths)), latestTo: make([]*attempt, len(g.services)),
	}
	for i, l := range g.byPath {
		if l != nil { // callers come after their callees
			t.depths[i] = int32(len(g.services) - l.to.index)
		}
	}
	return t
}

// traces yields each request with its attempts, a parent before its children. They are good until yield returns.
func (t *tracer) traces() iter.Seq2[*history.Request, []attempt] {
	return func(yield func(*history.Request, []attempt) bool) {
		for id := range t.h.Requests {
			t.gather(id)
			t.join(id)
			if !yield(&t.h.Requests[id], t.attempts) {
				return
			}
		}
	}
}

// gather puts a request's rows in order.
func (t *tracer) gather(id int) {
	for _, r := range t.rows {
		t.latest[r.path], t.latestTo[t.graph.byPath[r.path].to.index] = nil, nil
	}
	visits := t.visits.of(id)
	t.rows, t.arrivals = t.rows[:0], slices.Grow(t.arrivals[:0], len(visits))[:len(visits)]
	for n, i := range visits {
		t.h.Visits.Read(int(i), &t.arrivals[n])
		if v := &t.arrivals[n]; t.graph.byPath[v.Path] != nil {
			t.rows = append(t.rows, row{at: v.At, rank: 2*t.depths[v.Path] + 1, path: v.Path, index: int32(n)})
		}
	}
	for _, i := range t.calls.of(id) {
		if c := &t.h.Calls[i]; t.graph.byPath[c.Path] != nil {
			t.rows = append(t.rows, row{at: c.At, rank: 2 * t.depths[c.Path], path: c.Path, index: i})
		}
	}
	slices.SortFunc(t.rows, row.compare)
}

func (t *tracer) join(id int) {
	// The load records no Calls, but its request says as much.
	r := &t.h.Requests[id]
	sent := r.Planned + r.Lag.Duration()
	t.client = history.Call{At: sent, Took: r.Planned + r.Latency - sent, Result: resultOf(r.Status), Last: true}
	t.attempts = slices.Grow(t.attempts[:0], len(t.rows)+1) // so that pointers into it last
	t.root = t.add(t.graph.byLoad[r.Load], history.NoPath, nil)
	t.root.setCall(&t.client)
	for _, row := range t.rows {
		l := t.graph.byPath[row.path]
		parent, slot := t.latest[t.h.Paths[row.path].Parent], &t.latest[row.path]
		switch {
		case l.from == t.graph.outside:
			parent, slot = nil, &t.root
		case l.from.hidden:
			parent = t.latestTo[l.from.index]
		}
		a := *slot
		if row.isVisit() {
			a = t.arrive(a, &t.arrivals[row.index], parent)
		} else {
			a = t.add(l, row.path, parent)
			a.setCall(&t.h.Calls[row.index])
		}
		*slot, t.latest[row.path], t.latestTo[l.to.index] = a, a, a
	}
	for _, i := range t.refusals.of(id) {
		refusal := &t.h.Refusals[i]
		if a := t.latest[refusal.Path]; a != nil && a.visit != nil && a.visit.At == refusal.At {
			a.refusal = refusal.Guard
		}
	}
}

// arrive gives a visit to the attempt that is before it on its path, or else to a new one.
func (t *tracer) arrive(before *attempt, v *history.Visit, parent *attempt) *attempt {
	sameCall := before != nil && before.call != nil && before.parent == parent
	if sameCall && before.visit == nil {
		before.visit, before.path = v, &t.h.Paths[v.Path]
		return before
	}
	a := t.add(t.graph.byPath[v.Path], v.Path, parent)
	a.visit, a.begin, a.at, a.end, a.result = v, v.At, v.At, v.End(), resultOf(v.Status)
	if sameCall && v.At <= before.end { // the call is still open, so its result is this visit's
		handover := min(before.visit.End(), v.At)
		a.call, a.begin, a.at, a.end, a.result = before.call, handover, handover, before.end, before.result
		before.call, before.end, before.result, before.resent = nil, handover, resultOf(before.visit.Status), true
	}
	return a
}

func (t *tracer) add(l *link, path uint32, parent *attempt) *attempt {
	t.attempts = t.attempts[:len(t.attempts)+1]
	a := &t.attempts[len(t.attempts)-1]
	*a = attempt{link: l, path: &t.h.Paths[path], parent: parent}
	if parent != nil {
		a.previousSibling, parent.lastChild = parent.lastChild, a
	}
	return a
}

func (a *attempt) setCall(c *history.Call) {
	a.call, a.begin, a.at, a.end, a.result = c, c.At-c.Waited.Duration(), c.At, c.End(), c.Result
}

// resultOf returns what a caller makes of a status. One that has none gave up, or lost its connection.
func resultOf(status uint16) protocol.Result {
	switch {
	case status == 0, status == event.Abandoned:
		return protocol.Left
	case status == http.StatusTooManyRequests:
		return protocol.TooMany
	case status >= http.StatusInternalServerError:
		return protocol.ServerError
	}
	return protocol.Answered
}
