package executor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

// resolveReferences finds the value of every …Ref and …Selector. The values are kept beside the
// object and not in its spec, so a target that is made again is followed to its new id.
func (r *run) resolveReferences(ctx context.Context) error {
	links, frozen := map[string]managed.Link{}, executors.Fields{}
	for _, ask := range r.Asks() {
		if link, used := r.State.Links[ask.ID]; ask.Initial && (!r.Starting() || used && r.State.ID != "") {
			// It has done its work, and stays only to order deletions.
			if used {
				links[ask.ID] = link
			}
			continue
		}
		link, err := r.resolve(ctx, ask)
		setback, _ := control.AsSetback(err)
		switch {
		case err == nil:
			links[ask.ID] = link
		case setback == nil || !r.State.Seen:
			return err
		default:
			// The edit has to wait, but the resource is guarded as it was meanwhile.
			r.caveat, frozen[ask.TopField] = cmp.Or(r.caveat, setback), r.valueBeforeEdit(ask.TopField)
		}
	}
	r.State.Links, r.State.Frozen = links, frozen
	return nil
}

// valueBeforeEdit returns nil for a field that was not declared then.
func (r *run) valueBeforeEdit(field string) any {
	if value, isFrozen := r.State.Frozen[field]; isFrozen || !slices.Contains(r.State.Wanted, field) {
		return value
	}
	return r.Observed()[field]
}

func (r *run) resolve(ctx context.Context, ask managed.Ask) (managed.Link, error) {
	reference := ask.Field.Reference
	if !r.kinds.Has(reference.Target) {
		return nil, control.Stalled("%s.%s refers to a %s, a kind that this provider does not have; give the value itself in place of the reference", ask.Section(), ask.Field.Name, reference.Target)
	}
	var inUse managed.Link
	if r.State.Bound() {
		inUse = r.State.Links[ask.ID]
	}
	refs, err := r.refsOf(ask, inUse)
	if err != nil {
		return nil, err
	}
	var link managed.Link
	for _, ref := range refs {
		key := store.NewKey(reference.Target, r.Record.Key.Namespace, ref.Name)
		value, err := r.valueOf(ctx, key, ask)
		setback, fault := control.AsSetback(err)
		used := slices.IndexFunc(inUse, func(target managed.Target) bool { return target.Key == key })
		switch {
		case fault != nil:
			return nil, fault
		case setback == nil:
			link = append(link, managed.Target{Key: key, Value: value})
		case used >= 0:
			// A target's troubles must not stop the repair of a resource that already has its value.
			link = append(link, inUse[used])
		case !ref.Policy.Optional():
			return nil, setback
		}
	}
	return link, nil
}

// refsOf returns the objects that an ask names. What a selector picked stays picked once the
// resource exists, so that a label put on another object cannot rewire it.
func (r *run) refsOf(ask managed.Ask, inUse managed.Link) ([]managed.Ref, error) {
	selector := ask.Selector
	if selector == nil {
		return ask.Refs, nil
	}
	var refs []managed.Ref
	if len(inUse) > 0 && !selector.Policy.Always() {
		for _, target := range inUse {
			refs = append(refs, managed.Ref{Name: target.Key.Name})
		}
		return refs, nil
	}
	self, wanted := r.Record.Key, labels.SelectorFromSet(selector.MatchLabels)
	among := r.pass.Select
	if selector.MatchControllerRef {
		among = func(kind schema.GroupKind, match func(store.Entry) bool) []store.Entry {
			return r.pass.SelectChildren(r.Record.Parent, kind, match)
		}
	}
	for _, entry := range among(ask.Field.Reference.Target, func(entry store.Entry) bool {
		return entry.Key != self && entry.Key.Namespace == self.Namespace && !entry.Deleting && wanted.Matches(labels.Set(entry.Labels))
	}) {
		if r.fence().Admits(entry.Key) {
			refs = append(refs, managed.Ref{Name: entry.Key.Name, Policy: selector.Policy})
		}
	}
	switch {
	case len(refs) == 0 && !selector.Policy.Optional():
		return nil, control.Waiting("a %s that matches %s.%s", ask.Field.Reference.Target.Kind, ask.Section(), ask.Field.Reference.SelectorField)
	case len(refs) > 1 && !ask.Field.List:
		return refs[:1], nil
	}
	return refs, nil
}

func (r *run) valueOf(ctx context.Context, key store.Key, ask managed.Ask) (string, error) {
	record, err := r.pass.Read(ctx, key)
	if err != nil {
		return "", err
	}
	if record.Object == nil {
		return "", control.Waiting("%s, which does not exist (for %s.%s)", key, ask.Section(), ask.Field.Name)
	}
	if fence := r.fence(); !fence.Admits(key) {
		return "", fence.Refusal(key)
	}
	state, err := store.LoadState[managed.State](record)
	if err != nil {
		return "", err
	}
	value := state.ExternalName
	if path := ask.Field.Reference.Value; path != "" {
		value = object.String(record.Object, strings.Split("status."+path, ".")...)
		if value == "" && path == "atProvider.id" {
			value = state.ID
		}
	}
	if !state.Usable() || value == "" || object.Deleting(record.Object) {
		return "", control.Waiting("%s to be ready (for %s.%s)", key, ask.Section(), ask.Field.Name)
	}
	return ask.Field.Reference.Prefix + value, nil
}
