package composer

import (
	"context"
	"maps"
	"slices"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/admission"
)

// keepPatched saves what spec.resources mode wrote to the composite's spec and metadata. It
// returns a warning for each value that it must leave out.
func (r *run) keepPatched(ctx context.Context, fields map[string]any, at ...string) (warnings []engine.Result, err error) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		path := append(slices.Clip(at), name)
		var more []engine.Result
		if inner, isObject := fields[name].(map[string]any); isObject {
			more, err = r.keepPatched(ctx, inner, path...)
		} else {
			more, err = r.keepValue(ctx, fields[name], path)
		}
		if warnings = append(warnings, more...); err != nil {
			return nil, err
		}
	}
	return warnings, nil
}

func (r *run) keepValue(ctx context.Context, value any, path []string) ([]engine.Result, error) {
	field, present := fieldpath.Of(path...).String(), object.Value(r.record.Object, path...)
	leftOut := func(why string) []engine.Result {
		return []engine.Result{{Severity: engine.Warning, Step: "patch-and-transform", Message: "the patch to the composite's " + field + " is not saved: " + why}}
	}
	switch {
	case value == nil || digest.Of(value) == digest.Of(present):
		return nil, nil
	case present != nil && r.state.Patched[field] != digest.Of(present):
		return leftOut("someone has set that field"), nil
	}
	catalog, err := r.registry.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	trial := r.record.Object.DeepCopy()
	object.Set(trial, value, path...)
	if _, invalid := catalog.Admit(trial); invalid != nil {
		return leftOut("the XRD does not allow that field or value"), nil //nolint:nilerr // its words may quote a secret
	}
	if r.state.Patched == nil {
		r.state.Patched = map[string]string{}
	}
	r.state.Patched[field], r.unread = digest.Of(value), true
	return nil, admission.SetMachinery(r.record.Object, value, path...)
}
