package store

import (
	"cmp"
	"context"
	"iter"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/multimap"
	"github.com/kedge/kedge/internal/object"
)

// Entry is what the index knows of one object.
type Entry struct {
	Summary
	Revision uint64
	// Authored is the revision of its latest change. A rotation of the key moves only Revision.
	Authored uint64
	Written  time.Time
	Health   object.Health
}

// Exists reports whether the entry is of an object, rather than of a tombstone or nothing.
func (e Entry) Exists() bool { return e.Revision != 0 && !e.Gone }

// Change is one write to the store. Writes in quick succession may arrive as the last one alone.
type Change struct {
	Before, After Entry
	stored        storedRecord
}

// Object decodes the object as the change left it; see Record.Stored.
func (c Change) Object() (*object.Object, error) { return c.stored.object(c.After.Revision) }

// Size is roughly how many bytes of the stored record the change holds on to.
func (c Change) Size() int { return c.stored.size() }

// Writer is the object whose reconcile made the change, if one did.
func (c Change) Writer() Key { return c.stored.Writer }

// Trace is the change's traceparent.
func (c Change) Trace() string { return c.stored.Trace }

// Index follows the store and holds a summary of every object. It trails the store by a moment.
type Index struct {
	// Progress counts a write once the listeners have seen it too.
	*Progress
	objects *Objects

	mu        sync.RWMutex
	entries   map[schema.GroupKind]map[[2]string]*Entry
	terms     multimap.Map[*Entry]
	listeners []func(Change)
}

// Index returns an index once it has caught up. It follows the store until ctx ends.
func (s *Objects) Index(ctx context.Context, log *slog.Logger) (_ *Index, err error) {
	index := &Index{objects: s, entries: map[schema.GroupKind]map[[2]string]*Entry{}}
	if index.Progress, err = s.bucket.Follow(ctx, log, index.apply); err != nil {
		return nil, err
	}
	s.index.Store(index)
	return index, index.Sync(ctx)
}

// Listen calls a function for each later change, in order, once the index shows it.
// The function must not block.
func (x *Index) Listen(listener func(Change)) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.listeners = append(x.listeners, listener)
}

// Get returns an object's entry, or the zero value.
func (x *Index) Get(key Key) Entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if entry := x.entry(key); entry != nil {
		return *entry
	}
	return Entry{}
}

func (x *Index) entry(key Key) *Entry {
	return x.entries[key.GroupKind()][[2]string{key.Namespace, key.Name}]
}

// OfKind returns the objects of one kind that match, in key order. A nil match takes them all.
func (x *Index) OfKind(kind schema.GroupKind, match func(Entry) bool) []Entry {
	x.mu.RLock()
	defer x.mu.RUnlock()
	var found []*Entry
	for _, entry := range x.entries[kind] {
		if entry.Exists() && (match == nil || match(*entry)) {
			found = append(found, entry)
		}
	}
	return sorted(found)
}

// AnyIn reports whether a namespace has an object of the kind. It goes through all of that kind.
func (x *Index) AnyIn(kind schema.GroupKind, namespace string) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, entry := range x.entries[kind] {
		if entry.Key.Namespace == namespace && entry.Exists() {
			return true
		}
	}
	return false
}

// All yields every entry, tombstones included, in no order. The index may be used meanwhile.
func (x *Index) All() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		var all []*Entry
		x.mu.RLock()
		for _, entries := range x.entries {
			all = slices.AppendSeq(all, maps.Values(entries))
		}
		x.mu.RUnlock()
		for _, held := range all {
			x.mu.RLock()
			entry := *held
			x.mu.RUnlock()
			if !yield(entry) {
				return
			}
		}
	}
}

func (x *Index) apply(item Item[storedRecord]) {
	after := Entry{Summary: item.Value.Summary, Revision: item.Revision, Authored: cmp.Or(item.Authored, item.Revision), Written: item.Written, Health: item.Value.health()}

	x.mu.Lock()
	x.share(&after)
	held := x.entry(after.Key)
	if held == nil {
		kind := after.Key.GroupKind()
		if held = new(Entry); x.entries[kind] == nil {
			x.entries[kind] = map[[2]string]*Entry{}
		}
		x.entries[kind][[2]string{after.Key.Namespace, after.Key.Name}] = held
	}
	before := *held
	if was, is := termsOf(before), termsOf(after); !slices.Equal(was, is) {
		for _, term := range was {
			x.terms.Remove(term, held)
		}
		for _, term := range is {
			x.terms.Add(term, held)
		}
	}
	*held = after
	listeners := x.listeners
	x.mu.Unlock()

	item.Value.Summary = after.Summary
	for _, listener := range listeners {
		listener(Change{Before: before, After: after, stored: item.Value})
	}
}
