// Package multimap maps hashes to sets, at little cost for the many sets that have one member.
package multimap

import (
	"hash/maphash"
	"iter"
)

var seed = maphash.MakeSeed()

// Hash returns a value's key. Two values may share one, so check whatever a look-up finds.
func Hash[T comparable](value T) uint64 { return maphash.Comparable(seed, value) }

// Map is empty as its zero value. It is not safe for concurrent use.
type Map[V comparable] struct {
	first map[uint64]V
	rest  map[uint64]map[V]struct{}
}

// Add puts a value in a key's set.
func (m *Map[V]) Add(key uint64, value V) {
	if m.first == nil {
		m.first, m.rest = map[uint64]V{}, map[uint64]map[V]struct{}{}
	}
	first, taken := m.first[key]
	_, inRest := m.rest[key][value]
	switch {
	case inRest, taken && first == value:
	case !taken:
		m.first[key] = value
	case m.rest[key] == nil:
		m.rest[key] = map[V]struct{}{value: {}}
	default:
		m.rest[key][value] = struct{}{}
	}
}

// Remove takes a value out of a key's set.
func (m *Map[V]) Remove(key uint64, value V) {
	if first, taken := m.first[key]; taken && first == value {
		delete(m.first, key)
	} else if delete(m.rest[key], value); len(m.rest[key]) == 0 {
		delete(m.rest, key)
	}
}

// Get yields a key's set, in no order.
func (m *Map[V]) Get(key uint64) iter.Seq[V] {
	return func(yield func(V) bool) {
		if first, taken := m.first[key]; taken && !yield(first) {
			return
		}
		for value := range m.rest[key] {
			if !yield(value) {
				return
			}
		}
	}
}
