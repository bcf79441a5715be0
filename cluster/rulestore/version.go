// Package rulestore keeps every version of the rules in a [kv.Store], and
// delivers the newest good one to each node.
//
// Version 7 is the key /faultshop/rules/7. Its value is one line of JSON (the
// number, author, time and reason) followed by the document, which this package
// does not interpret. Versions are only ever added: a rollback publishes an old
// document again. Anything else found under the prefix is refused and stepped
// over, so that it stops neither nodes nor publishers.
package rulestore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/faultshop/faultshop/cluster/kv"
)

const (
	// Prefix is where the versions are kept.
	Prefix = "/faultshop/rules/"
	// MaxDocument is the size limit of a document, in bytes.
	MaxDocument = 256 << 10
	// MaxNote is the size limit of an author and of a reason, in bytes.
	MaxNote = 4 << 10
)

// ErrMalformed marks a key or value that [Publish] did not write.
var ErrMalformed = errors.New("not a published version of the rules")

// A Version is one published document. Numbers start at 1.
type Version struct {
	Number   int64     `json:"version"`
	Author   string    `json:"author"`
	Time     time.Time `json:"time"`
	Reason   string    `json:"reason"`
	Document []byte    `json:"-"`
}

func (v Version) same(w Version) bool {
	return v.Number == w.Number && v.Time.Equal(w.Time) && bytes.Equal(v.Document, w.Document)
}

func (v Version) checkSize() error {
	if len(v.Document) > MaxDocument {
		return fmt.Errorf("the document has %d bytes, and the limit is %d", len(v.Document), MaxDocument)
	}
	if max(len(v.Author), len(v.Reason)) > MaxNote {
		return fmt.Errorf("the author and the reason may have %d bytes each", MaxNote)
	}
	return nil
}

func encode(v Version) ([]byte, error) {
	header, err := json.Marshal(v)
	return slices.Concat(header, []byte("\n"), v.Document), err
}

func decode(value []byte) (Version, error) {
	header, document, found := bytes.Cut(value, []byte("\n"))
	v := Version{Document: document}
	if !found || json.Unmarshal(header, &v) != nil || v.Number < 1 {
		return Version{}, fmt.Errorf("%w: line 1 is not a version header", ErrMalformed)
	}
	if err := v.checkSize(); err != nil {
		return Version{}, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return v, nil
}

func keyOf(number int64) string { return Prefix + strconv.FormatInt(number, 10) }

// numberOf returns 0 for a key that no version could have.
func numberOf(key string) int64 {
	number, err := strconv.ParseInt(strings.TrimPrefix(key, Prefix), 10, 64)
	if err != nil || number < 1 || keyOf(number) != key {
		return 0
	}
	return number
}

// newestFirst sorts keys by falling number, with the stray ones last.
func newestFirst(keys []kv.Entry) {
	slices.SortStableFunc(keys, func(a, b kv.Entry) int { return cmp.Compare(numberOf(b.Key), numberOf(a.Key)) })
}
