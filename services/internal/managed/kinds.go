package managed

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// Kinds are a provider's own, and those of its bridge.
type Kinds struct {
	native map[schema.GroupKind]*executors.Kind
	bridge executors.Bridge
}

// KindsOf indexes a provider's kinds.
func KindsOf(provider executors.Provider) Kinds {
	kinds := Kinds{native: map[schema.GroupKind]*executors.Kind{}, bridge: provider.Bridge}
	for i := range provider.Kinds {
		kinds.native[provider.Kinds[i].Schema.GroupKind()] = &provider.Kinds[i]
	}
	return kinds
}

// Native returns nil for a kind that only the bridge has.
func (k Kinds) Native(kind schema.GroupKind) *executors.Kind { return k.native[kind] }

// Resource returns a kind's type of cloud resource, or "" if the provider has no such kind.
func (k Kinds) Resource(kind schema.GroupKind) string {
	if native := k.native[kind]; native != nil {
		return native.Schema.Resource
	}
	if k.bridge != nil {
		if outline, has := k.bridge.Outline(kind); has {
			return outline.Resource
		}
	}
	return ""
}

// Has reports whether the provider has the kind.
func (k Kinds) Has(kind schema.GroupKind) bool {
	return k.native[kind] != nil || k.Resource(kind) != ""
}

// Get returns the native or the bridged form of a kind. With an error, which says why the bridge
// cannot serve it, the kind has its Schema and no calls.
func (k Kinds) Get(ctx context.Context, name schema.GroupKind, bridged bool) (*executors.Kind, error) {
	if native := k.native[name]; native != nil && (!bridged || !native.Schema.Bridgeable) {
		return native, nil
	}
	kind, err := k.bridge.Describe(ctx, name)
	if err != nil {
		outline, _ := k.bridge.Outline(name)
		return &executors.Kind{Schema: outline}, err
	}
	return kind, nil
}

// UsesBridge reports whether an object of a native kind is served by its bridged twin. The two know a
// resource by different ids, so it changes over only once it has been seen, and never back.
func UsesBridge(record *store.Record, state State) bool {
	if state.Bound() && (state.Bridged || !state.Seen) {
		return state.Bridged
	}
	return object.OptsIntoBridge(record.Object)
}
