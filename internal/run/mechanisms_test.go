package run_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/protocol/event"
	"github.com/faultshop/faultshop/internal/run/runtest"
	"github.com/faultshop/faultshop/internal/scenario"
)

// holds plays a scenario that has its own checks.
func holds(t *testing.T, text string) *history.History {
	t.Helper()
	run := runtest.Play(t, text)
	if run.Verdict != check.Pass {
		t.Errorf("%s %v", run.Verdict, run.InconclusiveReasons)
	}
	for _, r := range run.Results {
		if r.Verdict != check.Pass {
			t.Errorf("%s during %s: got %s, want %s", r.Name, r.During, r.Observed, r.Expected)
		}
	}
	return run.History
}

func TestMechanisms(t *testing.T) {
	for name, text := range map[string]string{
		"a hit is fresh, and a flush and a restart each empty the cache": `
system: {web: {calls: [{cache: on, miss: [db]}]}, db: {}}
load: [{rate: 100/s, keys: 10}]
timeline: [{at: 10s, flush: web}, {at: 20s, restart: web}]
expect: [{fresh: 100%, calls: {db: 30}}, {during: 5s..10s, calls: {db: 0}}, {during: 10s..15s, calls: {db: 10}}]`,
		"a process is too late for a call that is made as it starts": `
system: {web: {latency: 100ms, calls: [db]}, db: {}}
cluster: {discovery: static}
load: [{rate: 10/s, arrivals: even}]
timeline: [{at: 10050ms, for: 4950ms, kill: db}]
expect: [{failed: 50}]`,
		"each instance fills its own cache": `
system: {web: {instances: 3, calls: [{cache: on, miss: [db]}]}, db: {}}
load: [{rate: 100/s, keys: 10}]
expect: [{calls: {db: 30}}]`,
		"a shared cache outlives its users, and not its holder": `
system: {web: {instances: 3, calls: [{cache: {shared: redis}, miss: [db]}]}, db: {}, redis: {}}
load: [{rate: 100/s, keys: 10}]
timeline: [{at: 10s, restart: web}, {at: 20s, restart: redis}]
expect: [{fresh: 100%}, {during: 0s..20s, calls: {db: 10}}, {during: 20s..30s, calls: {db: 10}}]`,
		"a shared cache that is down is a miss only with a fallback": `
system: {web: {calls: [{cache: {shared: redis}, miss: [db]}]}, db: {}, redis: {}}
load: [{rate: 100/s, keys: 10}]
timeline: [{at: 10s, kill: redis}, {at: 20s, publish: {web: {redis: {fallback: on}}}}]
expect: [{during: 11s..19s, failed: 100%}, {during: 21s..30s, degraded: 100%, calls: {db: 1/page}}]`,
		"endpoints share their service's cache": `
system: {web: {calls: [{cache: on, miss: [db]}], endpoints: {a: {}, b: {}}}, db: {}}
load: [{rate: 50/s, keys: 10, request: web.a}, {rate: 50/s, keys: 10, request: web.b}]
expect: [{calls: {db: 10}}]`,
		"a cache of a tenth of the keys hits a tenth of the time": `
system: {web: {calls: [{cache: {size: 100, warm: on}, miss: [db]}]}, db: {}}
load: [{rate: 200/s, keys: 1000}]
expect: [{calls: {db: 0.88/page..0.92/page}}]`,
		"a warm cache expires evenly, and holds no key that is asked for once": `
system: {web: {calls: [{cache: {ttl: 20s, warm: on}, miss: [db]}]}, db: {}}
load: [{name: keyed, rate: 300/s, keys: 100}, {name: unique, rate: 10/s}]
expect: [{during: 0s..10s, load: keyed, calls: {db: 35..65}}, {load: unique, calls: {db: 1/page}}]`,
		"one fetch serves all who miss, even if the first has left": `
system: {web: {calls: [{cache: {single_flight: on}, miss: [db]}]}, db: {latency: 2s}}
load: [{rate: 100/s, keys: 1, timeout: 1s}]
expect: [{calls: {db: 1}}, {during: 1100ms..30s, fresh: 100%}]`,
		"a stale value is served until its own time is up": `
system: {web: {calls: [{cache: {ttl: 2s, stale: 10s}, miss: [db]}]}, db: {latency: 500ms}}
load: [{rate: 100/s, keys: 1}]
timeline: [{at: 10s, service: db, errors: 100%}]
expect: [{during: 1s..19s, fresh: 100%, max: 0ms, in_flight: {db: 1}}, {during: 23s..30s, failed: 100%}]`,
		"cold can spare the start": `
system: {web: {cold: {calls: 100, latency: 1s, at_start: off}}}
load: [{rate: 50/s}]
timeline: [{at: 10s, restart: web}, {at: 20s, flush: web}]
expect: [{during: 0s..10s, max: 0ms}, {during: 10s..15s, max: 1s}, {during: 17s..20s, max: 0ms}, {during: 20s..25s, max: 1s}]`,
		"an instance listens after its start time": `
system: {web: {start_time: 5s}}
load: [{rate: 50/s}]
timeline: [{at: 10s, restart: web}]
expect: [{during: 0s..10s, fresh: 100%}, {during: 10s..15s, failed: 100%}, {during: 15100ms..30s, fresh: 100%}]`,
		"a kill ends a start": `
system: {web: {start_time: 5s}}
load: [{rate: 50/s}]
timeline: [{at: 10s, restart: web}, {at: 12s, kill: web}]
expect: [{during: 10s..30s, failed: 100%}]`,
		"an unready instance gets no calls, even if it is the last": `
system: {web: {readiness: {every: 1s, calls: [db]}, calls: [db]}, db: {}}
rules: {web: {db: {fallback: on}}}
load: [{rate: 50/s}]
timeline: [{at: 10s, for: 10s, service: db, errors: 100%}]
expect: [{unready: {web: 1}}, {during: 10s..12s, degraded: 100%}, {during: 13s..20s, failed: 100%}, {during: 21s..30s, fresh: 100%}]`,
		"a pod that hangs keeps its share of the calls until its grace is over": `
system: {web: {instances: 2, liveness: {every: 1s, grace: 12s}}}
load: [{rate: 50/s, timeout: 1s}]
timeline: [{at: 5s, pause: web-2}]
expect: [{during: 5s..10s, restarts: {web: 1}}, {during: 5s..19s, failed: 49%..51%}, {during: 22s..30s, failed: 0}]`,
		"a busy pod finishes its requests before it is restarted": `
system: {web: {workers: 100, latency: 4s, liveness: {every: 1s, failures: 1}}}
load: [{at: 5s, for: 100ms, rate: 1500/s}]
expect: [{restarts: {web: 1}, failed: 0}]`,
		"a busy pod with no grace loses them": `
system: {web: {workers: 100, latency: 4s, liveness: {every: 1s, failures: 1, grace: off}}}
load: [{at: 5s, for: 100ms, rate: 1500/s}]
expect: [{restarts: {web: 1}, failed: 100%}]`,
		"a pod that is finishing its requests refuses new ones, and still gets its share": `
system:
  web: {instances: 2, liveness: {every: 1s, failures: 1, endpoint: quick}, endpoints: {quick: {}, long: {latency: 15s}}}
load: [{name: quick, request: web.quick, rate: 50/s}, {request: web.long, for: 1s, rate: 50/s}]
timeline: [{at: 3s, for: 2s, service: web-2.quick, errors: 100%}]
expect: [{restarts: {web: 1}}, {during: 6s..15s, load: quick, failed: 49%..51%}, {during: 17s..30s, failed: 0}]`,
		"a pod with no readiness probe gets calls before it listens": `
system: {web: {instances: 2, start_time: 5s, liveness: on}}
load: [{rate: 50/s}]
timeline: [{at: 5s, restart: web-2}]
expect: [{during: 5s..10s, failed: 49%..51%}, {during: 11s..30s, failed: 0}]`,
		"a pod with one gets none, and none while it is down": `
system: {web: {instances: 2, start_time: 5s, readiness: {every: 1s}}}
load: [{rate: 50/s}]
timeline: [{at: 5s, restart: web-2}, {at: 12s, for: 5s, kill: web-1}, {at: 25s, stop: web-2}]
expect: [{failed: 0}, {during: 26s..30s, calls: {web-1: 1/page}}]`,
		"the shop's services have probes too": `
stack: {product: {liveness: {every: 1s, grace: off}}}
load: [{rate: 20/s}]
timeline: [{at: 10s, pause: product}]
expect: [{restarts: {product: 1}}, {during: 17s..30s, fresh: 100%}]`,
		"the autoscaler holds while its new instances start, and later drains them": `
system: {web: {instances: 4, latency: 10ms, start_time: 8s, autoscale: {max: 10, target: 60%, every: 2s, down_after: 4s}}}
load: [{rate: 252/s, arrivals: even}, {at: 4s, for: 16s, rate: 108/s, arrivals: even}]
expect:
  - {fresh: 100%}
  - {during: 0s..5s, instances: {web: 4}}
  - {during: 6s..13s, instances: {web: 6}, calls: {web-5: 0}}
  - {during: 15s..20s, instances: {web: 6}, calls: {web-5: 59/s..61/s}}
  - {during: 26s..30s, instances: {web: 5}, calls: {web-6: 0}}`,
		"a backlog grows, and drains": `
system: {web: {calls: [{call: mail, async: on}]}, mail: {workers: 1, latency: 20ms}}
load: [{rate: 25/s, arrivals: even}, {for: 5s, rate: 75/s, arrivals: even}]
expect: [{max: 0ms, backlog: {mail: 248..252}}, {during: 10s..12s, backlog: {mail: 123..127}}, {during: 16s..30s, backlog: {mail: 0}}]`,
		"a backlog that never drains is still on the record": `
system: {web: {calls: [{call: mail, async: on}]}, mail: {workers: 1, latency: 1s}}
load: [{rate: 10/s, arrivals: even}]
expect: [{calls: {mail: 300}, backlog: {mail: 270}}]`,
		"so are the calls of requests whose callers have left": `
system: {web: {keep_cancelled: on, calls: [db]}, db: {latency: 1h}}
load: [{rate: 10/s, arrivals: even, timeout: 1s}]
expect: [{calls: {db: 300}}]`,
		"clients of a system that takes no time still end": `
system: {web: {}}
load: [{clients: 1, for: 1s}, {rate: 10/s, arrivals: even}]
expect: [{fresh: 1300}]`,
	} {
		t.Run(name, func(t *testing.T) { holds(t, "duration: 30s"+text) })
	}
}

