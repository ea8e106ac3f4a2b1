package control

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// Pass is one reconcile of one object. Whatever is read through it wakes the object when it next
// changes, so an object that waits for another needs no polling.
type Pass struct {
	*platform.Role
	Key store.Key

	loop     *Loop
	watching watchList
}

// Watch wakes the object when any of these is next written. Call it before looking at them, or a
// write in between is missed.
func (p *Pass) Watch(keys ...store.Key) {
	p.watching.keys = append(p.watching.keys, keys...)
	p.loop.watches.add(p.Key, watchList{keys: keys})
}

// Read watches and reads another object.
func (p *Pass) Read(ctx context.Context, key store.Key) (*store.Record, error) {
	p.Watch(key)
	return p.Objects.Get(ctx, key)
}

// Select watches and returns the objects of a kind that match. A nil match takes them all.
func (p *Pass) Select(kind schema.GroupKind, match func(store.Entry) bool) []store.Entry {
	selected := selection{kind: kind, match: match}
	p.watching.selections = append(p.watching.selections, selected)
	p.loop.watches.add(p.Key, watchList{selections: []selection{selected}})
	return p.Index.OfKind(kind, match)
}

// WakeAfter sets a timer for another pass.
func (p *Pass) WakeAfter(delay time.Duration) { p.loop.queue.AddAfter(p.Key, delay) }
