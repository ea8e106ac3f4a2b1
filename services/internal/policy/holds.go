package policy

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// HoldKind is that of a Hold.
var HoldKind = schema.GroupKind{Group: Kind.Group, Kind: "Hold"}

// Holds follows the store's Holds. Each is an object of its own, so that nothing which rewrites
// its target can lose it.
type Holds struct {
	index *store.Index
	specs specs[drift.Hold]
}

// FollowHolds returns once it has the stored holds.
func FollowHolds(ctx context.Context, role *platform.Role) (*Holds, error) {
	h := &Holds{index: role.Index}
	return h, h.specs.follow(ctx, role, HoldKind)
}

// OnChange calls a function for each object that a hold is put on or taken off, and each beneath it.
func (h *Holds) OnChange(wake func(store.Key)) {
	var descend func(store.Key)
	descend = func(key store.Key) {
		wake(key)
		for _, child := range h.index.Children(key) {
			descend(child.Key)
		}
	}
	h.specs.mu.Lock()
	defer h.specs.mu.Unlock()
	h.specs.changed = func(hold drift.Hold) { descend(store.Key(hold.Target)) }
}

// On returns the hold on an object, or on any above it, that lasts longest. It is nil for none.
func (h *Holds) On(key store.Key, now time.Time) (longest *drift.Hold) {
	var lineage []store.Key
	for ; key != (store.Key{}) && !slices.Contains(lineage, key); key = h.index.Get(key).Parent {
		lineage = append(lineage, key)
	}
	h.specs.each(func(hold *drift.Hold) {
		if !now.Before(hold.Until) || !slices.Contains(lineage, store.Key(hold.Target)) {
			return
		}
		// A tie must not be left to the map's order, or each pass would write another reason.
		if longest == nil || hold.Until.After(longest.Until) || hold.Until.Equal(longest.Until) && hold.Reason < longest.Reason {
			longest = hold
		}
	})
	return longest
}
