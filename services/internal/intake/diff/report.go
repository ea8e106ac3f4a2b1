package diff

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/composer"
	"github.com/kedge/kedge/services/internal/managed"
)

func (t *trial) remarks(rehearsed composer.Rehearsed) (failures, waits []preview.Remark) {
	for _, key := range slices.SortedFunc(maps.Keys(rehearsed.Outcomes), store.Key.Compare) {
		for _, setback := range rehearsed.Outcomes[key].Setbacks {
			remark := preview.Remark{Object: preview.Object(key), Root: t.rootOf(key), Message: setback.Message}
			if setback.Reason == object.ReasonError {
				failures = append(failures, remark)
			} else {
				waits = append(waits, remark)
			}
		}
	}
	return failures, waits
}

// rootOf returns the zero value for an object that has no parent.
func (t *trial) rootOf(key store.Key) (root preview.Object) {
	for parent := range t.role.Index.Ancestors(key) {
		root = preview.Object(parent)
	}
	return root
}

// doomed returns the dropped children, and all that is beneath them.
func (t *trial) doomed(rehearsed composer.Rehearsed) map[store.Key]bool {
	var keys []store.Key
	for _, outcome := range rehearsed.Outcomes {
		keys = append(keys, outcome.Dropped...)
	}
	return t.beneath(keys)
}

// changes puts the manifests first, and then each tree's objects together.
func (t *trial) changes(ctx context.Context, catalog *model.Catalog, rehearsed composer.Rehearsed, masker preview.Masker) ([]preview.Change, error) {
	changes, doomed := []preview.Change{}, t.doomed(rehearsed)
	keys := slices.SortedFunc(slices.Values(slices.AppendSeq(t.draft.Written(), maps.Keys(doomed))), store.Key.Compare)
	for _, key := range slices.Compact(keys) {
		before, after, err := t.beforeAndAfter(ctx, key)
		if err != nil {
			return nil, err
		}
		if kind := catalog.Kind(key.GroupKind()); kind != nil {
			if change := t.changeOf(kind, before, after, doomed[key], masker); change.Action != "" {
				changes = append(changes, change)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b preview.Change) int {
		return cmp.Or(store.Key(a.Root).Compare(store.Key(b.Root)), cmp.Compare(a.Resource, b.Resource))
	})
	return changes, nil
}

// changeOf has no Action if there is nothing to tell.
func (t *trial) changeOf(kind *schemas.Kind, before, after *store.Record, doomed bool, masker preview.Masker) preview.Change {
	was, is := before.Object, after.Object
	given, isGiven := t.given[after.Key]
	if isGiven && after.Parent == (store.Key{}) {
		was, is = given.Before, given.After
	}
	latest := cmp.Or(is, was)
	if latest == nil || isMachinery(after) && !isGiven || was != nil && object.Deleting(was) {
		return preview.Change{}
	}
	change := preview.Change{
		Object: preview.Object(after.Key), Cloud: kind.Class == schemas.Managed, Root: t.rootOf(after.Key),
		Resource: object.Annotation(latest, object.ResourceNameAnnotation),
	}
	if change.Cloud {
		change.ExternalName = object.Annotation(latest, object.ExternalNameAnnotation)
	}
	if doomed || is == nil || object.Deleting(is) {
		switch {
		case was == nil:
		case change.Cloud && !managed.PoliciesOf(latest).Delete:
			change.Action = preview.Orphan
		default:
			change.Action = preview.Delete
		}
		return change
	}
	if was != nil {
		model.Convert(kind, was, is.GroupVersionKind().Version)
	}
	change.Fields = masker.Compare(was, is)
	switch moved := before.Parent != after.Parent || was != nil && object.Annotation(was, object.ResourceNameAnnotation) != change.Resource; {
	case was == nil && change.Cloud && onlyObserves(is):
		change.Action, change.Fields = preview.Observe, nil
	case was == nil:
		change.Action = preview.Create
	case moved && after.Parent == (store.Key{}):
		change.Action, change.Root = preview.Detach, cmp.Or(t.rootOf(before.Parent), preview.Object(before.Parent))
	case moved:
		change.Action = preview.Move
	case change.Cloud && onlyObserves(was) && !onlyObserves(is):
		change.Action = preview.Control
		change.Fields = slices.DeleteFunc(change.Fields, func(field preview.Field) bool { return field.Before == "Observe" && field.After == nil })
	case len(change.Fields) > 0 && (isGiven || kind.Class != schemas.Composite):
		change.Action = preview.Update
	}
	if change.Cloud && was != nil && object.Map(was, "status", "atProvider") != nil {
		markImmutable(kind, change.Fields)
	}
	if key := after.Key.GroupKind(); key == admission.XRDKind || key == admission.CompositionKind || kind.Class == schemas.Composite && !isGiven {
		// What they come to is shown instead, and a template may have a secret in it.
		change.Fields = nil
	}
	return change
}

// isMachinery is true of what kedge makes for itself: revisions, connection secrets and a claim's composite.
func isMachinery(record *store.Record) bool {
	return record.Parent != (store.Key{}) && (record.Object == nil || object.Annotation(record.Object, object.ResourceNameAnnotation) == "") ||
		record.Parent == (store.Key{}) && len(record.Former) == 0
}

func markImmutable(kind *schemas.Kind, fields []preview.Field) {
	for i, field := range fields {
		if inner, declared := strings.CutPrefix(field.Path, "spec.forProvider."); declared && field.Before != nil && field.After != nil {
			name, _, _ := strings.Cut(strings.ReplaceAll(inner, "[", "."), ".")
			described := kind.Field(cmp.Or(kind.Spellings[name], name))
			fields[i].Immutable = described != nil && described.Immutable
		}
	}
}
