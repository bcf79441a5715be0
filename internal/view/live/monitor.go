package live

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/scenario/topology"
	"github.com/faultshop/faultshop/internal/units"
	"github.com/faultshop/faultshop/internal/view/activity"
	"github.com/faultshop/faultshop/internal/view/report"
	"github.com/faultshop/faultshop/internal/view/waterfall"
)

const (
	// The charts show so many steps.
	step  = time.Second
	steps = 60
	// A visit is reported when it ends, but is drawn from when it began. So the
	// work of the last few steps is summed up again at each step.
	revised = 12
	// The rates on the map are of the last few steps.
	rateSteps = 2
)

// A monitor keeps the recent past. It is safe for concurrent use.
//
// Unlike a report, it counts a request when it is answered. By its planned
// start, a slow system would look like one with no customers.
type monitor struct {
	scenario scenario.Scenario
	nodes    topology.Topology
	planned  atomic.Int64

	answersMu sync.Mutex
	answered  []answered
	marks     history.Marks

	mu sync.Mutex
	// visits are those that can still be revised, and events the breakers'.
	visits   []history.Visit
	events   []history.Event
	now      time.Duration // the end of the last step
	since    time.Duration // the start, or the last reset
	answers  []activity.Answers
	services []activity.Service
	sampler  sampler
	// lifecycle is the last that a probe or an autoscaler did to each instance.
	lifecycle map[string]event.Kind
}

// answered is a request that has ended. Its number is history.Outside unless the load sent it.
type answered struct {
	history.Request
	number int
}

func (a answered) at() time.Duration { return a.Planned + a.Latency }

func newMonitor(s scenario.Scenario, nodes topology.Topology) *monitor {
	m := &monitor{scenario: s, nodes: nodes, answers: make([]activity.Answers, steps)}
	m.lifecycle = map[string]event.Kind{}
	for _, node := range nodes {
		if node.Standby {
			m.lifecycle[node.Name] = event.ScaledDown
		}
	}
	for _, role := range activity.Roles(nodes) {
		m.services = append(m.services, activity.Service{Name: role, Steps: make([]activity.Work, steps)})
	}
	return m
}

// Plan numbers requests from 0, and starts again when a trace could not hold the number.
func (m *monitor) Plan(history.Request) int { return int((m.planned.Add(1) - 1) % math.MaxInt32) }

func (m *monitor) Complete(number int, r history.Request, reply protocol.Reply) {
	m.answersMu.Lock()
	defer m.answersMu.Unlock()
	r.Answer = m.marks.Read(reply)
	m.answered = append(m.answered, answered{r, number})
}

// takeAnswered returns the requests that were answered before a time, in order, and what their marks stand for.
func (m *monitor) takeAnswered(before time.Duration) ([]answered, history.Marks) {
	m.answersMu.Lock()
	defer m.answersMu.Unlock()
	slices.SortFunc(m.answered, func(a, b answered) int { return cmp.Compare(a.at(), b.at()) })
	n, _ := slices.BinarySearchFunc(m.answered, before, func(a answered, t time.Duration) int { return cmp.Compare(a.at(), t) })
	taken := m.answered[:n]
	m.answered = slices.Clone(m.answered[n:])
	return taken, history.Marks{List: m.marks.List}
}

// advance sums up the steps that have ended since the last call.
func (m *monitor) advance(now time.Duration, recorder *history.Recorder) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now = now.Truncate(step)
	fresh := history.Split(units.Window{From: max(m.now, now-steps*step), To: now}, step)
	if len(fresh) == 0 {
		return
	}
	m.takeAnswered(now - steps*step) // after a long sleep, these are off the charts
	answers, marks := m.takeAnswered(now)
	m.sumUpAnswers(answers, &marks, fresh)
	m.now = now

	reported := recorder.Take()
	m.keepEvents(reported.Events)
	for _, e := range reported.Events {
		if slices.Contains([]event.Kind{event.ScaledUp, event.ScaledDown, event.Ready, event.Unready}, e.Kind) {
			m.lifecycle[e.Node] = e.Kind
		}
	}
	m.sumUpWork(&reported.Visits, len(fresh))
	source := &waterfall.Source{System: m.scenario.System, Nodes: m.nodes, Paths: reported.Paths, Marks: marks}
	m.sampler.advance(source, answers, waterfall.Records{Visits: reported.Visits, Calls: reported.Calls, Refusals: reported.Refusals})
}

