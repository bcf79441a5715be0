package overlay

import (
	"encoding"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

var (
	onWords  = []string{"on", "true", "yes"}
	offWords = []string{"off", "false", "no"}
)

// MaxDuration is the longest duration that a document may hold.
const MaxDuration = 1000 * time.Hour

func (d decoder) scalar(n *yaml.Node, v reflect.Value, f Field) error {
	err := parseScalar(n.Value, v, f)
	if err == nil && !d.unchecked {
		err = checkRange(v, f)
	}
	if err != nil {
		return d.at(n).Errorf("%s: %v", f.Key, err)
	}
	return nil
}

func parseScalar(text string, v reflect.Value, f Field) (err error) {
	switch p := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return p.UnmarshalText([]byte(text))
	case Shorthand:
		return p.SetShorthand(text)
	case *time.Duration:
		*p, err = ParseDuration(text)
	case *bool:
		*p = slices.Contains(onWords, Word(text))
		if !*p && !slices.Contains(offWords, Word(text)) {
			err = Unknown("value", text, []string{"on", "off"})
		}
	case *int:
		if *p, err = strconv.Atoi(strings.ReplaceAll(text, "_", "")); err != nil {
			err = fmt.Errorf("%q is not a whole number in plain digits", text)
		}
	default:
		if len(f.OneOf) > 0 {
			if !slices.Contains(f.OneOf, Word(text)) {
				return Unknown("value", text, f.OneOf)
			}
			text = Word(text)
		}
		if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
			return errors.New("the text holds a control character")
		}
		v.SetString(text)
	}
	return err
}

func checkRange(v reflect.Value, f Field) error {
	var size float64
	switch {
	case v.CanInt():
		size = float64(v.Int())
	case v.CanFloat():
		size = v.Float()
	case v.Kind() == reflect.String && f.Max > 0 && utf8.RuneCountInString(v.String()) > int(f.Max):
		return fmt.Errorf("longer than the limit of %.0f characters", f.Max)
	default:
		return nil
	}
	switch {
	case size < 0:
		return errors.New("cannot be negative")
	case size == 0 && f.Off && !f.Zero:
		return errors.New("must be more than 0; write off to remove it")
	case size == 0 && f.Positive:
		return errors.New("must be more than 0")
	case f.Max > 0 && size > f.Max:
		return fmt.Errorf("more than the limit of %.0f", f.Max)
	}
	return nil
}

// ParseNumber reads a finite number, with a point for its decimals.
func ParseNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return 0, fmt.Errorf("%q is not a number: use digits, a point for decimals, and no commas", text)
	}
	return n, nil
}

// ParseDuration reads a duration such as 500ms or 1m30s.
func ParseDuration(text string) (time.Duration, error) {
	compact := strings.ToLower(strings.Join(strings.Fields(text), ""))
	d, err := time.ParseDuration(compact)
	if d > MaxDuration {
		return 0, fmt.Errorf("%s is longer than the limit of %s", text, FormatDuration(MaxDuration))
	}
	if err == nil {
		return d, nil
	}
	number := strings.TrimRightFunc(compact, unicode.IsLetter)
	if _, err := ParseNumber(number); err != nil {
		return 0, fmt.Errorf("%q is not a duration, such as 500ms or 1.5s", text)
	}
	if number == compact {
		return 0, fmt.Errorf("%s needs a unit, as in %[1]sms or %[1]ss", number)
	}
	return 0, fmt.Errorf("%q has an unknown unit; did you mean %s%s?", text, number, NearestUnit(compact[len(number):]))
}

// FormatDuration writes a duration as people do: 90s and 2h, not 1m30s and 2h0m0s.
func FormatDuration(d time.Duration) string {
	switch {
	case d >= time.Hour && d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= time.Second && d%time.Microsecond == 0:
		return strconv.FormatFloat(float64(d/time.Microsecond)/1e6, 'f', -1, 64) + "s"
	}
	return d.String()
}
