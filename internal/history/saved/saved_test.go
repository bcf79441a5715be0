package saved

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/faultshop/faultshop/internal/history"
	"github.com/faultshop/faultshop/internal/judge/check"
)

// fixture is never written again: it stands for the files that users already have.
const fixture = "testdata/version-1.history"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encoded(h *history.History) []byte {
	var file bytes.Buffer
	return must(&file, Encode(&file, h)).Bytes()
}

// digest1 is the digest that the release of version 1 gave a run, which covers every row.
func digest1(h *history.History) string {
	hash := sha256.New()
	write := func(numbers ...int) {
		for _, n := range numbers {
			hash.Write(binary.AppendVarint(nil, int64(n)))
		}
	}
	for _, r := range h.Requests {
		mark := h.Marks.Of(r.Answer)
		write(int(r.Planned), int(r.Latency), int(r.User), int(r.Status), int(r.Outcome), slices.Index(layers1, mark.RejectedBy))
		for _, part := range parts1 {
			write(slices.Index(reasons1, mark.Reason(part)))
		}
		write(int(r.Attempts))
	}
	for _, v := range h.Visits.All() {
		write(int(v.At), int(v.Took), int(v.Request), int(v.Status), int(v.Node))
	}
	fmt.Fprint(hash, h.Events, h.Actions, h.LocalShare)
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

func TestVersion1OpensWhole(t *testing.T) {
	h := must(read(fixture))
	var vips, nulls, untagged, shared, retried int
	for _, r := range h.Requests {
		for total, is := range map[*int]bool{
			&vips: r.VIP, &nulls: h.Marks.Of(r.Answer).Null, &untagged: r.Untagged, &shared: r.User != r.Address, &retried: r.Attempts > 1,
		} {
			if is {
				*total++
			}
		}
	}
	if min(vips, nulls, shared, retried, len(h.LocalShare)) == 0 || untagged != 4 {
		t.Errorf("lost some of %d VIPs, %d nulls, %d untagged, %d shared addresses, %d retried", vips, nulls, untagged, shared, retried)
	}
	got := []any{
		h.Scenario.Name, h.Scenario.Variant, h.Runtime, h.Wall, len(h.Nodes), len(h.Requests),
		h.Stats(h.Whole(), "").Outcomes, len(h.Actions), digest1(h), check.Judge(h).Verdict,
	}
	want := []any{
		"fixture", "base", "sim", 24329299 * time.Nanosecond, 10, 136,
		[4]int{10, 61, 51, 14}, 9, "4fc9f5850e10c90d410320b23c858040", check.Pass,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func changeVisit(h *history.History, i int, change func(*history.Visit)) {
	v := h.Visits.Get(i)
	change(&v)
	h.Visits.Set(i, &v)
}

func TestEveryFieldComesBack(t *testing.T) {
	h := must(read(fixture))
	h.InconclusiveReasons, h.Requests[3].Lag = []string{"a doubt"}, 77
	changeVisit(h, 0, func(v *history.Visit) { v.Request, v.Path = history.Outside, history.NoPath })
	changeVisit(h, 1, func(v *history.Visit) { v.Queued = 5 })
	h.Calls = []history.Call{{At: 1, Took: 2, Request: 3, Path: 4, Waited: 5, Node: 6, Result: 7, Last: true}}
	h.Refusals = []history.Refusal{{At: 1, Request: 2, Path: 3, Node: 4, Guard: 9}}
	again := must(decode(bytes.NewReader(encoded(h))))
	for i := range max(h.Visits.Len(), again.Visits.Len()) {
		if got, want := again.Visits.Get(i), h.Visits.Get(i); got != want {
			t.Fatalf("visit %d was %v, and is %v", i, want, got)
		}
	}
	again.Visits = h.Visits // equal lists can be packed differently
	if !reflect.DeepEqual(again, h) {
		t.Error("the history changed")
	}
	// A new field needs a column, and a new version of the format.
	written := map[any]int{history.Request{}: 9, history.Answer{}: 4, history.Visit{}: 7, history.Call{}: 8, history.Refusal{}: 5}
	for row, fields := range written {
		if n := reflect.TypeOf(row).NumField(); n != fields {
			t.Errorf("%T has %d fields, and the format has %d", row, n, fields)
		}
	}
}

func TestDamageIsRefused(t *testing.T) {
	file := must(os.ReadFile(fixture))
	refused := func(data []byte, says string) {
		t.Helper()
		if _, err := decode(bytes.NewReader(data)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
	refused(nil, "not a history")
	refused([]byte("<!doctype html>\n"), "not a history")
	refused(bytes.Replace(file, []byte("history 1"), []byte("history 3"), 1), "has version 3, and this release reads up to version 2")
	refused(append(slices.Clone(file), "more"...), "damaged")
	for i := len(file) - 1; i > 30; i -= 97 {
		refused(file[:i], "damaged")
		flipped := slices.Clone(file)
		flipped[i] ^= 0x10
		refused(flipped, "damaged")
	}
	for _, spoil := range []func(*history.History){
		func(h *history.History) { changeVisit(h, 0, func(v *history.Visit) { v.Node = 99 }) },
		func(h *history.History) { changeVisit(h, 0, func(v *history.Visit) { v.Request = 9999 }) },
		func(h *history.History) { changeVisit(h, 5, func(v *history.Visit) { v.At = -1 }) },
		func(h *history.History) { h.Requests[0].Outcome = 4 },
		func(h *history.History) { h.Requests[0].Mark = 999 },
		func(h *history.History) { h.Paths[1].Parent = 2 },
		func(h *history.History) { h.Requests[5].Planned = 0 },
		func(h *history.History) { h.Actions[0].Step = 50 },
	} {
		h := must(read(fixture))
		spoil(h)
		refused(encoded(h), "damaged")
	}
}

// A fullDisk takes so many bytes.
type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, syscall.ENOSPC
	}
	return len(p), nil
}

func TestEncodeReportsAFullDisk(t *testing.T) {
	h := must(read(fixture))
	for _, room := range []int{0, 100, len(encoded(h)) - 1} {
		if err := Encode(&fullDisk{room}, h); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("with room for %d bytes: %v", room, err)
		}
	}
}

func TestOverNinetyNineVariantsKeepTheirOrder(t *testing.T) {
	dir := t.TempDir()
	var want []string
	for _, n := range []int{9, 11, 100} {
		want = append(want, filepath.Join(dir, Dir, fmt.Sprintf("%02d-v%s", n, Extension)))
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, Dir), 0o700), os.WriteFile(want[len(want)-1], nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if got := must(historyFiles(dir)); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
