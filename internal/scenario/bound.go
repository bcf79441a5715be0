package scenario

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/faultshop/faultshop/internal/overlay"
)

// A Window is a stretch of a run that includes From and not To, written 20s..50s.
type Window struct{ From, To time.Duration }

func span(at, length, run time.Duration) Window {
	if length == 0 {
		return Window{at, run}
	}
	return Window{at, at + length}
}

// Length returns how long the window is.
func (w Window) Length() time.Duration { return w.To - w.From }

// Contains reports whether an instant is in the window.
func (w Window) Contains(t time.Duration) bool { return w.From <= t && t < w.To }

func (w Window) String() string {
	return overlay.FormatDuration(w.From) + ".." + overlay.FormatDuration(w.To)
}

// MarshalText writes the window as String does.
func (w Window) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText reads a window.
func (w *Window) UnmarshalText(text []byte) (err error) {
	from, to, ok := strings.Cut(string(text), "..")
	if !ok {
		return fmt.Errorf("%q is not a window, such as 20s..50s", text)
	}
	if w.From, err = overlay.ParseDuration(from); err != nil {
		return err
	}
	if w.To, err = overlay.ParseDuration(to); err == nil && (w.From < 0 || w.To <= w.From) {
		return fmt.Errorf("the window %s must start at 0s or later, and end after it starts", text)
	}
	return err
}

// A Unit is what a Bound measures in.
type Unit string

// The units. A Time is in seconds.
const (
	Count     Unit = ""
	Percent   Unit = "%"
	PerSecond Unit = "/s"
	PerPage   Unit = "/page"
	Time      Unit = "time"
	State     Unit = "state"
)

// A Bound is what a measurement should be: ">= 99%", "< 300ms", "2.7/page..3/page",
// "== 0", or the name of a breaker's state.
type Bound struct {
	Unit      Unit
	text      string
	low, high float64
	strict    bool
}

// Admits reports whether a measurement, in the bound's unit, is within it.
func (b Bound) Admits(value float64) bool {
	if b.strict {
		return b.low < value && value < b.high
	}
	return b.low <= value && value <= b.high
}

func (b Bound) fractional() bool { return b.low != math.Floor(b.low) || b.high != math.Floor(b.high) }

func (b Bound) String() string { return b.text }

// MarshalText writes the bound as it was read.
func (b Bound) MarshalText() ([]byte, error) { return []byte(b.text), nil }

// UnmarshalText reads a bound.
func (b *Bound) UnmarshalText(text []byte) (err error) {
	*b = Bound{text: strings.Join(strings.Fields(string(text)), " ")}
	compact := strings.NewReplacer(" ", "", "≥", ">=", "≤", "<=").Replace(strings.ToLower(b.text))
	if states := []string{"closed", "open", "half_open"}; compact != "" && unicode.IsLetter(rune(compact[0])) {
		if b.Unit, b.text = State, overlay.Word(compact); !slices.Contains(states, b.text) {
			return overlay.Unknown("state", string(text), states)
		}
		return nil
	}
	if low, high, isRange := strings.Cut(compact, ".."); isRange {
		return b.readRange(low, high)
	}
	quantity := strings.TrimLeft(compact, "<>=")
	if b.low, b.Unit, err = parseQuantity(quantity); err != nil {
		return err
	}
	b.high = b.low
	switch operator := strings.TrimSuffix(compact, quantity); operator {
	case "<", "<=":
		b.low, b.strict = math.Inf(-1), operator == "<"
	case ">", ">=":
		b.high, b.strict = math.Inf(1), operator == ">"
	case "", "=", "==":
	default:
		return overlay.Unknown("comparison", operator, []string{">=", "<=", "==", ">", "<"})
	}
	return nil
}

func (b *Bound) readRange(low, high string) (err error) {
	var lowUnit Unit
	if b.low, lowUnit, err = parseQuantity(low); err != nil {
		return err
	}
	if b.high, b.Unit, err = parseQuantity(high); err != nil {
		return err
	}
	if lowUnit != b.Unit || b.low > b.high {
		return fmt.Errorf("%q must go from low to high, with the same unit at both ends", b.text)
	}
	return nil
}

func parseQuantity(text string) (float64, Unit, error) {
	for _, unit := range []Unit{Percent, PerSecond, PerPage} {
		if number, ok := strings.CutSuffix(text, string(unit)); ok {
			n, err := overlay.ParseNumber(number)
			return n, unit, err
		}
	}
	if _, per, ok := strings.Cut(text, "/"); ok {
		return 0, Count, overlay.Unknown("unit", "/"+per, []string{string(PerSecond), string(PerPage)})
	}
	if strings.ContainsFunc(text, unicode.IsLetter) {
		d, err := overlay.ParseDuration(text)
		return d.Seconds(), Time, err
	}
	n, err := overlay.ParseNumber(text)
	return n, Count, err
}