func TestRestartsBackOff(t *testing.T) {
	h := holds(t, `
duration: 20m
system: {web: {start_time: 1m, liveness: {every: 1s, failures: 1}}}
load: [{rate: 1/s}]
timeline: [{at: 1s, restart: web}]`)
	var waits []int
	restarts := h.EventsOf(event.Restarted)
	for i := 1; i < len(restarts); i++ {
		waits = append(waits, int((restarts[i].At-restarts[i-1].At)/time.Second))
	}
	NewWithT(t).Expect(waits).To(Equal([]int{0, 10, 20, 40, 80, 160, 300, 300}))
}

func TestAQueueTimeoutIsOnTheRecord(t *testing.T) {
	h := holds(t, `
duration: 10s
system: {web: {workers: 1, latency: 20ms, queue_timeout: 100ms}}
load: [{rate: 100/s}]
expect: [{max: "<= 120ms", status: {503: 45%..55%}}]`)
	NewWithT(t).Expect(h.Refusals).To(HaveEach(HaveField("Guard", protocol.QueueTimeout)))
}

func TestAMetricOfWhatIsNotThereFails(t *testing.T) {
	for _, metric := range []string{"restarts", "unready", "backlog"} {
		run := runtest.Play(t, "{duration: 2s, system: {web: {}}, load: [{rate: 50/s}], expect: [{"+metric+": {web: 0}}]}")
		NewWithT(t).Expect(run.Verdict).To(Equal(check.Fail), metric)
	}
}

