// Package admission is the one way that an object's spec gets into a record, whoever asks:
// the API, a published claim or a Composition.
package admission

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

// systemMetadata is set by kedge alone. In a manifest it is ignored, so that an export applies.
var systemMetadata = []string{"uid", "generation", "resourceVersion", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds", "managedFields"}

// Edit changes records of one kind on behalf of one field manager. A refused manifest is
// model.Problems, and leaves the record as it was.
type Edit struct {
	Catalog *model.Catalog
	Kind    *schemas.Kind
	Manager string
	Now     time.Time
}

// Apply merges a manifest into the record. Fields that the manager applied before and has left
// out now are removed. Without force, changing another manager's field is a conflict.
func (e Edit) Apply(record *store.Record, manifest *object.Object, force bool) (warnings model.Problems, err error) {
	live := e.live(record)
	next, err := merge(live, e.declared(manifest), e.Manager, force)
	if err != nil {
		return nil, err
	}
	if warnings, err = e.validate(live, next, manifest); err != nil {
		return nil, err
	}
	if live != nil && slices.Contains(live.GetFinalizers(), object.Finalizer) {
		addFinalizer(next)
	}
	e.commit(record, live, next)
	return warnings, nil
}

// Replace makes the manifest the record's whole object, bar its status and system metadata. As in
// Kubernetes it may rewrite the managed fields, which is how kubectl and Flux take over from another manager.
func (e Edit) Replace(record *store.Record, manifest *object.Object) (warnings model.Problems, err error) {
	live, next := e.live(record), e.declared(manifest)
	if warnings, err = e.validate(live, next, manifest); err != nil {
		return nil, err
	}
	keepSystemFields(live, next)
	if managers := manifest.GetManagedFields(); live != nil && len(managers) > 0 && !slices.ContainsFunc(managers, e.isForeign) {
		next.SetManagedFields(managers)
	}
	if err := attribute(live, next, e.Manager); err != nil {
		return nil, err
	}
	e.commit(record, live, next)
	return warnings, nil
}

// isForeign reports whether an entry is of another group, which would fail every later apply.
func (e Edit) isForeign(entry metav1.ManagedFieldsEntry) bool {
	version, err := schema.ParseGroupVersion(entry.APIVersion)
	return entry.APIVersion != "" && (err != nil || version.Group != e.Kind.Group)
}

// Restore gives the record's object another spec. The manager takes over the fields that change,
// so that its next apply can remove them again.
func (e Edit) Restore(record *store.Record, spec map[string]any) (warnings model.Problems, err error) {
	manifest := record.Object.DeepCopy()
	manifest.Object["spec"] = spec
	restorer := e
	restorer.Manager += "-restore"
	if warnings, err = restorer.Replace(record, manifest); err != nil {
		return nil, err
	}
	return warnings, csaupgrade.UpgradeManagedFields(record.Object, sets.New(restorer.Manager), e.Manager)
}

// live returns the record's object in the storage version, which an edit of its XRD can change.
func (e Edit) live(record *store.Record) *object.Object {
	if record.Object == nil {
		return nil
	}
	live := record.Object.DeepCopy()
	model.Convert(e.Kind, live, e.Kind.Storage().Version)
	return live
}

// declared returns the part of a manifest that is its author's to set, in the storage version.
func (e Edit) declared(manifest *object.Object) *object.Object {
	declared := manifest.DeepCopy()
	delete(declared.Object, "status")
	for _, name := range systemMetadata {
		unstructured.RemoveNestedField(declared.Object, "metadata", name)
	}
	model.Convert(e.Kind, declared, e.Kind.Storage().Version)
	return declared
}

// validate judges the object in the version that its author wrote.
func (e Edit) validate(live, next, manifest *object.Object) (model.Problems, error) {
	if live != nil && object.Deleting(live) && equal(content(live), content(next)) {
		return nil, e.validateMetadata(next)
	}
	model.Convert(e.Kind, next, manifest.GroupVersionKind().Version)
	defer model.Convert(e.Kind, next, e.Kind.Storage().Version)
	return e.Catalog.AdmitChange(live, next)
}

// validateMetadata lets a finalizer be lifted from an object whose schema has since moved on.
func (e Edit) validateMetadata(o *object.Object) error {
	_, err := e.Catalog.Admit(o.DeepCopy())
	problems, _ := errors.AsType[model.Problems](err)
	problems = slices.DeleteFunc(problems, func(p model.Problem) bool { return !strings.HasPrefix(p.Field, "metadata") })
	if len(problems) == 0 {
		return nil
	}
	return problems
}

func keepSystemFields(live, next *object.Object) {
	if live == nil {
		return
	}
	for _, name := range systemMetadata {
		if value := object.Value(live, "metadata", name); value != nil {
			object.Set(next, value, "metadata", name)
		}
	}
	if status := object.Value(live, "status"); status != nil {
		object.Set(next, status, "status")
	}
}

func (e Edit) commit(record *store.Record, live, next *object.Object) {
	switch {
	case live == nil:
		record.Links = store.Links{Class: string(e.Kind.Class), Shard: parentOf(e.Kind, next)}
		record.Private = store.Private{Origin: record.Origin}
		next.SetUID(uuid.NewUUID())
		next.SetCreationTimestamp(metav1.NewTime(e.Now))
		next.SetGeneration(1)
	case !equal(content(live), content(next)):
		next.SetGeneration(live.GetGeneration() + 1)
	}
	if e.Kind.Class == schemas.Managed {
		record.Lane = object.String(next, "spec", "providerConfigRef", "name") + "/" + object.String(next, "spec", "forProvider", "region")
	}
	isUsage := slices.Contains(UsageKinds, e.Kind.GroupKind())
	if isUsage {
		record.Uses = Protected(next)
	}
	if (isUsage || NeedsTeardown(e.Kind.Class)) && !object.Deleting(next) {
		addFinalizer(next)
	}
	if live != nil && equal(timeless(record.Object), timeless(next)) {
		return
	}
	record.Object, record.Rendered = next, ""
	dropIfFinished(record)
}

// NeedsTeardown reports whether objects of a class make other things, which must go first.
func NeedsTeardown(class schemas.Class) bool {
	return class == schemas.Claim || class == schemas.Composite || class == schemas.Managed
}

// content is the part of an object whose changes its generation counts.
func content(o *object.Object) map[string]any {
	fields := maps.Clone(o.Object)
	delete(fields, "metadata")
	delete(fields, "status")
	return fields
}

// timeless returns an object without its managers' times, or the order that those give them. The
// field manager moves a time even for a difference that defaulting then takes away.
func timeless(o *object.Object) map[string]any {
	managers := o.GetManagedFields()
	for i := range managers {
		managers[i].Time = nil
	}
	slices.SortFunc(managers, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	fields, metadata := maps.Clone(o.Object), maps.Clone(object.Map(o, "metadata"))
	fields["metadata"], metadata["managedFields"] = metadata, managers
	return fields
}

func equal(a, b any) bool { return digest.Of(a) == digest.Of(b) }

// parentOf names what a managed resource lives in, however its spec refers to that.
func parentOf(kind *schemas.Kind, o *object.Object) string {
	at := slices.IndexFunc(kind.Fields, func(field schemas.Field) bool { return field.Parent })
	if at < 0 {
		return ""
	}
	field, parameters := kind.Fields[at], model.Parameters(kind, o)
	if parameters[field.Name] != nil || field.Reference == nil {
		return digest.Of(parameters[field.Name])
	}
	return digest.Of(parameters[field.Reference.RefField], parameters[field.Reference.SelectorField])
}
