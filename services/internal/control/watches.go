package control

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/multimap"
	"github.com/kedge/kedge/internal/store"
)

// watchList is what one object's pass read.
type watchList struct {
	// topics are hashes of keys, kinds and broods. A collision costs only a needless pass.
	topics     []uint64
	selections []selection
}

func (l watchList) with(more watchList) watchList {
	return watchList{append(l.topics, more.topics...), append(l.selections, more.selections...)}
}

// brood is one object's children of one kind.
type brood struct {
	parent store.Key
	kind   schema.GroupKind
}

type selection struct {
	kind  schema.GroupKind
	match func(store.Entry) bool
}

type watcher struct {
	key store.Key
	watchList
}

// watches knows which objects to wake when another one changes.
type watches struct {
	mu       sync.Mutex
	watchers map[store.Key]*watcher
	byTopic  multimap.Map[*watcher]
	// selecting is keyed by the hash of a selection's kind.
	selecting multimap.Map[*watcher]
}

func newWatches() *watches { return &watches{watchers: map[store.Key]*watcher{}} }

// add starts more watches, leaving those of the previous pass in place until this one ends.
func (w *watches) add(key store.Key, more watchList) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.addLocked(key, more)
}

func (w *watches) replace(key store.Key, list watchList) {
	slices.Sort(list.topics)
	list.topics = slices.Compact(list.topics)
	w.mu.Lock()
	defer w.mu.Unlock()
	if old := w.watchers[key]; old != nil {
		for _, topic := range old.topics {
			w.byTopic.Remove(topic, old)
		}
		for _, selected := range old.selections {
			w.selecting.Remove(multimap.Hash(selected.kind), old)
		}
		delete(w.watchers, key)
	}
	if len(list.topics)+len(list.selections) > 0 {
		w.addLocked(key, list)
	}
}

func (w *watches) addLocked(key store.Key, more watchList) {
	held := w.watchers[key]
	if held == nil {
		held = &watcher{key: key}
		w.watchers[key] = held
	}
	held.watchList = held.with(more)
	for _, topic := range more.topics {
		w.byTopic.Add(topic, held)
	}
	for _, selected := range more.selections {
		w.selecting.Add(multimap.Hash(selected.kind), held)
	}
}

func (w *watches) affectedBy(change store.Change) []store.Key {
	kind := change.After.Key.GroupKind()
	w.mu.Lock()
	defer w.mu.Unlock()
	var affected []store.Key
	for _, topic := range slices.Compact([]uint64{
		multimap.Hash(change.After.Key), multimap.Hash(kind), multimap.Hash(brood{change.Before.Parent, kind}), multimap.Hash(brood{change.After.Parent, kind}),
	}) {
		for held := range w.byTopic.Get(topic) {
			affected = append(affected, held.key)
		}
	}
	for held := range w.selecting.Get(multimap.Hash(kind)) {
		if slices.ContainsFunc(held.selections, func(s selection) bool { return s.kind == kind && (s.matches(change.Before) || s.matches(change.After)) }) {
			affected = append(affected, held.key)
		}
	}
	return affected
}

func (s selection) matches(entry store.Entry) bool { return entry.Exists() && s.match(entry) }
