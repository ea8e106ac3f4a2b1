package connection

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/tenancy"
)

// Published is the condition that says whether an object's copies are in their stores.
const Published = "Published"

// wantedCopy is a SecretCopy as its owner would have it.
type wantedCopy struct {
	CopySpec
	storeType string
	values    map[string][]byte
}

// copyOut keeps an object's SecretCopies as they should be, and shows on it how they are. A store
// that fails holds up nothing else of the object, so only faults of kedge's own are returned.
func copyOut(ctx context.Context, pass *control.Pass, owner *store.Record) error {
	if pass.Objects.IsDraft() {
		return nil
	}
	wanted, err := mirrored(ctx, pass, owner)
	if err != nil {
		return err
	}
	asked, err := askedFor(ctx, pass, owner)
	setback, err := control.AsSetback(err)
	if err != nil {
		return err
	}
	var kept []store.Key
	for _, one := range append(wanted, asked...) {
		if slices.Contains(kept, one.Key()) {
			continue
		}
		trouble, err := control.AsSetback(keepCopy(ctx, pass, owner, one))
		if err != nil {
			return err
		}
		if kept = append(kept, one.Key()); setback == nil || trouble != nil && setback.Reason == object.ReasonWaiting {
			setback = trouble
		}
	}
	switch {
	case setback != nil:
		object.SetConditions(owner.Object, pass.Now(), object.False(Published, setback.Reason, setback.Message))
	case len(kept) > 0:
		object.SetConditions(owner.Object, pass.Now(), object.True(Published, object.ReasonAvailable))
	case object.FindCondition(owner.Object, Published).Type != "":
		object.RemoveCondition(owner.Object, Published)
	}
	if setback != nil {
		// A slip in an edit must not take away the secret that applications still read.
		return nil
	}
	return dropCopies(ctx, pass, owner.Key, kept)
}

// askedFor returns the copy that publishConnectionDetailsTo names, if any.
func askedFor(ctx context.Context, pass *control.Pass, owner *store.Record) ([]wantedCopy, error) {
	asked := object.Map(owner.Object, "spec", "publishConnectionDetailsTo")
	if asked == nil {
		return nil, nil
	}
	spec, err := jsonvalue.As[CopySpec](asked)
	if err != nil {
		// A composite of Crossplane 2 may have a field of its own by that name.
		return nil, control.Stalled("spec.publishConnectionDetailsTo is not in Crossplane's shape")
	}
	fence := tenancy.Around(pass.Index, owner)
	spec.ConfigRef.Name, spec.Team = cmp.Or(spec.ConfigRef.Name, "default"), fence.Tenant()
	config, err := pass.Read(ctx, spec.Store())
	switch {
	case err != nil:
		return nil, err
	case config.Object == nil:
		return nil, control.Waiting("%s, which does not exist", config.Key)
	case !fence.Admits(config.Key):
		return nil, fence.Refusal(config.Key)
	}
	return []wantedCopy{{spec.placedFor(owner.Key, object.String(config.Object, "spec", "defaultScope")), object.String(config.Object, "spec", "type"), owner.Connection}}, nil
}

// mirrored returns a copy of each of the object's Secrets, composed ones too, for each store that mirrors its namespace.
func mirrored(ctx context.Context, pass *control.Pass, owner *store.Record) (wanted []wantedCopy, err error) {
	if owner.Secret == (store.Key{}) && owner.Class != string(schemas.Composite) {
		return nil, nil
	}
	// Only an administrator's own StoreConfig may mirror: one composed for a claim would be handed others' Secrets.
	configs := slices.DeleteFunc(pass.Select(StoreKind, nil), func(config store.Entry) bool { return config.Tenant() != "" })
	if len(configs) == 0 {
		return nil, nil
	}
	// This pass's own writes will not wake it.
	if err := pass.Index.Sync(ctx); err != nil {
		return nil, err
	}
	for _, entry := range pass.SelectChildren(owner.Key, object.SecretKind, func(store.Entry) bool { return true }) {
		for _, named := range configs {
			config, err := pass.Objects.Get(ctx, named.Key)
			if err != nil {
				return nil, err
			}
			if config.Object == nil || !mirrors(config.Object, entry.Key.Namespace) {
				continue
			}
			secret, err := pass.Objects.Get(ctx, entry.Key)
			if err != nil || secret.Object == nil {
				return nil, cmp.Or(err, store.ErrConflict)
			}
			one := wantedCopy{storeType: object.String(config.Object, "spec", "type")}
			one.ConfigRef.Name, one.Scope, one.Name, one.Team = named.Key.Name, entry.Key.Namespace, entry.Key.Name, tenancy.Around(pass.Index, owner).Tenant()
			// A Secret's type cannot change, so one that is handed over keeps its own unless a Composition names another.
			if given := object.String(secret.Object, "type"); one.storeType == ClusterStore && given != SecretType {
				one.Metadata.Type = given
			}
			if one.values, err = jsonvalue.As[map[string][]byte](object.Map(secret.Object, "data")); err != nil {
				return nil, err
			}
			wanted = append(wanted, one)
		}
	}
	return wanted, nil
}

