package packages

import (
	"context"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

const (
	manager = "kedge-packages"
	// adoptAnnotation hands an object that exists to the Configuration that it names.
	adoptAnnotation = "kedge.io/configuration"
)

// install writes a package's objects, once the gate has passed them all.
func (r *run) install(ctx context.Context, packageDigest string, c content) error {
	next := state{Package: r.spec.Package, Local: r.spec.local(), Digest: packageDigest, Dependencies: c.dependencies}
	for _, o := range c.objects {
		next.Objects = append(next.Objects, store.KeyOf(o))
		r.markAsOwn(o)
	}
	r.pass.Watch(next.Objects...)
	applyAll := func(dryRun bool) error {
		for _, o := range c.objects {
			if err := r.write(ctx, o, dryRun, r.apply(o, r.stamp(packageDigest))); gate.IsRefusal(err) {
				return refused("%s cannot be installed: %s: %v", r.spec.Package, store.KeyOf(o), err)
			} else if err != nil {
				return err
			}
		}
		return nil
	}
	if err := applyAll(true); err != nil {
		return err
	}
	if err := r.requireDependencies(ctx, c.dependencies); err != nil {
		return err
	}
	if err := applyAll(false); err != nil {
		return err
	}
	r.state = next
	return nil
}

func (r *run) markAsOwn(o *object.Object) {
	o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(r.record.Object, r.record.Object.GroupVersionKind())})
	if len(r.spec.CommonLabels) > 0 {
		labels := map[string]string{}
		maps.Copy(labels, o.GetLabels())
		maps.Copy(labels, r.spec.CommonLabels)
		o.SetLabels(labels)
	}
}

func (r *run) apply(o *object.Object, stamp string) gate.Change {
	return func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		if err := r.mayOwn(record); err != nil {
			return nil, err
		}
		warnings, err := edit.Apply(record, o, true)
		record.Parent, record.Rendered = r.record.Key, stamp
		return warnings, err
	}
}

func (r *run) mayOwn(record *store.Record) error {
	switch self := r.record.Key; {
	case record.Object == nil:
	case object.Deleting(record.Object):
		return gate.BeingDeleted(record.Key)
	case record.Parent != self && object.Annotation(record.Object, adoptAnnotation) != self.Name:
		whose := "was applied on its own"
		if record.Parent != (store.Key{}) {
			whose = "belongs to " + record.Parent.String()
		}
		return gate.Refusal(fmt.Sprintf("it exists, and %s; to hand it over, give it the annotation %s: %s", whose, adoptAnnotation, self.Name))
	}
	return nil
}

func (r *run) write(ctx context.Context, o *object.Object, dryRun bool, change gate.Change) error {
	catalog, kind, err := r.gate.Registry.Find(ctx, o)
	if err != nil {
		return err
	}
	_, err = r.gate.Write(access.WithUser(ctx, access.Service("packages")), gate.Write{Catalog: catalog, Kind: kind, Key: store.KeyOf(o), Manager: manager, DryRun: dryRun, Change: change})
	return err
}
