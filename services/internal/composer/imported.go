package composer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/control"
)

// recallImport keeps what the annotation says in the state, so that a manifest which has lost it
// cannot have a second set of resources made.
func (r *run) recallImport() error {
	if object.Annotation(r.record.Object, object.ImportedAnnotation) == "" {
		return nil
	}
	imported, err := object.ImportedOf(r.record.Object)
	if err != nil {
		return control.Stalled("the annotation %s %v", object.ImportedAnnotation, err)
	}
	r.state.Imported = imported
	return nil
}

// uid is the one that the composite's renders see.
func (r *run) uid() types.UID {
	return cmp.Or(types.UID(r.state.Imported.UID), r.record.Object.GetUID())
}

// takeImportedSecrets makes children of the Secrets that were composed before. The first render
// must see them, or a template would make up new passwords.
func (r *run) takeImportedSecrets(ctx context.Context) error {
	for name, imported := range r.state.Imported.Resources {
		if imported.Namespace == "" {
			continue
		}
		secret, err := r.pass.Read(ctx, store.SecretKey(imported.Namespace, imported.Name))
		if err != nil {
			return err
		}
		_, listed := r.state.Children[name]
		switch {
		case secret.Object == nil && !listed && secret.Revision == 0:
			return control.Waiting("%s, which was composed for it before; import it again to store that", secret.Key)
		case secret.Object == nil, secret.Parent != (store.Key{}), len(secret.Former) > 0,
			object.Annotation(secret.Object, object.ImportedForAnnotation) != object.ImportedFor(r.record.Object):
			continue
		}
		r.state.list(name, child{Key: secret.Key, Version: "v1"})
		if err := r.save(ctx); err != nil {
			return err
		}
		if err := r.handOver(ctx, secret, r.record.Key); err != nil {
			return err
		}
	}
	return nil
}

// importedAs returns a rendered resource's entry in the import, and its name there. That is empty if it has none.
func (r *run) importedAs(desired engine.Desired) (string, object.Imported) {
	names := []string{desired.Name}
	if path := segmentsOf(object.Annotation(desired.Object, object.MovedFromAnnotation)); len(path) == 1 {
		names = append(names, path[0])
	}
	for _, name := range names {
		if imported, has := r.state.Imported.Resources[name]; has && (imported.Kind == "" || imported.Kind == desired.Object.GetKind()) {
			return name, imported
		}
	}
	return "", object.Imported{}
}

// matchImport finds what was made before the import, has no place in the render, and has not been taken over.
func (r *run) matchImport(output engine.Output) {
	matched := slices.Clone(r.state.TakenOver)
	for _, desired := range output.Resources {
		if name, _ := r.importedAs(desired); name != "" {
			matched = append(matched, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.state.Imported.Resources)) {
		_, withheld := output.Withheld[name]
		imported := r.state.Imported.Resources[name]
		if made := cmp.Or(imported.ExternalName, imported.UID, imported.Namespace) != ""; made && !withheld && !slices.Contains(matched, name) {
			r.unmatched = append(r.unmatched, name)
		}
	}
}

// noteStored ends the check for an imported resource once its object is stored with kedge in control.
// From then on, a new name in the Composition replaces it, as it would any other.
func (r *run) noteStored(desired engine.Desired) {
	if name, _ := r.importedAs(desired); name != "" && !r.observing() && !slices.Contains(r.state.TakenOver, name) {
		r.state.TakenOver = append(r.state.TakenOver, name)
	}
}

// checkNotRenamed stops a resource that the import does not know while another is known only to the
// import. They may be the same one, which would then be made a second time.
func (r *run) checkNotRenamed(desired engine.Desired) error {
	if name, _ := r.importedAs(desired); name != "" || len(r.unmatched) == 0 {
		return nil
	}
	return control.Stalled("it is not made, since it may be a new name for what was imported as %s, which the Composition no longer has; "+
		"if so, give it the annotation %s with the old name, or rename the entry in the annotation %s; if not, take that entry out",
		strings.Join(r.unmatched, " or "), object.MovedFromAnnotation, object.ImportedAnnotation)
}

func (r *run) observing() bool {
	return object.Annotation(r.record.Object, object.ObserveOnlyAnnotation) == "true"
}

// relink gives a rendered resource the external name that it had before, and keeps it from being changed
// while the composite only observes.
func (r *run) relink(ctx context.Context, desired engine.Desired, kind *schemas.Kind) error {
	o, observing := desired.Object, r.observing()
	_, imported := r.importedAs(desired)
	annotate := func(name, value string) {
		if value != "" {
			object.Set(o, value, "metadata", "annotations", name)
		}
	}
	// Only an administrator may write these, and a Composition can carry anyone's words.
	for _, name := range []string{object.ImportedAnnotation, object.ObserveOnlyAnnotation} {
		unstructured.RemoveNestedField(o.Object, "metadata", "annotations", name)
	}
	switch kind.Class {
	case schemas.Managed:
		renamed, err := r.renamedSinceImport(ctx, desired.Name, imported.ExternalName)
		if err != nil {
			return err
		}
		if observing || !renamed {
			annotate(object.ExternalNameAnnotation, imported.ExternalName)
		}
		if observing {
			delete(object.Map(o, "spec"), "managementPolicy") // the older spelling
			object.Set(o, []any{"Observe"}, "spec", "managementPolicies")
			object.Set(o, "Orphan", "spec", "deletionPolicy")
		}
	case schemas.Composite, schemas.Claim:
		if observing {
			annotate(object.ObserveOnlyAnnotation, "true")
		}
		if imported.UID != "" {
			annotate(object.ImportedAnnotation, imported.Text())
		}
		choice := model.MachineryPath(kind, "compositionRef", "name")
		if imported.Composition != "" && object.String(o, choice...) == "" {
			object.Set(o, imported.Composition, choice...)
		}
	}
	return nil
}

// renamedSinceImport reports whether a child has been pointed at another resource, such as a restored
// database. Its old name would have an empty one made.
func (r *run) renamedSinceImport(ctx context.Context, name, imported string) (bool, error) {
	if _, listed := r.state.Children[name]; !listed || imported == "" {
		return false, nil
	}
	record, exists, err := r.readChild(ctx, name)
	return exists && object.Annotation(record.Object, object.ExternalNameAnnotation) != imported, err
}
