package packages

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// removeAllBut deletes the Configuration's other objects: all of them, or none while any is in use.
func (r *run) removeAllBut(ctx context.Context, kept []store.Key) error {
	if err := r.pass.Index.Sync(ctx); err != nil {
		return err
	}
	var leaving []*object.Object
	for _, entry := range r.pass.Index.Children(r.record.Key) {
		if entry.Deleting || rank(entry.Key) < 0 || slices.Contains(kept, entry.Key) {
			continue
		}
		record, err := r.pass.Read(ctx, entry.Key)
		if err != nil {
			return err
		}
		if record.Object != nil {
			leaving = append(leaving, record.Object)
		}
	}
	// XRDs go before Compositions, so that a composite that arrives meanwhile stops the rest.
	slices.SortFunc(leaving, func(a, b *object.Object) int {
		return cmp.Or(rank(store.KeyOf(a))-rank(store.KeyOf(b)), cmp.Compare(a.GetName(), b.GetName()))
	})
	for _, dryRun := range []bool{true, false} {
		for _, o := range leaving {
			if err := r.remove(ctx, o, dryRun); gate.IsRefusal(err) {
				return inUse("what the Configuration no longer installs is kept, since %v", err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) remove(ctx context.Context, o *object.Object, dryRun bool) error {
	if store.KeyOf(o).GroupKind() == admission.CompositionKind {
		if err := r.refuseIfUsed(ctx, o); err != nil {
			return err
		}
	}
	return r.write(ctx, o, dryRun, func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		if record.Parent == r.record.Key {
			admission.RequestDeletion(record, edit.Now)
		}
		return nil, nil
	})
}

// refuseIfUsed counts a composite that names no Composition too, since it may be about to pick this one.
func (r *run) refuseIfUsed(ctx context.Context, composition *object.Object) error {
	kind := object.ComposedBy(composition)
	for _, entry := range r.pass.Index.OfKind(kind.GroupKind(), nil) {
		composite, err := r.pass.Objects.Get(ctx, entry.Key)
		if err != nil {
			return err
		}
		if o := composite.Object; o != nil {
			name := cmp.Or(object.String(o, "spec", "crossplane", "compositionRef", "name"), object.String(o, "spec", "compositionRef", "name"))
			if name == "" || name == composition.GetName() {
				r.pass.Watch(entry.Key)
				return gate.Refusal(fmt.Sprintf("%s is still used by %s; move that to another Composition, or delete it", store.KeyOf(composition), entry.Key))
			}
		}
	}
	return nil
}
