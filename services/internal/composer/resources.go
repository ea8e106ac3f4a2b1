package composer

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// applyAll stores the rendered resources. One that cannot be stored does not hold up the others.
func (r *run) applyAll(ctx context.Context, output engine.Output, children existing) (troubles []trouble, err error) {
	note := func(name string, err error) error {
		setback, fault := control.AsSetback(err)
		if setback != nil {
			setback.Message = "resource " + name + ": " + setback.Message
			troubles = append(troubles, trouble{Setback: *setback, unapplied: name})
		}
		return fault
	}

	for _, name := range slices.Sorted(maps.Keys(output.Withheld)) {
		_ = note(name, &control.Setback{Reason: object.ReasonWaiting, Message: "cannot be composed yet: " + output.Withheld[name]})
	}
	var placed []engine.Desired
	taken := map[store.Key]string{}
	for _, desired := range output.Resources {
		before := r.state.Children[desired.Name]
		err := r.place(ctx, desired, taken)
		if err == nil {
			placed, r.unsaved = append(placed, desired), r.unsaved || before.Key != r.state.Children[desired.Name].Key
		}
		if fault := note(desired.Name, err); fault != nil {
			return nil, fault
		}
	}
	if r.unsaved {
		if err := r.showChildren(); err != nil {
			return nil, err
		}
		if err := r.save(ctx); err != nil {
			return nil, err
		}
	}

	for _, desired := range placed {
		record, err := children[desired.Name], error(nil)
		if record == nil {
			record, err = r.pass.Read(ctx, r.state.Children[desired.Name].Key)
		}
		if err == nil {
			err = r.apply(ctx, r.identityOf(desired), record, desired.Object)
		}
		if err == nil {
			r.noteStored(desired)
			troubles = append(troubles, r.troubleOf(record)...)
		}
		if fault := note(desired.Name, err); fault != nil {
			return nil, fault
		}
	}
	return troubles, nil
}

// place gives a rendered resource its name, namespace and labels, and lists it as a child.
func (r *run) place(ctx context.Context, desired engine.Desired, taken map[store.Key]string) error {
	o, labels := desired.Object, r.record.Object.GetLabels()
	key, err := r.keyFor(ctx, desired)
	if err != nil {
		return err
	}
	if err := r.checkNotRenamed(desired); err != nil {
		return err
	}
	if listed, isListed := r.state.Children[desired.Name]; isListed && listed.Key != key {
		switch _, exists, err := r.readChild(ctx, desired.Name); {
		case err != nil:
			return err
		case exists && listed.Key.GroupKind() != key.GroupKind():
			return control.Stalled("it is a %s and would become a %s; to replace it, give it another name in the Composition", listed.Key.GroupKind(), key.GroupKind())
		case exists:
			// A new name would mean a new cloud resource.
			key = listed.Key
		}
	}
	if other, clash := taken[key]; clash {
		return control.Stalled("resource %s is %s too; give them different names", other, key)
	}
	if err := gate.CheckKey(key); err != nil {
		return control.Stalled("%s is not valid: %s", key.Kind, oneLine(err))
	}
	if fence := r.fence(); !fence.MayPlace(key) {
		return fence.Refusal(key)
	}
	taken[key] = desired.Name
	kind, err := r.composable(ctx, o)
	if err != nil {
		return err
	}
	if err := r.relink(ctx, desired, kind); err != nil {
		return err
	}

	o.SetGenerateName("")
	o.SetName(key.Name)
	o.SetNamespace(key.Namespace)
	for _, label := range []string{object.CompositeLabel, object.ClaimNameLabel, object.ClaimNamespaceLabel} {
		if labels[label] != "" {
			object.Set(o, labels[label], "metadata", "labels", label)
		}
	}
	object.Set(o, desired.Name, "metadata", "annotations", object.ResourceNameAnnotation)
	r.state.list(desired.Name, child{Key: key, Version: o.GroupVersionKind().Version})
	return nil
}

// keyFor returns the key that a rendered resource has if it is new.
func (r *run) keyFor(ctx context.Context, desired engine.Desired) (store.Key, error) {
	o := desired.Object
	kind, err := r.composable(ctx, o)
	if err != nil {
		return store.Key{}, err
	}
	_, imported := r.importedAs(desired)
	key := store.NewKey(kind.GroupKind(), "", cmp.Or(imported.Name, o.GetName()))
	if key.Name == "" {
		key.Name = r.deriveName(cmp.Or(strings.TrimSuffix(o.GetGenerateName(), "-"), r.record.Object.GetLabels()[object.CompositeLabel]), r.identityOf(desired))
	}
	if kind.Namespaced {
		key.Namespace = cmp.Or(r.record.Key.Namespace, o.GetNamespace(), object.DefaultNamespace)
	}
	return key, nil
}

// composable returns a rendered object's kind, if this composite may make one.
func (r *run) composable(ctx context.Context, o *object.Object) (*schemas.Kind, error) {
	_, kind, err := r.registry.Find(ctx, o)
	if _, unknown := errors.AsType[model.Problems](err); unknown {
		r.pass.Select(admission.XRDKind, nil)
		r.pass.Select(admission.RegistrationKind, nil)
		// The kind may have arrived just before it was watched for.
		if _, kind, err = r.registry.Find(ctx, o); err != nil {
			return nil, control.Failed("%s", oneLine(err))
		}
	}
	switch {
	case err != nil:
		return nil, err
	case kind.GroupKind() == admission.XRDKind, access.Governs(kind.GroupKind()):
		return nil, control.Stalled("a %s cannot be composed; apply it directly", kind.Kind)
	case r.kind.Namespaced && !kind.Namespaced:
		return nil, control.Stalled("a namespaced composite cannot make a %s, which has no namespace; use the kind from the .m. group, or an XRD of scope Cluster", kind.GroupKind())
	}
	return kind, nil
}
