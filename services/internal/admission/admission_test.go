package admission

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

func editOfDisks(fields ...schemas.Field) Edit {
	kind := schemas.Kind{Group: "cloud.test", Kind: "Disk", Plural: "disks", Versions: []string{"v1"}, Class: schemas.Managed, Fields: fields}
	return Edit{Catalog: model.NewCatalog(kind), Kind: &kind, Manager: ApplyManager, Now: time.Unix(1, 0)}
}

var edit = editOfDisks(schemas.Field{Name: "size", Type: schemas.Integer}, schemas.Field{Name: "zone", Type: schemas.String})

func disk(t *testing.T, metadata, forProvider string) *object.Object {
	t.Helper()
	documents, err := manifest.Parse("disk", []byte("{apiVersion: cloud.test/v1, kind: Disk, metadata: {name: d, "+metadata+"}, spec: {forProvider: {"+forProvider+"}}}"))
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].Object
}

func apply(t *testing.T, record *store.Record, metadata, forProvider string) *store.Record {
	t.Helper()
	if _, err := edit.Apply(record, disk(t, metadata, forProvider), true); err != nil {
		t.Fatal(err)
	}
	return record
}

func TestAnExportStartsAfresh(t *testing.T) {
	export := disk(t, "uid: old, generation: 7, deletionTimestamp: '2020-01-01T00:00:00Z'", "size: 1")
	object.Set(export, "made up", "status", "atProvider", "zone")
	record := &store.Record{Private: store.Private{Origin: store.Origin{Sequence: 5}}}
	if _, err := edit.Apply(record, export, false); err != nil {
		t.Fatal(err)
	}
	o := record.Object
	if o.GetUID() == "old" || o.GetGeneration() != 1 || object.Deleting(o) || o.Object["status"] != nil {
		t.Errorf("system fields came from the manifest: %v", o.Object)
	}
	if record.Sequence != 5 || record.Class != string(schemas.Managed) || !slices.Contains(o.GetFinalizers(), object.Finalizer) {
		t.Errorf("got %+v with finalizers %v", record, o.GetFinalizers())
	}
}

func TestAnUnchangedApplyLeavesTheRecordAlone(t *testing.T) {
	// The null and the finalizer both make the merged object differ from the stored one.
	const metadata, forProvider = "finalizers: [example.org/mine]", "size: 1, zone: null"
	record := apply(t, &store.Record{}, metadata, forProvider)
	managers := record.Object.GetManagedFields()
	managers[0].Time = new(metav1.Unix(1, 0))
	record.Object.SetManagedFields(managers)
	record.Rendered = "by the composer"
	before := record.Object.DeepCopy()

	apply(t, record, metadata, forProvider)
	if diff := cmp.Diff(before, record.Object); diff != "" || record.Rendered == "" {
		t.Errorf("rendered is %q, and the object changed by:\n%s", record.Rendered, diff)
	}
}

func TestApplyRemovesOnlyItsOwnFields(t *testing.T) {
	record := apply(t, &store.Record{}, "annotations: {mine: x}", "size: 1, zone: a")
	if err := SetMachinery(record.Object, "vol-1", "metadata", "annotations", object.ExternalNameAnnotation); err != nil {
		t.Fatal(err)
	}
	object.SetConditions(record.Object, edit.Now, object.True(object.Ready, object.ReasonAvailable))
	before := record.Object.DeepCopy()
	if diff := cmp.Diff(before, apply(t, record, "annotations: {mine: x}", "size: 1, zone: a").Object); diff != "" {
		t.Errorf("the same manifest changed the object by:\n%s", diff)
	}

	o := apply(t, record, "", "size: 1").Object
	if diff := cmp.Diff(map[string]string{object.ExternalNameAnnotation: "vol-1"}, o.GetAnnotations()); diff != "" {
		t.Error(diff)
	}
	if object.Value(o, "spec", "forProvider", "zone") != nil || len(object.Conditions(o)) != 1 || o.GetGeneration() != 2 {
		t.Errorf("got %v", o.Object)
	}
	if generation := apply(t, record, "labels: {a: b}", "size: 1").Object.GetGeneration(); generation != 2 {
		t.Errorf("a label moved the generation to %d", generation)
	}
}

func TestARefusedEditLeavesTheRecordAlone(t *testing.T) {
	record := apply(t, &store.Record{}, "", "size: 1")
	before := record.Object.DeepCopy()
	for _, bad := range []*object.Object{disk(t, "", "size: large"), disk(t, "finalizers: mine", ""), disk(t, "labels: [a]", ""), disk(t, "annotations: 1", "")} {
		_, applied := edit.Apply(record, bad, true)
		_, replaced := edit.Replace(record, bad)
		for _, err := range []error{applied, replaced} {
			if _, ok := errors.AsType[model.Problems](err); !ok {
				t.Errorf("%v: got %v, want problems", bad.Object, err)
			}
		}
	}
	if diff := cmp.Diff(before, record.Object); diff != "" {
		t.Error(diff)
	}
}

func TestTheLastFinalizerGoesEvenIfTheSchemaHasMovedOn(t *testing.T) {
	record := apply(t, &store.Record{}, "finalizers: [example.org/mine]", "size: 1")
	RequestDeletion(record, edit.Now)
	FinishTeardown(record)
	if record.Object == nil || !TornDown(record) {
		t.Fatalf("another's finalizer must hold the object: %v", record.Object)
	}
	if _, err := editOfDisks().Replace(record, disk(t, "", "size: 1")); err != nil || record.Object != nil {
		t.Errorf("got %v and %v, want the object gone", record.Object, err)
	}
}
