package control

import (
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/store"
)

// watchList is what one object's pass read.
type watchList struct {
	keys       []store.Key
	selections []selection
}

type selection struct {
	kind  schema.GroupKind
	match func(store.Entry) bool
}

// watches knows which objects to wake when another one changes.
type watches struct {
	mu     sync.Mutex
	lists  map[store.Key]watchList
	byKey  map[store.Key]map[store.Key]struct{}
	byKind map[schema.GroupKind]map[store.Key]struct{}
}

func newWatches() *watches {
	return &watches{
		lists: map[store.Key]watchList{}, byKey: map[store.Key]map[store.Key]struct{}{},
		byKind: map[schema.GroupKind]map[store.Key]struct{}{},
	}
}

// add starts more watches, leaving those of the previous pass in place until this one ends.
func (w *watches) add(watcher store.Key, more watchList) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.addLocked(watcher, more)
}

func (w *watches) replace(watcher store.Key, list watchList) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range w.lists[watcher].keys {
		leave(w.byKey, key, watcher)
	}
	for _, selected := range w.lists[watcher].selections {
		leave(w.byKind, selected.kind, watcher)
	}
	delete(w.lists, watcher)
	if len(list.keys)+len(list.selections) > 0 {
		w.addLocked(watcher, list)
	}
}

func (w *watches) addLocked(watcher store.Key, more watchList) {
	list := w.lists[watcher]
	w.lists[watcher] = watchList{append(list.keys, more.keys...), append(list.selections, more.selections...)}
	for _, key := range more.keys {
		join(w.byKey, key, watcher)
	}
	for _, selected := range more.selections {
		join(w.byKind, selected.kind, watcher)
	}
}

func (w *watches) affectedBy(change store.Change) []store.Key {
	w.mu.Lock()
	defer w.mu.Unlock()
	var affected []store.Key
	for watcher := range w.byKey[change.After.Key] {
		affected = append(affected, watcher)
	}
	kind := change.After.Key.GroupKind()
	for watcher := range w.byKind[kind] {
		for _, selected := range w.lists[watcher].selections {
			if selected.kind == kind && (selected.matches(change.Before) || selected.matches(change.After)) {
				affected = append(affected, watcher)
				break
			}
		}
	}
	return affected
}

func (s selection) matches(entry store.Entry) bool {
	return entry.Exists() && (s.match == nil || s.match(entry))
}

func join[T comparable](sets map[T]map[store.Key]struct{}, topic T, watcher store.Key) {
	if sets[topic] == nil {
		sets[topic] = map[store.Key]struct{}{}
	}
	sets[topic][watcher] = struct{}{}
}

func leave[T comparable](sets map[T]map[store.Key]struct{}, topic T, watcher store.Key) {
	if delete(sets[topic], watcher); len(sets[topic]) == 0 {
		delete(sets, topic)
	}
}
