package admission

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/platform"
)

// The built-in kinds that services act on.
var (
	XRDKind         = schema.GroupKind{Group: "apiextensions.crossplane.io", Kind: "CompositeResourceDefinition"}
	CompositionKind = schema.GroupKind{Group: "apiextensions.crossplane.io", Kind: "Composition"}
	ProviderKind    = schema.GroupKind{Group: "pkg.crossplane.io", Kind: "Provider"}
	FunctionKind    = schema.GroupKind{Group: "pkg.crossplane.io", Kind: "Function"}
	AuditFeedKind   = schema.GroupKind{Group: "kedge.io", Kind: "AuditFeed"}
	// RegistrationKind is stored like any object, and never served.
	RegistrationKind = schema.GroupKind{Group: "kedge.io", Kind: "Registration"}
)

// Registration is what an executor tells the other services about its provider.
type Registration struct {
	Kinds    []schemas.Kind `json:"kinds"`
	Packages []string       `json:"packages"`
	// BridgedGroups are those in which it has outlines.
	BridgedGroups []string `json:"bridgedGroups,omitempty"`
	// Asked is when a bridged kind was activated, until an executor has answered.
	Asked time.Time `json:"asked,omitzero"`
}

// Register stores a provider's kinds, unless they are stored already.
func Register(ctx context.Context, objects *store.Objects, provider executors.Provider) error {
	registration := Registration{Packages: provider.Packages}
	for _, kind := range provider.Kinds {
		registration.Kinds = append(registration.Kinds, kind.Schema)
	}
	registration.Kinds = append(registration.Kinds, provider.Configs...)
	if provider.Bridge != nil {
		bridged := outlines{provider.Bridge.Outlines()}
		if err := register(ctx, objects, outlinesKey(provider.Name), bridged); err != nil {
			return err
		}
		for _, kind := range bridged.Kinds {
			registration.BridgedGroups = append(registration.BridgedGroups, kind.Group)
		}
		slices.Sort(registration.BridgedGroups)
		registration.BridgedGroups = slices.Compact(registration.BridgedGroups)
	}
	return register(ctx, objects, store.NewKey(RegistrationKind, "", provider.Name), registration)
}

// Registry keeps a catalog of the kinds that executors have registered and XRDs define.
type Registry struct {
	role  *platform.Role
	stale atomic.Bool
	// changed is closed, and replaced, at each write to a source of kinds.
	changed atomic.Pointer[chan struct{}]

	mu      sync.Mutex
	catalog *model.Catalog
	sources map[store.Key]kindSource
}

type kindSource struct {
	revision      uint64
	kinds         []schemas.Kind
	bridgedGroups []string
}

// NewRegistry returns a registry that follows the role's index.
func NewRegistry(role *platform.Role) *Registry {
	r := &Registry{role: role}
	r.stale.Store(true)
	r.changed.Store(new(make(chan struct{})))
	role.Index.Listen(func(change store.Change) {
		if kind := change.After.Key.GroupKind(); kind == XRDKind || kind == RegistrationKind {
			r.stale.Store(true)
			close(*r.changed.Swap(new(make(chan struct{}))))
		}
	})
	return r
}

// Changed returns a channel that is closed when the kinds may next have changed. Take it before
// the catalog, or a change in between is missed.
func (r *Registry) Changed() <-chan struct{} { return *r.changed.Load() }

// Catalog returns the kinds as the index last saw them.
func (r *Registry) Catalog(ctx context.Context) (*model.Catalog, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stale.Swap(false) {
		if err := r.rebuild(ctx); err != nil {
			r.stale.Store(true)
			return nil, err
		}
	}
	return r.catalog, nil
}

// CatalogWith returns a catalog that is recent enough to hold what the caller is looking for, if
// the store does. A kind defined a moment ago is then never taken for an unknown one.
func (r *Registry) CatalogWith(ctx context.Context, holds func(*model.Catalog) bool) (*model.Catalog, error) {
	catalog, err := r.Catalog(ctx)
	if err != nil || holds(catalog) {
		return catalog, err
	}
	if err := r.role.Index.Sync(ctx); err != nil {
		return nil, err
	}
	return r.Catalog(ctx)
}

// Find returns an object's kind with the catalog that it is in, activating a bridged one. An unknown
// kind is model.Problems.
func (r *Registry) Find(ctx context.Context, o *object.Object) (*model.Catalog, *schemas.Kind, error) {
	catalog, err := r.CatalogWith(ctx, func(c *model.Catalog) bool {
		_, err := c.Find(o.GetAPIVersion(), o.GetKind())
		return err == nil
	})
	if err != nil {
		return nil, nil, err
	}
	if kind := catalog.Kind(o.GroupVersionKind().GroupKind()); kind == nil || kind.Open {
		if catalog, err = r.catalogWithBridged(ctx, o, kind); err != nil {
			return nil, nil, err
		}
	}
	kind, err := catalog.Find(o.GetAPIVersion(), o.GetKind())
	return catalog, kind, err
}

func (r *Registry) rebuild(ctx context.Context) error {
	sources := map[store.Key]kindSource{}
	var kinds []schemas.Kind
	rank := map[bool]int{true: 1}
	for _, entry := range append(r.role.Index.OfKind(RegistrationKind, nil), r.role.Index.OfKind(XRDKind, nil)...) {
		source := r.sources[entry.Key]
		if source.revision < entry.Revision {
			record, err := r.role.Objects.Get(ctx, entry.Key)
			if err != nil {
				return err
			}
			source.revision = record.Revision
			found, err := kindsIn(record)
			if source.kinds, source.bridgedGroups = found.Kinds, found.BridgedGroups; err != nil {
				r.role.Log.Error("not serving its kinds", "object", entry.Key.String(), "error", err)
			}
		}
		sources[entry.Key] = source
		kinds = append(kinds, source.kinds...)
	}
	// A release may bring a native kind for one that has been bridged.
	slices.SortStableFunc(kinds, func(a, b schemas.Kind) int { return rank[a.Bridged] - rank[b.Bridged] })
	r.sources, r.catalog = sources, model.NewCatalog(kinds...)
	return nil
}

func kindsIn(record *store.Record) (found Registration, err error) {
	switch {
	case record.Object == nil:
	case record.Key.GroupKind() == XRDKind:
		found.Kinds, err = model.FromXRD(record.Object)
	default:
		found, err = store.LoadState[Registration](record)
	}
	return found, err
}