// keepCopy writes a SecretCopy, and returns a setback unless the store has it.
func keepCopy(ctx context.Context, pass *control.Pass, owner *store.Record, want wantedCopy) error {
	where := want.Scope + "/" + want.Name + " in " + want.Store().String()
	record, err := pass.Read(ctx, want.Key())
	switch {
	case err != nil:
		return err
	case record.Object == nil && len(want.values) == 0:
		return control.Waiting("connection details to publish")
	case record.Object != nil && record.Parent != owner.Key:
		return control.Stalled("%s belongs to something else; use another name", where)
	case record.Object != nil && object.Deleting(record.Object):
		return control.Waiting("the earlier %s to be deleted; see %s", where, record.Key)
	}
	before := record.Revision
	if err := fillCopy(record, want, pass); err != nil {
		return control.Stalled("cannot publish %s: %v", where, err)
	}
	record.Parent = owner.Key
	if err := pass.Objects.Put(ctx, record); errors.Is(err, store.ErrTooLarge) {
		return control.Stalled("%v", err)
	} else if err != nil {
		return err
	}
	switch ready := object.FindCondition(record.Object, object.Ready); {
	case record.Revision != before || ready.Type == "" || ready.ObservedGeneration != record.Object.GetGeneration():
		return control.Waiting("%s to be written", where)
	case !object.Holds(record.Object, object.Ready):
		return &control.Setback{Reason: ready.Reason, Message: where + ": " + ready.Message}
	}
	return nil
}

// fillCopy never takes a key out, as for a connection Secret. New values are a new generation.
func fillCopy(record *store.Record, want wantedCopy, pass *control.Pass) error {
	spec, err := jsonvalue.As[map[string]any](want.CopySpec)
	if err != nil {
		return err
	}
	next := &object.Object{Object: map[string]any{"spec": spec}}
	next.SetGroupVersionKind(CopyKind.WithVersion("v1alpha1"))
	next.SetName(record.Key.Name)
	next.SetLabels(map[string]string{StoreTypeLabel: want.storeType})
	next.SetFinalizers([]string{object.Finalizer})
	edit := admission.Edit{Catalog: builtin, Kind: builtin.Kind(CopyKind), Manager: manager, Now: pass.Now()}
	if _, err := edit.Replace(record, next); err != nil {
		return err
	}
	values := map[string][]byte{}
	maps.Copy(values, record.Connection)
	for key, value := range want.values {
		if len(value) > 0 {
			values[key] = value
		}
	}
	if record.Connection != nil && !maps.EqualFunc(values, record.Connection, slices.Equal) {
		record.Object.SetGeneration(record.Object.GetGeneration() + 1)
	}
	record.Connection = values
	return nil
}

// dropCopies asks for the deletion of an object's other SecretCopies, and does not wait for it.
func dropCopies(ctx context.Context, pass *control.Pass, owner store.Key, kept []store.Key) error {
	for _, entry := range pass.Index.Children(owner) {
		if entry.Key.GroupKind() != CopyKind || entry.Deleting || slices.Contains(kept, entry.Key) {
			continue
		}
		record, err := pass.Objects.Get(ctx, entry.Key)
		if err == nil && record.Object != nil && record.Parent == owner {
			admission.RequestDeletion(record, pass.Now())
			err = pass.Objects.Put(ctx, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
