package admission

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/kedge/kedge/internal/object"
)

// The field managers of kedge's own writes.
const (
	// ApplyManager stands for `kedge apply` and for published claims alike, so that a field left
	// out by one is removed even if the other set it.
	ApplyManager    = "kedge-apply"
	ComposerManager = "kedge-composer"
	// machineryManager owns what services add to users' objects, such as an external name.
	machineryManager = "kedge"
)

// merge is Kubernetes' server-side apply. Lists are replaced whole, and maps merged by key.
func merge(live, config *object.Object, manager string, force bool) (*object.Object, error) {
	fields, err := fieldManager(config.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	base := orEmpty(live.DeepCopy(), config)
	if err := disownSharedMaps(base, manager); err != nil {
		return nil, err
	}
	merged, err := fields.Apply(base, config, manager, force)
	if err != nil {
		return nil, err
	}
	return merged.(*object.Object), nil
}

// attribute gives a manager the fields in which next differs from live.
func attribute(live, next *object.Object, manager string) error {
	fields, err := fieldManager(next.GroupVersionKind())
	if err != nil {
		return err
	}
	tracked := fields.UpdateNoErrors(orEmpty(live, next), next, manager)
	next.SetManagedFields(tracked.(*object.Object).GetManagedFields())
	return nil
}

// SetMachinery sets one of Crossplane's machinery fields under kedge's own field manager, or
// removes it if the value is nil. It is no change of the user's spec, so the generation stays.
func SetMachinery(o *object.Object, value any, path ...string) error {
	if equal(object.Value(o, path...), value) {
		return nil
	}
	// The status has no manager, and is most of the work.
	if status, present := o.Object["status"]; present {
		delete(o.Object, "status")
		defer func() { o.Object["status"] = status }()
	}
	before := o.DeepCopy()
	if value == nil {
		delete(object.Map(o, path[:len(path)-1]...), path[len(path)-1])
	} else {
		object.Set(o, value, path...)
	}
	return attribute(before, o, machineryManager)
}

func orEmpty(live, like *object.Object) *object.Object {
	if live != nil {
		return live
	}
	empty := &object.Object{}
	empty.SetGroupVersionKind(like.GroupVersionKind())
	return empty
}

func fieldManager(kind schema.GroupVersionKind) (*managedfields.FieldManager, error) {
	return managedfields.NewDefaultCRDFieldManager(managedfields.NewDeducedTypeConverter(),
		oneVersion{}, oneVersion{}, oneVersion{}, kind, kind.GroupVersion(), "", nil)
}

// oneVersion is the scheme that the field manager needs. Objects are always in their storage
// version by the time it sees them, and defaults are applied afterwards.
type oneVersion struct{}

func (oneVersion) Default(runtime.Object) {}

func (oneVersion) New(kind schema.GroupVersionKind) (runtime.Object, error) {
	created := &object.Object{}
	created.SetGroupVersionKind(kind)
	return created, nil
}

func (oneVersion) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	present := in.GetObjectKind().GroupVersionKind()
	wanted, ok := target.KindForGroupVersionKinds([]schema.GroupVersionKind{present})
	if !ok {
		return nil, fmt.Errorf("cannot convert %s to %s", present, target)
	}
	if wanted != present {
		in = in.DeepCopyObject()
		in.GetObjectKind().SetGroupVersionKind(wanted)
	}
	return in, nil
}

func (oneVersion) Convert(_, _, _ any) error { return errors.ErrUnsupported }

func (oneVersion) ConvertFieldLabel(schema.GroupVersionKind, string, string) (string, string, error) {
	return "", "", errors.ErrUnsupported
}
