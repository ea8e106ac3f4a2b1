package executor

import (
	"cmp"
	"context"
	"maps"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/platform"
)

func (r *run) claimOn(id string) string {
	if known := r.State.NativeID; known.Bridged == id {
		id = known.Native
	}
	return digest.Of(r.provider.Name, r.Kind.Schema.Resource, r.scope.Account, r.scope.Region, id)
}

// learnNativeID asks a bridged kind's native twin what it calls a resource. The two may know it by
// different ids, and an object of each could otherwise own it.
func (r *run) learnNativeID(ctx context.Context, found *observation) error {
	native := r.kinds.Native(r.Record.Key.GroupKind())
	if found == nil || native == nil || !r.Kind.Schema.Bridged || r.State.NativeID.Bridged == found.ID {
		return nil
	}
	adopter := managed.Subject{Kind: native, Record: r.Record, Owner: r.Owner, State: managed.State{Links: r.State.Links}}
	adopter.State.Named = cmp.Or(found.ExternalName, found.ID)
	resource := adopter.Resource()
	// A block may be in a shape that the native kind lacks, and is not needed to find the resource.
	maps.DeleteFunc(resource.Want, func(name string, _ any) bool {
		field := native.Schema.Field(name)
		return field == nil || field.Type == schemas.Object
	})
	// It is known to exist, so what is left of the spec is not to be judged.
	resource.Last = &executors.Fields{}
	same, err := native.Read(ctx, r.session.ClientFor(native, r.scope.Account, r.scope.Region), resource)
	// What the native kind is refused, it cannot adopt either.
	if err != nil && !needsAPerson(err) {
		return r.callFailed("read it", err)
	}
	if same != nil {
		r.State.NativeID = managed.NativeID{Bridged: found.ID, Native: same.ID}
	}
	return nil
}

// own makes the object the one owner of a cloud id. An object that only observes needs none, and
// an id that the cloud has yet to pick has none.
func (r *run) own(ctx context.Context, id string) error {
	if id == "" || !r.policies.Create && !r.policies.Update && !r.policies.Delete {
		return r.disown(ctx)
	}
	claim := r.claimOn(id)
	if r.State.Claim != claim {
		if err := r.disown(ctx); err != nil {
			return err
		}
		// An entry counts only while its object's record confirms it, so the record goes first.
		r.State.Claim = claim
		if err := r.save(ctx); err != nil {
			return err
		}
	}
	me := platform.Owner{Key: r.Record.Key, UID: r.Record.Object.GetUID()}
	entry, err := r.pass.Owners.Get(ctx, claim)
	if err != nil || entry.Value == me {
		return err
	}
	if err := r.checkLapsed(ctx, entry, id); err != nil {
		return err
	}
	_, err = r.pass.Owners.Put(ctx, claim, me, entry.Revision)
	return err
}

// namesAnother reports whether the external name is not that of the resource which a manifest has led
// to, as in an edited copy of another object. Crossplane writes the object's own name there.
func (r *run) namesAnother(found *observation) bool {
	return r.Kind.Schema.ManifestAt != "" && r.State.Named != found.ExternalName && r.State.Named != r.Record.Key.Name && !r.Kind.Overwrites(r.Resource().Want)
}

// checkUnowned names the object that owns an id, if another does.
func (r *run) checkUnowned(ctx context.Context, id string) error {
	entry, err := r.pass.Owners.Get(ctx, r.claimOn(id))
	if err != nil || entry.Value.Key == r.Record.Key {
		return err
	}
	return r.checkLapsed(ctx, entry, id)
}

// checkLapsed returns a setback unless the entry's object has gone or moved on. That object is
// watched, so this one goes on as soon as it does.
func (r *run) checkLapsed(ctx context.Context, entry store.Item[platform.Owner], id string) error {
	if entry.Revision == 0 {
		return nil
	}
	holder, err := r.pass.Read(ctx, entry.Value.Key)
	if err != nil || admission.TornDown(holder) || holder.Object.GetUID() != entry.Value.UID {
		return err
	}
	state, err := store.LoadState[managed.State](holder)
	if err != nil || state.Claim != entry.Key {
		return err
	}
	r.pace = pace{}
	return control.Stalled("%q already belongs to %s, so it is left alone; delete one of the two objects, or let this one only Observe", id, holder.Key)
}

// disown gives up the object's entry, if it holds one.
func (r *run) disown(ctx context.Context) error {
	if r.State.Claim == "" {
		return nil
	}
	entry, err := r.pass.Owners.Get(ctx, r.State.Claim)
	if err == nil && entry.Revision != 0 && entry.Value.UID == r.Record.Object.GetUID() {
		err = r.pass.Owners.Forget(ctx, entry.Revision)
	}
	if err == nil {
		r.State.Claim = ""
	}
	return err
}