// sumUpAnswers moves the answers on by some steps. One that was reported after its own step had been summed up counts in the next.
func (m *monitor) sumUpAnswers(answers []answered, marks *history.Marks, fresh []units.Window) {
	for _, w := range fresh {
		var requests []history.Request
		for ; len(answers) > 0 && answers[0].at() < w.To; answers = answers[1:] {
			requests = append(requests, answers[0].Request)
		}
		m.answers = append(m.answers[1:], activity.AnswersOf(requests, marks, step, m.scenario.SLO))
	}
}

// sumUpWork moves each service on by some steps, and revises the last few.
func (m *monitor) sumUpWork(visits *history.VisitList, fresh int) {
	var slowest time.Duration
	for _, v := range visits.All() {
		m.visits, slowest = append(m.visits, *v), max(slowest, v.Took)
	}
	from := m.now - revised*step
	m.visits = slices.DeleteFunc(m.visits, func(v history.Visit) bool { return v.End() < from })
	slices.SortFunc(m.visits, func(a, b history.Visit) int { return cmp.Compare(a.At, b.At) })
	var recent history.VisitList
	for _, v := range m.visits {
		recent.Add(&v)
	}
	revisable := history.Split(units.Window{From: max(from, min(m.since, m.now-step)), To: m.now}, step)

	// Calls as slow as the slowest just now may be on their way, so the newest steps are not known yet.
	unknown := min(int(slowest.Round(step)/step), revised)
	for i, latest := range activity.Services(m.nodes, activity.Roles(m.nodes), &recent, revisable) {
		work := slices.Concat(m.services[i].Steps[fresh:], make([]activity.Work, fresh)) // a view may still be reading the old
		copy(work[steps-len(revisable):], latest.Steps)
		clear(work[steps-unknown:])
		m.services[i].Steps = work
	}
}

// keepEvents keeps those that the charts show, and before them the last of each kind for each breaker.
func (m *monitor) keepEvents(events []history.Event) {
	all := slices.Concat(m.events, events)
	slices.SortStableFunc(all, func(a, b history.Event) int { return cmp.Compare(a.At, b.At) })
	m.events = nil
	older := map[[2]string]bool{}
	for _, e := range slices.Backward(all) {
		key := [2]string{e.Node, e.Dependency}
		if e.Kind != event.Breaker && e.Kind != event.Started || older[key] {
			continue
		}
		older[key] = e.At < m.now-steps*step
		m.events = append(m.events, e)
	}
	slices.Reverse(m.events)
}

// clear forgets everything so far.
func (m *monitor) clear(now time.Duration, recorder *history.Recorder) {
	m.mu.Lock()
	defer m.mu.Unlock()
	recorder.Take()
	m.takeAnswered(now)
	m.visits, m.events, m.since, m.sampler = nil, nil, now.Truncate(step), sampler{}
	clear(m.answers)
	for i := range m.services {
		m.services[i].Steps = make([]activity.Work, steps)
	}
}

// recentPast is what a monitor knows at one moment.
type recentPast struct {
	report.View
	Stretch waterfall.Stretch
	// rates are how many calls a second each service has just been answering.
	rates     map[string]float64
	lifecycle map[string]event.Kind
}

func (m *monitor) recent() recentPast {
	m.mu.Lock()
	defer m.mu.Unlock()
	rates, last := map[string]float64{}, units.Window{From: m.now - rateSteps*step, To: m.now}
	for _, v := range m.visits {
		if last.Contains(v.End()) {
			rates[m.nodes[v.Node].Role] += 1 / last.Length().Seconds()
		}
	}
	window := units.Window{From: m.now - steps*step, To: m.now}
	present := slices.DeleteFunc(slices.Clone(m.nodes), func(i topology.Instance) bool { return m.lifecycle[i.Name] == event.ScaledDown })
	return recentPast{report.View{
		Nodes: present, Window: window, Step: step, Lanes: 3, Answers: slices.Clone(m.answers), Services: slices.Clone(m.services),
		Breakers: activity.Breakers(present, m.events, window),
	}, m.sampler.stretch, rates, maps.Clone(m.lifecycle)}
}
