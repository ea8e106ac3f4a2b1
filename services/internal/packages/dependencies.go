package packages

import (
	"context"
	"fmt"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/xpkg"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// maxConfigurations stops packages from bringing in others without end.
const maxConfigurations = 200

// requireDependencies makes the package objects that are missing, and changes none that exists. Each
// Configuration sees only to its own dependencies and waits for none, so a cycle does no harm.
func (r *run) requireDependencies(ctx context.Context, dependencies []dependency) error {
	if r.spec.SkipDependencies {
		return nil
	}
	var missing []*object.Object
	for _, d := range dependencies {
		found, err := r.find(ctx, d)
		if err != nil {
			return err
		}
		if found != nil {
			if err := d.metBy(found); err != nil {
				return err
			}
			continue
		}
		o, err := r.objectFor(ctx, d)
		if err != nil {
			return err
		}
		missing = append(missing, o)
	}
	for _, o := range missing {
		if err := r.write(ctx, o, false, create(o)); gate.IsRefusal(err) {
			return unmet("it needs %s, which cannot be made: %v", store.KeyOf(o), err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func create(o *object.Object) gate.Change {
	return func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		if record.Object != nil {
			return nil, gate.Refusal("another package has that name; install this one yourself, under any name")
		}
		return edit.Apply(record, o, false)
	}
}

// find returns the object that installs a dependency from any registry, or nil. A local file
// counts if its object has the name that the dependency would get.
func (r *run) find(ctx context.Context, d dependency) (*object.Object, error) {
	wanted, _ := xpkg.ParseReference(d.Package)
	for _, entry := range r.pass.Select(d.groupKind(), nil) {
		record, err := r.pass.Objects.Get(ctx, entry.Key)
		if err != nil {
			return nil, err
		}
		if record.Object == nil {
			continue
		}
		reference, local := sourceOf(record.Object)
		if reference.Repository == wanted.Repository || local && entry.Key.Name == wanted.ObjectName() {
			return record.Object, nil
		}
	}
	return nil, nil
}

func sourceOf(o *object.Object) (reference xpkg.Reference, local bool) {
	spec, _ := object.Decode[configurationSpec](o, "spec")
	reference, _ = xpkg.ParseReference(spec.Package)
	return reference, spec.local()
}

// metBy checks only a pulled Configuration's version: nothing else has one that kedge can know.
func (d dependency) metBy(o *object.Object) error {
	reference, local := sourceOf(o)
	if local || d.groupKind() != configurationKind {
		return nil
	}
	if met, _ := xpkg.Newest([]string{reference.Version, object.String(o, "status", "digest")}, d.Version); met == "" {
		return unmet("it needs %s in version %s, and %s has %s; change that one's spec.package", d.Package, d.Version, store.KeyOf(o), reference.Version)
	}
	return nil
}

// objectFor gives a Function or a Provider no version, since kedge pulls neither.
func (r *run) objectFor(ctx context.Context, d dependency) (o *object.Object, err error) {
	reference, _ := xpkg.ParseReference(d.Package)
	reference = reference.At("")
	o = &object.Object{}
	o.SetGroupVersionKind(d.groupKind().WithVersion("v1"))
	o.SetName(reference.ObjectName())
	if d.groupKind() == configurationKind {
		if reference.Version, err = r.resolve(ctx, d, reference); err != nil {
			return nil, err
		}
		if secrets := object.Value(r.record.Object.DeepCopy(), "spec", "packagePullSecrets"); secrets != nil {
			object.Set(o, secrets, "spec", "packagePullSecrets")
		}
	}
	object.Set(o, reference.String(), "spec", "package")
	return o, nil
}

func (r *run) resolve(ctx context.Context, d dependency, reference xpkg.Reference) (version string, err error) {
	if len(r.pass.Index.OfKind(configurationKind, nil)) >= maxConfigurations {
		return "", unmet("it needs %s, and none is added once there are %d Configurations; install it yourself", d.Package, maxConfigurations)
	}
	if xpkg.IsDigest(d.Version) {
		return d.Version, nil
	}
	logins, err := r.logins(ctx)
	if err != nil {
		return "", err
	}
	tags, err := xpkg.Tags(ctx, reference, logins)
	if err != nil {
		return "", unmet("it needs %s, whose versions cannot be listed: %v; or install it yourself", d.Package, err)
	}
	if version, _ = xpkg.Newest(tags, d.Version); version == "" {
		return "", unmet("it needs %s in version %s, and the registry has none such", d.Package, d.Version)
	}
	return version, nil
}

// awaitDependencies asks whether each is installed, and not whether it is healthy, which in a
// cycle would wait on this answer.
func (r *run) awaitDependencies(ctx context.Context) error {
	if r.spec.SkipDependencies {
		return nil
	}
	for _, d := range r.state.Dependencies {
		found, err := r.find(ctx, d)
		switch {
		case err != nil:
			return err
		case found == nil:
			return unmet("it needs %s, which is not installed", d.Package)
		case store.KeyOf(found) != r.record.Key && !object.Holds(found, installed):
			return unmet("it needs %s, which is not installed%s", store.KeyOf(found), because(object.FindCondition(found, installed)))
		}
	}
	return nil
}

// because gives only the reason, since the message is on the dependency itself.
func because(condition object.Condition) string {
	if condition.Reason == "" {
		return " yet"
	}
	return fmt.Sprintf(" (%s); its status says why", condition.Reason)
}
