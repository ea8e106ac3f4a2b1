package executor

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// memory is what a replica knows of an object between passes. Losing it costs only time.
type memory struct {
	mu    sync.Mutex
	hints map[store.Key]hint
	paces map[store.Key]pace
}

// hint is all the hints about an object since its last pass. The zero value is none.
type hint struct {
	received time.Time
	audit    *platform.Audit
}

func (h hint) given() bool { return !h.received.IsZero() }

// with keeps the earliest audit event, which is the one that began the drift.
func (h hint) with(later hint) hint {
	return hint{received: cmp.Or(later.received, h.received), audit: cmp.Or(h.audit, later.audit)}
}

func newMemory() *memory {
	return &memory{hints: map[store.Key]hint{}, paces: map[store.Key]pace{}}
}

func (m *memory) addHint(sent platform.Hint, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hints[sent.Key] = m.hints[sent.Key].with(hint{received: now, audit: sent.Audit})
}

func (m *memory) take(key store.Key) (hint, pace) {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.hints[key]
	delete(m.hints, key)
	return taken, m.paces[key]
}

// restore gives back the hint of a pass that has to be run again.
func (m *memory) restore(key store.Key, taken hint) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if taken.given() {
		m.hints[key] = taken.with(m.hints[key])
	}
}

func (m *memory) setPace(key store.Key, p pace) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.paces[key] = p; p == (pace{}) {
		delete(m.paces, key)
	}
}

// prune forgets the objects that are not ours, keeping hints that came after the given time.
func (m *memory) prune(since time.Time, ours func(store.Key) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	maps.DeleteFunc(m.hints, func(key store.Key, h hint) bool { return h.received.Before(since) && !ours(key) })
	maps.DeleteFunc(m.paces, func(key store.Key, _ pace) bool { return !ours(key) })
}
