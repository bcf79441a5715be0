package explain

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/protocol"
	"github.com/faultshop/faultshop/internal/run"
	"github.com/faultshop/faultshop/internal/runtime/sim"
	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/internal/testkit/generate"
	"github.com/faultshop/faultshop/internal/words"
)

var seeds = flag.Int("seeds", 30, "how many random scenarios to explain")

func play(t testing.TB, text string) *history.History {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	h, err := run.Scenario(t.Context(), s, sim.Runtime(), run.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func eachSeed(t *testing.T, test func(t *testing.T, seed int)) {
	for seed := range *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { test(t, seed) })
	}
}

func howMany[T any](rows []T, keep func(T) bool) (n int) {
	for _, row := range rows {
		if keep(row) {
			n++
		}
	}
	return n
}

// A claim is a figure in a sentence, which the group named n matches, and a way to count it from the rows alone.
type claim struct {
	pattern *regexp.Regexp
	count   func(h *history.History, groups []string) int
}

var claims = []claim{
	{regexp.MustCompile(`^The (?P<n>[\d,]+) requests? that took \S+ or more`), func(h *history.History, _ []string) int {
		slo := h.SLO().Within
		return howMany(h.Requests, func(r history.Request) bool { return r.Latency >= slo })
	}},
	{regexp.MustCompile(`of the load on (\S+): it got (?P<n>[\d,]+) calls`), func(h *history.History, g []string) (n int) {
		if g[1] != protocol.Nginx || !h.Scenario.HasFront() {
			return h.CallsFor(h.Whole(), "").To(g[1])
		}
		for _, r := range h.Requests {
			n += int(r.Attempts)
		}
		return n
	}},
	{regexp.MustCompile(`^(\S+)\.timeout \(\S+\) ended (?P<n>[\d,]+) call`), func(h *history.History, g []string) int {
		return howMany(h.Calls, func(c history.Call) bool { return c.Result == protocol.TimedOut && madeOn(h, c, g[1]) })
	}},
	{regexp.MustCompile(`^(\S+)\.(limit|concurrency|throttle) (?:\(.*\) )?held back (?P<n>[\d,]+) call`),
		func(h *history.History, g []string) int {
			return howMany(h.Calls, func(c history.Call) bool { return c.Result.String() == g[2] && madeOn(h, c, g[1]) })
		}},
	{regexp.MustCompile(`^(\S+)\.(limit|concurrency|route|writes|global|adaptive_limit) (?:\(.*\) )?turned away (?P<n>[\d,]+) `),
		func(h *history.History, g []string) int {
			return howMany(h.Refusals, func(r history.Refusal) bool { return r.Guard.String() == g[2] && h.Nodes[r.Node].Role == g[1] })
		}},
	{regexp.MustCompile(`^(\S+) filled.* its queue had no room for (?P<n>[\d,]+) `), func(h *history.History, g []string) int {
		return howMany(h.Refusals, func(r history.Refusal) bool { return r.Guard == protocol.QueueFull && h.Nodes[r.Node].Role == g[1] })
	}},
}

// madeOn reports whether a call is under some keys of the rules, such as web.db.
func madeOn(h *history.History, c history.Call, keys string) bool {
	caller := h.Nodes[c.Node].Role
	return keys == caller+"."+h.Paths[c.Path].Service || keys == caller
}

