package executor

import (
	"cmp"
	"context"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

// A list such as a group's rules is declared either inline or by an object for each item. Whichever
// came first keeps it, and the other says so.

// partAlias is the term under which the parts of one field of a resource are indexed.
func (r *run) partAlias(whole, field, name string) string {
	return store.Alias(r.provider.Name, whole+"#"+field, name)
}

// partMentions returns the terms that tell the whole of this resource that it has a part. One that
// is only observed takes nothing from its whole.
func (r *run) partMentions() []string {
	if r.Kind.Part == nil || !r.policies.Create && !r.policies.Update {
		return nil
	}
	// An adopted part need not declare its whole.
	for _, fields := range []executors.Fields{r.Observed(), r.Declared()} {
		if name, field := r.Kind.Part.Of(fields); name != "" {
			return []string{r.partAlias(r.Kind.Part.Whole, field, name)}
		}
	}
	return nil
}

// checkWhole keeps a new part out of a list that its whole declares.
func (r *run) checkWhole(ctx context.Context) error {
	if r.Kind.Part == nil || r.State.Bound() || r.deleting || !r.policies.Create && !r.policies.Update {
		return nil
	}
	name, field := r.Kind.Part.Of(r.Declared())
	for _, entry := range r.pass.Index.KnownAs(store.Alias(r.provider.Name, r.Kind.Part.Whole, name)) {
		kind := r.kinds.Native(entry.Key.GroupKind())
		if kind == nil || !entry.Scope.Near(r.scope.Account, r.scope.Region) {
			continue
		}
		whole, err := r.pass.Read(ctx, entry.Key)
		if err != nil {
			return err
		}
		if whole.Object == nil || !managed.PoliciesOf(whole.Object).Update {
			continue
		}
		state, err := store.LoadState[managed.State](whole)
		if err != nil {
			return err
		}
		if declares(kind, whole.Object, field) || slices.Contains(state.DeclaredAttached, field) {
			r.pace = pace{}
			return control.Stalled("%s declares all of spec.forProvider.%s, and would undo this; declare it there, or take that field out", whole.Key, field)
		}
	}
	return nil
}

// declares reports whether an object gives a field, or names other objects for it.
func declares(kind *executors.Kind, o *object.Object, field string) bool {
	names := []string{field}
	if described := kind.Schema.Field(field); described != nil && described.Reference != nil {
		names = append(names, described.Reference.RefField, described.Reference.SelectorField)
	}
	parameters := model.Parameters(&kind.Schema, o)
	return slices.ContainsFunc(names, func(name string) bool { return parameters[name] != nil })
}

// partsMoved calls for a read, so that the parts' latest change does not excuse someone else's next.
func (r *run) partsMoved() bool { return r.partsNow != r.State.PartsRead }

// noteParts finds the fields of this resource that other objects declare parts of, and leaves those to them.
func (r *run) noteParts() {
	r.State.Parted, r.partsNow = nil, ""
	var revisions []uint64
	for _, field := range r.partedFields[r.Kind.Schema.Resource] {
		parts := r.partsOf(field)
		if len(parts) == 0 {
			continue
		}
		for _, part := range parts {
			r.pass.Watch(part.Key)
			revisions = append(revisions, part.Authored)
		}
		if declares(r.Kind, r.Record.Object, field) {
			r.caveat = cmp.Or(r.caveat, control.Stalled(
				"spec.forProvider.%s is not enforced, since %s declares a part of it; take the field out, or delete each such object", field, parts[0].Key))
		}
		r.State.Parted = append(r.State.Parted, field)
	}
	if len(revisions) > 0 {
		r.partsNow = digest.Of(revisions)
	}
}

func (r *run) partsOf(field string) (parts []store.Entry) {
	names := []string{r.State.ID, r.State.ExternalName, object.Annotation(r.Record.Object, object.ExternalNameAnnotation)}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == "" {
			continue
		}
		for _, entry := range r.pass.Index.Mentioning(r.partAlias(r.Kind.Schema.Resource, field, name)) {
			if entry.Scope.Near(r.Record.Scope.Account, r.Record.Scope.Region) {
				parts = append(parts, entry)
			}
		}
	}
	return parts
}

// movedByParts returns the fields whose change since the last read may be the doing of their parts.
func (r *run) movedByParts() []string {
	if r.alerted || !r.partsMoved() {
		return nil
	}
	return r.partedFields[r.Kind.Schema.Resource]
}

// partedFields returns, for each type of resource, the fields that have kinds for their parts.
func partedFields(kinds []executors.Kind) map[string][]string {
	fields := map[string][]string{}
	for _, kind := range kinds {
		if part := kind.Part; part != nil {
			fields[part.Whole] = slices.Compact(slices.Sorted(slices.Values(append(fields[part.Whole], part.Fields...))))
		}
	}
	return fields
}
