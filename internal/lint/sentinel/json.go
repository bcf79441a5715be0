package sentinel

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/tidwall/pretty"

	"github.com/faultshop/faultshop/internal/lint/model"
	"github.com/faultshop/faultshop/internal/overlay"
)

// A value is a piece of JSON that remembers its line.
type value struct {
	model.Place
	key     string
	text    string // of a string, number or boolean
	opening json.Delim
	null    bool
	items   []*value
}

// get returns a field of an object, or nil if it is absent or null.
func (v *value) get(key string) *value {
	for i := 0; v != nil && i < len(v.items); i++ {
		if item := v.items[len(v.items)-1-i]; item.key == key && !item.null {
			return item
		}
	}
	return nil
}

func (v *value) String() string {
	if v == nil {
		return ""
	}
	return v.text
}

type scanner struct {
	*json.Decoder
	data   []byte
	at     model.Place
	offset int64
}

// parse reads JSON with comments and trailing commas, as Sentinel's parser does.
func parse(file model.File) (*value, error) {
	data := pretty.Spec([]byte(file.Text)) // blanks them out, so lines keep their numbers
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data, new(json.RawMessage))); ok {
		return nil, file.At(1+bytes.Count(data[:max(0, syntax.Offset-1)], []byte("\n"))).Errorf("not valid JSON: %v", syntax)
	}
	s := scanner{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, at: file.At(1)}
	s.UseNumber()
	return s.value(0)
}

// next returns a token of JSON that is known to be valid.
func (s *scanner) next() json.Token {
	token, _ := s.Token()
	s.at.Line += bytes.Count(s.data[s.offset:s.InputOffset()], []byte("\n"))
	s.offset = s.InputOffset()
	return token
}

func (s *scanner) value(depth int) (*value, error) {
	token := s.next()
	v := &value{Place: s.at, null: token == nil}
	switch token := token.(type) {
	case string:
		v.text = token
	case json.Number:
		n, _ := token.Float64()
		v.text = strconv.FormatFloat(n, 'f', -1, 64) // so that 1.0 is 1
	case bool:
		v.text = strconv.FormatBool(token)
	case json.Delim:
		if v.opening = token; depth > model.MaxDepth {
			return nil, v.Errorf("nested deeper than the limit of %d", model.MaxDepth)
		}
		for s.More() {
			var key string
			if token == '{' {
				key, _ = s.next().(string)
			}
			item, err := s.value(depth + 1)
			if err != nil {
				return nil, err
			}
			item.key, v.items = key, append(v.items, item)
		}
		s.next()
	}
	return v, nil
}

// A rule is one object of a file, on its way to being a guard. Each field that
// is read becomes one of the guard's settings.
type rule struct {
	*value
	config *model.Config
	guard  *model.Guard
	// mend is set once Sentinel is known to throw the rule away, to a field that would put that right.
	mend *value
	err  error
}

func (r *rule) number(key string, otherwise float64, role model.Role) float64 {
	field := r.get(key)
	if field == nil {
		r.guard.Settings = append(r.guard.Settings, model.Setting{Key: key, Value: decimal(otherwise), From: model.Default})
		return otherwise
	}
	r.guard.Settings = append(r.guard.Settings, model.Setting{Key: key, Value: field.text, Place: field.Place, Role: role})
	n, err := overlay.ParseNumber(field.text)
	if err == nil && math.Abs(n) > math.MaxInt32 {
		n = math.Copysign(math.MaxInt32, n) // people write any huge count for "no limit"
	}
	if err != nil {
		r.err = cmp.Or(r.err, field.Errorf("%s: %v", key, err))
	}
	return n
}

// require drops the rule unless ok, as Sentinel's own validation does.
func (r *rule) require(ok bool, key, need, example string) {
	if ok || r.mend != nil {
		return
	}
	r.mend = &value{Place: r.Place, key: key, text: strings.Trim(example, `"`)}
	at, is := r.Place, "is not set"
	if field := r.get(key); field != nil {
		at, is = field.Place, "is "+cmp.Or(field.text, "empty")
	}
	r.config.Flag(model.RuleIgnored, at, spell([]model.Pair{{Key: key, Value: example}}),
		"%s %s and must be %s, so %s drops the rule for %q with only a line in its log", key, is, need, r.guard.Source, r.guard.Name)
}

func spell(pairs []model.Pair) string {
	fields := make([]string, len(pairs))
	for i, p := range pairs {
		fields[i] = strconv.Quote(p.Key) + ": " + p.Value
	}
	return strings.Join(fields, ", ")
}

func decimal(n float64) string { return strconv.FormatFloat(math.Round(n*1e6)/1e6, 'f', -1, 64) }
