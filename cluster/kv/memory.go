package kv

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Memory is a Store in this process. Reach it through [Linked] to put faults
// in the way.
type Memory struct {
	mu        sync.Mutex
	records   map[string]record
	leases    map[Lease]*grant
	lastLease Lease
	revision  int64
	compacted int64
	changed   chan struct{} // closed and replaced at every change
}

// A deleted record stays until compaction, so that Wait can see the deletion.
type record struct {
	value    []byte
	revision int64
	lease    Lease
	deleted  bool
}

type grant struct {
	ttl   time.Duration
	timer *time.Timer
}

// NewMemory returns an empty store. In a synctest bubble, call it inside.
func NewMemory() *Memory {
	return &Memory{
		records:  map[string]record{},
		leases:   map[Lease]*grant{},
		revision: 1,
		changed:  make(chan struct{}),
	}
}

// Get implements [Store].
func (m *Memory) Get(_ context.Context, key string) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.has(key) {
		return nil, ErrNotFound
	}
	return bytes.Clone(m.records[key].value), nil
}

// List implements [Store].
func (m *Memory) List(_ context.Context, prefix string) ([]Entry, int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entries := m.keys(prefix, 0)
	for i, e := range entries {
		entries[i].Value = bytes.Clone(m.records[e.Key].value)
	}
	return entries, m.revision, nil
}

// Keys implements [Store].
func (m *Memory) Keys(_ context.Context, prefix string, after int64) ([]Entry, int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.keys(prefix, after), m.revision, nil
}

// Wait implements [Store].
func (m *Memory) Wait(ctx context.Context, prefix string, after int64) error {
	for {
		next, err := m.nextChange(prefix, after)
		if next == nil {
			return err
		}
		select {
		case <-next:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// nextChange returns a channel to wait on, or nil if the wait is over.
func (m *Memory) nextChange(prefix string, after int64) (<-chan struct{}, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if after < m.compacted {
		return nil, ErrCompacted
	}
	for key, r := range m.records {
		if r.revision > after && strings.HasPrefix(key, prefix) {
			return nil, nil
		}
	}
	return m.changed, nil
}

// Create implements [Store].
func (m *Memory) Create(_ context.Context, key string, value []byte) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.has(key) {
		return ErrExists
	}
	m.write(key, record{value: bytes.Clone(value)})
	return nil
}

// Put implements [Store].
func (m *Memory) Put(_ context.Context, key string, value []byte, lease Lease) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if lease != NoLease && m.leases[lease] == nil {
		return ErrLeaseLost
	}
	m.write(key, record{value: bytes.Clone(value), lease: lease})
	return nil
}

// Grant implements [Store].
func (m *Memory) Grant(_ context.Context, ttl time.Duration) (Lease, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.lastLease++
	lease := m.lastLease
	m.leases[lease] = &grant{ttl, time.AfterFunc(ttl, func() { m.end(lease) })}
	return lease, nil
}

// Renew implements [Store].
func (m *Memory) Renew(_ context.Context, lease Lease) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := m.leases[lease]
	if g == nil || !g.timer.Stop() {
		return ErrLeaseLost
	}
	g.timer.Reset(g.ttl)
	return nil
}

// Revoke implements [Store].
func (m *Memory) Revoke(_ context.Context, lease Lease) error {
	if !m.end(lease) {
		return ErrLeaseLost
	}
	return nil
}

// Compact forgets what happened before the current revision.
func (m *Memory) Compact() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.compacted = m.revision
	maps.DeleteFunc(m.records, func(_ string, r record) bool { return r.deleted })
}

// end deletes a lease with its keys, and reports whether there was one.
func (m *Memory) end(lease Lease) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	g := m.leases[lease]
	if g == nil {
		return false
	}
	g.timer.Stop()
	delete(m.leases, lease)
	for _, e := range m.keys("", 0) {
		if m.records[e.Key].lease == lease {
			m.write(e.Key, record{deleted: true})
		}
	}
	return true
}

func (m *Memory) has(key string) bool {
	r, ok := m.records[key]
	return ok && !r.deleted
}

func (m *Memory) keys(prefix string, after int64) []Entry {
	var entries []Entry
	for key, r := range m.records {
		if !r.deleted && r.revision > after && strings.HasPrefix(key, prefix) {
			entries = append(entries, Entry{Key: key, Revision: r.revision})
		}
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Key, b.Key) })
	return entries
}

func (m *Memory) write(key string, r record) {
	m.revision++
	r.revision = m.revision
	m.records[key] = r
	close(m.changed)
	m.changed = make(chan struct{})
}
