package diff

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/composer"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
)

// trial is one preview.
type trial struct {
	role  *platform.Role
	draft *store.Draft
	gate  *gate.Gate
	// given holds what became of each manifest, before any service had a pass over it.
	given map[store.Key]gate.Result
	typed typedText
}

func newTrial(live *platform.Role) *trial {
	role, draft := live.Draft()
	return &trial{role: role, draft: draft, gate: gate.New(role), given: map[store.Key]gate.Result{}}
}

func (t *trial) run(ctx context.Context, call engine.Caller, request preview.Request, passed func()) (preview.Report, error) {
	t.typed = textsOf(request.Manifests)
	verdicts, err := t.applyAll(ctx, request)
	report := preview.Report{Verdicts: verdicts, Changes: []preview.Change{}}
	if err != nil || slices.ContainsFunc(verdicts, func(v preview.Verdict) bool { return len(v.Errors) > 0 }) {
		return report, err
	}
	catalog, err := t.gate.FreshCatalog(ctx)
	if err != nil {
		return report, err
	}
	if err := t.promote(ctx); err != nil {
		return report, err
	}
	rehearsed, err := composer.Rehearse(ctx, t.role, call, t.affected(catalog), passed)
	if err != nil {
		return report, err
	}
	report.Failures, report.Waits = t.remarks(rehearsed)
	for _, key := range slices.SortedFunc(maps.Keys(rehearsed.Warnings), store.Key.Compare) {
		for _, warning := range rehearsed.Warnings[key] {
			report.Warnings = append(report.Warnings, preview.Remark{Object: preview.Object(key), Root: t.rootOf(key), Message: warning})
		}
	}
	secrets, err := t.secrets(ctx, catalog, rehearsed)
	if err != nil {
		return report, err
	}
	masker := preview.NewMasker(secrets)
	if report.Changes, err = t.changes(ctx, catalog, rehearsed, masker); err != nil {
		return report, err
	}
	if report.Observed, err = t.compareObserved(ctx, catalog, masker, passed); err != nil {
		return report, err
	}
	return t.narrow(ctx, catalog, report)
}

// beforeAndAfter returns an object's record as the store has it, and as the trial has left it.
func (t *trial) beforeAndAfter(ctx context.Context, key store.Key) (before, after *store.Record, err error) {
	if before, err = t.draft.Original(ctx, key); err == nil {
		after, err = t.role.Objects.Get(ctx, key)
	}
	return before, after, err
}

// beneath returns the objects, and all that they have made.
func (t *trial) beneath(keys []store.Key) map[store.Key]bool {
	found := map[store.Key]bool{}
	for next := 0; next < len(keys); next++ {
		if key := keys[next]; !found[key] {
			found[key] = true
			for _, child := range t.role.Index.Children(key) {
				keys = append(keys, child.Key)
			}
		}
	}
	return found
}

// applyAll takes the XRDs first, and then the Functions, since other manifests are judged by them.
func (t *trial) applyAll(ctx context.Context, request preview.Request) (verdicts []preview.Verdict, err error) {
	type numbered struct {
		position int
		manifest *object.Object
	}
	var manifests []numbered
	for i, raw := range request.Manifests {
		document, err := gate.ParseOne(raw)
		if err != nil {
			verdicts = append(verdicts, preview.Verdict{Manifest: i, Errors: []preview.Problem{{Message: err.Error()}}})
			continue
		}
		manifests = append(manifests, numbered{i, document.Object})
	}
	urgency := func(n numbered) int {
		return slices.Index([]schema.GroupKind{admission.FunctionKind, admission.XRDKind}, n.manifest.GroupVersionKind().GroupKind())
	}
	slices.SortStableFunc(manifests, func(a, b numbered) int { return cmp.Compare(urgency(b), urgency(a)) })
	for _, n := range manifests {
		warnings, err := t.apply(ctx, n.manifest, request.Namespace)
		if err != nil && !gate.IsRefusal(err) {
			return nil, err
		}
		problems, invalid := errors.AsType[model.Problems](err)
		if err != nil && !invalid {
			problems = model.Problems{{Message: err.Error()}}
		}
		if len(problems)+len(warnings) > 0 {
			verdicts = append(verdicts, preview.Verdict{Manifest: n.position, Errors: onWire(problems), Warnings: onWire(warnings)})
		}
	}
	return verdicts, nil
}

func onWire(problems model.Problems) (wire []preview.Problem) {
	for _, problem := range problems {
		wire = append(wire, preview.Problem(problem))
	}
	return wire
}

func (t *trial) apply(ctx context.Context, manifest *object.Object, namespace string) (model.Problems, error) {
	catalog, kind, err := t.gate.Registry.Find(ctx, manifest)
	if err != nil {
		return nil, err
	}
	switch {
	case kind.Namespaced:
		manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), namespace, object.DefaultNamespace))
	case model.NamespaceField(kind.GroupKind()) == "":
		manifest.SetNamespace("")
	}
	if manifest.GetName() == "" && manifest.GetGenerateName() != "" {
		manifest.SetName(manifest.GetGenerateName() + "xxxxx")
	}
	key := store.KeyOf(manifest)
	result, err := t.gate.Write(ctx, gate.Write{
		Catalog: catalog, Kind: kind, Key: key, Manager: admission.ApplyManager,
		Change: func(record *store.Record, edit admission.Edit) (model.Problems, error) {
			return edit.Apply(record, manifest, true)
		},
	})
	if err != nil || result.After == nil {
		return nil, err
	}
	if earlier, twice := t.given[key]; twice {
		result.Before = earlier.Before
	}
	t.given[key] = result
	return result.Warnings, nil
}

// promote has each Composition that was given reach all its composites, as in the end it would.
func (t *trial) promote(ctx context.Context) error {
	for key := range t.given {
		if key.GroupKind() != admission.CompositionKind {
			continue
		}
		record, err := t.role.Objects.Get(ctx, key)
		if err != nil {
			return err
		}
		delete(object.Map(record.Object, "metadata", "annotations"), object.CanaryAnnotation)
		if err := t.role.Objects.Put(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

// affected returns the claims and composites that the manifests could change.
func (t *trial) affected(catalog *model.Catalog) (keys []store.Key) {
	written, composed, definitions, all := t.draft.Written(), map[schema.GroupKind]bool{}, map[string]bool{}, false
	for _, key := range written {
		entry := t.role.Index.Get(key)
		switch keys = append(keys, key, entry.Parent); {
		case key.GroupKind() == admission.XRDKind:
			definitions[key.Name] = true
		case key.GroupKind() == admission.CompositionKind:
			composed[object.ComposedBy(t.given[key].After).GroupKind()] = true
		case key.GroupKind() == admission.FunctionKind:
			all = true
		}
	}
	for _, kind := range catalog.Kinds() {
		if kind.Definition != nil && (definitions[kind.Definition.Name] || composed[kind.GroupKind()] || all && kind.Class == schemas.Composite) {
			for _, entry := range t.role.Index.OfKind(kind.GroupKind(), nil) {
				keys = append(keys, entry.Key)
			}
		}
	}
	return keys
}
