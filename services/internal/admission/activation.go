package admission

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

// A bridged kind is served from its first use. Whoever meets it stores its outline as a registration
// of its own, and the cloud's executor then fills in the fields.

// describePatience is how long after that an object waits to be checked against them. Past it, the
// object is admitted, and its executor checks it.
const describePatience = 30 * time.Second

// outlines are stored apart from a provider's Registration, and read only to activate one of them.
type outlines struct {
	Kinds []schemas.Kind `json:"outlines"`
}

func outlinesKey(cloud string) store.Key {
	return store.NewKey(RegistrationKind, "", cloud+"-outlines")
}

func activationKey(kind *schemas.Kind) store.Key {
	return store.NewKey(RegistrationKind, "", kind.Cloud+"."+strings.ToLower(kind.GroupKind().String()))
}

// IsActivation reports whether a key is that of the registration of one of a cloud's bridged kinds.
func IsActivation(key store.Key, cloud string) bool {
	return key.GroupKind() == RegistrationKind && strings.HasPrefix(key.Name, cloud+".")
}

// Outlines returns the bridged kinds of a group, whether they are in use or not.
func (r *Registry) Outlines(ctx context.Context, group string) (kinds []schemas.Kind, err error) {
	if _, err := r.Catalog(ctx); err != nil {
		return nil, err
	}
	r.mu.Lock()
	sources := r.sources
	r.mu.Unlock()
	for key, source := range sources {
		if !slices.Contains(source.bridgedGroups, group) {
			continue
		}
		record, err := r.role.Objects.Get(ctx, outlinesKey(key.Name))
		if err != nil {
			return nil, err
		}
		stored, err := store.LoadState[outlines](record)
		return slices.DeleteFunc(stored.Kinds, func(kind schemas.Kind) bool { return kind.Group != group }), err
	}
	return nil, nil
}

// Activate has a bridged kind served, unless a kind of that name is already.
func (r *Registry) Activate(ctx context.Context, outline schemas.Kind) error {
	catalog, err := r.Catalog(ctx)
	if err != nil || catalog.Kind(outline.GroupKind()) != nil {
		return err
	}
	// Only the real store has an executor, and a kind that a preview has activated does no harm.
	live, key := r.role.Live().Objects, activationKey(&outline)
	err = store.Retry(ctx, func() error {
		record, err := live.Get(ctx, key)
		if err != nil || record.Object != nil {
			return err
		}
		return putRegistration(ctx, live, record, Registration{Kinds: []schemas.Kind{outline}, Asked: r.role.Now()})
	})
	if err != nil {
		return err
	}
	return r.catchUp(ctx, key)
}

// catalogWithBridged returns the catalog once the object's kind is activated and described, if it is
// a bridged one. It is given the kind's outline if that is active already.
func (r *Registry) catalogWithBridged(ctx context.Context, o *object.Object, outline *schemas.Kind) (*model.Catalog, error) {
	if outline == nil {
		inGroup, err := r.Outlines(ctx, o.GroupVersionKind().Group)
		if err != nil {
			return nil, err
		}
		if len(inGroup) == 0 {
			return r.Catalog(ctx)
		}
		at := slices.IndexFunc(inGroup, func(kind schemas.Kind) bool { return kind.Kind == o.GetKind() })
		if at < 0 {
			_, unknown := model.NewCatalog(inGroup...).Find(o.GetAPIVersion(), o.GetKind())
			return nil, unknown
		}
		outline = &inGroup[at]
		if err := r.Activate(ctx, *outline); err != nil {
			return nil, err
		}
	}
	if err := r.awaitDescription(ctx, outline); err != nil {
		return nil, err
	}
	return r.Catalog(ctx)
}

// awaitDescription returns once an executor has answered a kind's activation, or has had its time.
func (r *Registry) awaitDescription(ctx context.Context, kind *schemas.Kind) error {
	const pause = 50 * time.Millisecond
	for key := activationKey(kind); ; {
		record, err := r.role.Live().Objects.Get(ctx, key)
		if err != nil {
			return err
		}
		registration, err := store.LoadState[Registration](record)
		switch {
		case err != nil:
			return err
		case len(registration.Kinds) == 1 && !registration.Kinds[0].Open:
			return r.catchUp(ctx, key)
		case r.role.Now().Sub(registration.Asked) > describePatience:
			return nil
		}
		if err := sleep.For(ctx, pause); err != nil {
			return err
		}
	}
}

// catchUp has the next catalog hold a registration as the real store has it.
func (r *Registry) catchUp(ctx context.Context, key store.Key) error {
	if !r.role.Objects.IsDraft() {
		return r.role.Index.Sync(ctx)
	}
	live, err := r.role.Live().Objects.Get(ctx, key)
	if err != nil {
		return err
	}
	registration, err := store.LoadState[Registration](live)
	if err != nil {
		return err
	}
	// A draft reads through to the store, and its index hears only of a write that changes something.
	registration.Asked = r.role.Now()
	return register(ctx, r.role.Objects, key, registration)
}

// Describe is an executor's answer to an activation: the kind as it can serve it now.
func Describe(ctx context.Context, objects *store.Objects, record *store.Record, kind schemas.Kind) error {
	return putRegistration(ctx, objects, record, Registration{Kinds: []schemas.Kind{kind}})
}

func register(ctx context.Context, objects *store.Objects, key store.Key, state any) error {
	return store.Retry(ctx, func() error {
		record, err := objects.Get(ctx, key)
		if err != nil {
			return err
		}
		return putRegistration(ctx, objects, record, state)
	})
}

func putRegistration(ctx context.Context, objects *store.Objects, record *store.Record, state any) error {
	record.Object = &object.Object{}
	record.Object.SetGroupVersionKind(RegistrationKind.WithVersion("v1alpha1"))
	record.Object.SetName(record.Key.Name)
	if err := record.SetState(state); err != nil {
		return err
	}
	return objects.Put(ctx, record)
}