func TestMistakesAreFoundOnTheirLines(t *testing.T) {
	const base = "duration: 9s\nload: [{rate: 1/s}]\nsystem: {web: {calls: [{cache: {shared: redis}, miss: [db]}]}, db: {}, redis: {}}\n"
	for line, want := range map[string]string{
		"stack: {redis: {instances: 2}}":                       "redis holds a shared cache",
		"timeline: [{at: 1s, add: redis}]":                     "redis holds a shared cache",
		"timeline: [{at: 1s, flush: web}]":                     "web holds no cache to flush",
		"stack: {web: {liveness: {calls: [bd]}}}":              `did you mean "db"`,
		"stack: {db: {liveness: {calls: [redis]}}}":            "it can call only what db calls",
		"stack: {web: {readiness: {endpoint: health}}}":        "unknown endpoint",
		"stack: {web: {liveness: {successes: 2}}}":             "only readiness",
		"stack: {web: {liveness: {every: 1ms}}}":               "every 100ms at most",
		"stack: {web: {autoscale: on}}":                        "autoscale needs a max",
		"stack: {web: {autoscale: {max: 3, metric: workers}}}": "no bound on its workers",
		"variants: {v: {load: [{clients: 2, rate: 1/s}]}}":     "clients or a rate",
		"variants: {v: {load: [{rate: 1/s, skew: 1}]}}":        "skew goes with keys",
	} {
		_, err := scenario.Parse("x.yaml", []byte(base+line))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("x.yaml:4: "), ContainSubstring(want))), line)
	}
	for shared, want := range map[string]string{"on": "as in shared: redis", "rediss": `did you mean "redis"`, "web": "a cycle"} {
		_, err := scenario.Parse("x.yaml", []byte(strings.Replace(base, "shared: redis", "shared: "+shared, 1)))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("x.yaml:3: "), ContainSubstring(want))), shared)
	}
}