func TestFiguresAreTrueToTheHistory(t *testing.T) {
	checked := make([]int, len(claims))
	eachSeed(t, func(t *testing.T, seed int) {
		g, text := NewWithT(t), generate.Text(seed, generate.Options{})
		h := play(t, text)
		e := Run(h)
		for i, n := range e.Notes {
			about := fmt.Sprintf("seed %d: %s", seed, n.Text)
			g.Expect(n.Text+e.In(words.Chinese).Notes[i].Text).NotTo(MatchRegexp(`%!|<nil>|[ (]-\d|too close`), about)
			for j, c := range claims {
				// A count is told in two parts under rules that the history does not hold, and if a mesh has timeouts too.
				divided := strings.Contains(text, "write_rules") || strings.Contains(text, "mesh:") && n.Topic == Timeouts
				if groups := c.pattern.FindStringSubmatch(n.Text); groups != nil && !divided {
					said, _ := strconv.Atoi(strings.ReplaceAll(groups[c.pattern.SubexpIndex("n")], ",", ""))
					g.Expect(said).To(Equal(c.count(h, groups)), about)
					checked[j]++
				}
			}
		}

		// The shares of the slow requests' time add up to all of it.
		s, total := newSurvey(h), time.Duration(0)
		for _, share := range s.shares() {
			total += share.time
		}
		g.Expect(total).To(BeNumerically("~", s.slowTime, s.slowTime/1000), "seed %d", seed)
	})
	NewWithT(t).Expect(checked[:5]).To(HaveEach(BeNumerically(">", 0)))
}

func TestOneFaultIsNamedAsTheOrigin(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed int) {
		guarded := seed%4 == 0 || seed%4 == 3
		g, text := NewWithT(t), generate.Text(seed, generate.Options{Guarded: guarded, Quiet: true, Small: true})
		quiet := newSurvey(play(t, text))
		probed := slices.ContainsFunc(quiet.services, func(v *service) bool { return v.removedBy(math.MaxInt64) })
		if !guarded && (probed || len(quiet.cascades()) > 0) {
			return // it has trouble of its own, which can be the larger
		}
		g.Expect(quiet.cascades()).To(BeEmpty(), "seed %d has no fault", seed)

		// A fault can be seen only where calls go.
		busy := slices.DeleteFunc(quiet.links, func(l *link) bool { return l.arrivals < 150 || l.from.front })
		if len(busy) == 0 {
			return
		}
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		l := busy[random.IntN(len(busy))]
		faults := []struct {
			step string
			site Site
		}{
			{"service: " + l.to.name + ", errors: 100%", Site{Symptom: Failing}},
			{"service: " + l.to.name + ", slow: 100%, latency: 2s", Site{Symptom: Slow}},
			{"link: " + l.String() + ", toxic: latency, latency: 2s", Site{Caller: l.from.name, Symptom: Slow}},
			{"link: " + l.String() + ", toxic: down", Site{Caller: l.from.name, Symptom: Down}},
			{"kill: " + l.to.name, Site{Symptom: Down}},
			{"pause: " + l.to.name, Site{Symptom: Down}},
		}
		fault := faults[random.IntN(len(faults))]
		text += "timeline: [{at: 2s, for: 3s, " + fault.step + "}]"
		e := Run(play(t, text))
		g.Expect(e.Trouble).To(HaveField("Origin", And(
			HaveField("Service", l.to.name), HaveField("Caller", fault.site.Caller), HaveField("Symptom", fault.site.Symptom),
			HaveField("Seconds", BeNumerically("~", 2.2, 0.4)),
		)), "%s\n%s", text, e.Notes[0].Text)
	})
}

func TestExplainingDoesNotCopyTheHistory(t *testing.T) {
	h := play(t, "duration: 30s\nslo: 1s\nload: [{rate: 1000/s, users: 10000}]")
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	Run(h)
	runtime.ReadMemStats(&after)
	perRequest := int(after.TotalAlloc-before.TotalAlloc) / len(h.Requests)
	NewWithT(t).Expect(perRequest).To(BeNumerically("<", 30), "the history has about 200 bytes a request")
}

// BenchmarkRun reports the time for each visit, which should be alike for small and large histories.
func BenchmarkRun(b *testing.B) {
	for _, size := range []struct {
		services int
		duration string
	}{{5, "60s"}, {5, "6000s"}, {50, "600s"}, {500, "60s"}} {
		b.Run(fmt.Sprint(size.services, "_services_", size.duration), func(b *testing.B) {
			h := play(b, tree(size.services, size.duration))
			for b.Loop() {
				Run(h)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*h.Visits.Len()), "ns/visit")
		})
	}
}
