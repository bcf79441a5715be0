package history

import (
	"iter"
	"math"
	"slices"
	"time"

	"github.com/faultshop/faultshop/internal/units"
)

// A VisitList holds visits, which are most of a history, in 16 bytes each. One that
// queued, or took over two seconds, needs 16 more. The zero VisitList is empty.
type VisitList struct {
	rows   []visitRow
	extras []visitExtra
	// Many visits have the same path, status and node. numbers counts those kinds from 1.
	kinds   []visitKind
	numbers map[visitKind]uint32
}

type visitKind struct {
	path         uint32
	status, node uint16
}

// A visitRow is all zero while its place is only reserved.
type visitRow struct {
	// stamp has At in its high bits, and the number of the kind in the rest. With an extra, it is At alone.
	stamp uint64
	// took is Took, or else the complement of an index into extras.
	took    int32
	request int32
}

// kindBits leaves room for an At of 39 hours.
const kindBits = 17

// A visitExtra is what did not fit in a row.
type visitExtra struct {
	took   time.Duration
	queued Micros
	kind   uint32
}

func (r visitRow) at() time.Duration {
	if r.took < 0 {
		return time.Duration(r.stamp)
	}
	return time.Duration(r.stamp >> kindBits)
}

// Len returns the number of visits.
func (l *VisitList) Len() int { return len(l.rows) }

// Get returns the ith visit.
func (l *VisitList) Get(i int) (v Visit) {
	l.Read(i, &v)
	return v
}

// Read is Get into a visit that is already there, which is quicker for millions.
func (l *VisitList) Read(i int, v *Visit) {
	row := l.rows[i]
	extra := visitExtra{took: time.Duration(row.took), kind: uint32(row.stamp % (1 << kindBits))}
	if row.took < 0 {
		extra = l.extras[^row.took]
	}
	kind := l.kinds[extra.kind-1]
	v.At, v.Took, v.Queued, v.Request = row.at(), extra.took, extra.queued, row.request
	v.Path, v.Status, v.Node = kind.path, kind.status, kind.node
}

// RequestOf returns the Request of the ith visit.
func (l *VisitList) RequestOf(i int) int32 { return l.rows[i].request }

// In returns the range of the visits that arrived in a window. The list must be in order of time.
func (l *VisitList) In(w units.Window) (from, to int) { return between(l.rows, w, visitRow.at) }

// All yields each visit with its index. The visit is good until yield returns.
func (l *VisitList) All() iter.Seq2[int, *Visit] {
	return func(yield func(int, *Visit) bool) {
		var v Visit
		for i := range l.rows {
			l.Read(i, &v)
			if !yield(i, &v) {
				return
			}
		}
	}
}

// Add puts a visit at the end.
func (l *VisitList) Add(v *Visit) { l.Set(reserve(&l.rows)-1, v) }

// Set replaces the ith visit.
func (l *VisitList) Set(i int, v *Visit) {
	kind := l.number(visitKind{v.Path, v.Status, v.Node})
	fits := v.Queued == 0 && uint64(v.Took) <= math.MaxInt32 && uint64(v.At) < 1<<(64-kindBits) && kind < 1<<kindBits
	if fits {
		l.rows[i] = visitRow{uint64(v.At)<<kindBits | uint64(kind), int32(v.Took), v.Request}
		return
	}
	l.rows[i] = visitRow{uint64(v.At), ^int32(len(l.extras)), v.Request}
	l.extras = append(l.extras, visitExtra{v.Took, v.Queued, kind})
}

func (l *VisitList) number(kind visitKind) uint32 {
	if n, known := l.numbers[kind]; known {
		return n
	}
	if l.numbers == nil {
		l.numbers = map[visitKind]uint32{}
	}
	l.kinds = append(l.kinds, kind)
	l.numbers[kind] = uint32(len(l.kinds))
	return uint32(len(l.kinds))
}

// MakeRoom prepares for n visits in all. Room that is not used takes no memory.
func (l *VisitList) MakeRoom(n int) {
	l.rows = append(roomFor[visitRow](n), l.rows...)
	l.extras = append(roomFor[visitExtra](n), l.extras...)
}

// finish drops the places that were reserved and never filled, and puts the rest in order of time.
func (l *VisitList) finish() {
	l.rows = slices.DeleteFunc(l.rows, func(r visitRow) bool { return r == visitRow{} })
	sortByTime(l.rows, visitRow.at)
}
