//go:build linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// command builds faultshop, so that it is measured as users call it.
func command(b *testing.B) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), "faultshop")
	if out, err := exec.Command("go", "build", "-C", "..", "-o", path, "./cmd/faultshop").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return path
}

func write(b *testing.B, name, text string) string {
	b.Helper()
	path := filepath.Join(b.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// measure runs a command to its end, and reports the most memory that it held.
func measure(b *testing.B, cmd *exec.Cmd) {
	b.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
}

// BenchmarkSim times `faultshop run` on one core, from its start to its verdict.
// The rules are the reference rules, and inventory's link has a latency toxic
// for half of the run. At 2 s the breaker opens, and saves work; at 300 ms every
// page makes every call.
func BenchmarkSim(b *testing.B) {
	faultshop := command(b)
	for _, c := range []struct {
		rate            int
		length, latency time.Duration
	}{
		{200, 120 * time.Second, 2 * time.Second},
		{200, 120 * time.Second, 300 * time.Millisecond},
		{200, 1200 * time.Second, 300 * time.Millisecond},
		{2000, 120 * time.Second, 300 * time.Millisecond},
		{200, 5000 * time.Second, 300 * time.Millisecond},
	} {
		b.Run(fmt.Sprintf("%d-per-s/%.0fs/latency-%s", c.rate, c.length.Seconds(), c.latency), func(b *testing.B) {
			// The workers and the cap grow with the rate, so that more of it is not just more rejections.
			file := write(b, "s.yaml", fmt.Sprintf(`
duration: %[1]s
stack: {gateway: {workers: %[2]d}, product: {workers: %[2]d}}
rules: {product: {concurrency: %[3]d}}
load: [{rate: %[3]d/s}]
timeline: [{at: %[4]s, for: %[5]s, link: product->inventory, toxic: latency, latency: %[6]s}]`,
				c.length, 2*c.rate, c.rate, c.length/6, c.length/2, c.latency))
			for b.Loop() {
				cmd := exec.Command(faultshop, "run", file)
				cmd.Env = append(os.Environ(), "GOMAXPROCS=1")
				measure(b, cmd)
			}
			speed := c.length.Seconds() * float64(b.N) / b.Elapsed().Seconds()
			b.ReportMetric(speed, "x-real-time")
			b.ReportMetric(speed*float64(c.rate), "pages/s")
		})
	}
}

// BenchmarkCommands times the other commands. DIR stands for a new folder.
func BenchmarkCommands(b *testing.B) {
	faultshop := command(b)
	grid := write(b, "grid.yaml", "duration: 60s\nload: [{rate: 100/s}]\ntimeline: [{at: 10s, for: 20s, link: product->inventory, toxic: latency, latency: 2s}]")
	for _, c := range []struct{ name, line string }{
		{"list", "list"},
		{"run", "run slow-inventory"},
		{"run-and-report", "run slow-inventory --out DIR"},
		{"capacity", "capacity limit-above-capacity"},
		{"sweep-100-cells", "sweep " + grid + " --set seed=1,2,3,4,5,6,7,8,9,10 --set rules.product.inventory.timeout=1s,2s,3s,4s,5s,6s,7s,8s,9s,10s"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				measure(b, exec.Command(faultshop, strings.Fields(strings.ReplaceAll(c.line, "DIR", b.TempDir()))...))
			}
		})
	}
}
