package composer

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/control"
)

func listIn(annotation string) []string {
	return strings.FieldsFunc(annotation, func(c rune) bool { return c == ',' || c == ' ' || c == '\n' })
}

// isDetached reports whether the composite, its claim or its Composition lets go of a resource.
func (r *run) isDetached(name string) bool {
	listed := r.detached()
	return slices.Contains(listed, name) || slices.Contains(listed, "*")
}

func (r *run) detached() []string {
	return listIn(object.Annotation(r.record.Object, object.DetachAnnotation) + "," + r.state.Detached)
}

// misspeltDetach stops the deletion of resources where a name in the annotation matches none, and
// may well be meant for one of them. A Composition's, or one that a patch has copied, can name
// resources that only other composites have.
func (r *run) misspeltDetach(doomed []string) *control.Setback {
	var own []string
	if schemas.Class(r.pass.Index.Get(r.record.Parent).Class) != schemas.Composite && object.Deleting(r.record.Object) {
		own = listIn(object.Annotation(r.record.Object, object.DetachAnnotation))
	}
	for _, name := range r.detached() {
		_, listed := r.state.Children[name]
		outer, _, _ := strings.Cut(name, "/")
		if !listed && name != "*" && len(doomed) > 0 && (slices.Contains(own, name) || shape.Nearest(outer, doomed) != "") {
			return control.Stalled("nothing is deleted, since the annotation %s names %.80q, which is not one of its resources (%s); correct that, or take it out",
				object.DetachAnnotation, name, strings.Join(r.state.names(), ", "))
		}
	}
	return nil
}

// hasLeft reports whether an object was once this composite's, and is not now.
func (r *run) hasLeft(record *store.Record) bool {
	return record.Object != nil && record.Parent != r.record.Key && slices.Contains(record.Former, r.record.Key)
}

// detach makes a child an object in its own right. It goes on being kept as last declared.
func (r *run) detach(ctx context.Context, record *store.Record) error {
	for _, label := range []string{object.CompositeLabel, object.ClaimNameLabel} {
		unstructured.RemoveNestedField(record.Object.Object, "metadata", "labels", label)
	}
	return r.handOver(ctx, record, store.Key{})
}

// handOver changes a record's owner, and nothing that its cloud resource is known by. The new
// owner must list it already.
func (r *run) handOver(ctx context.Context, record *store.Record, owner store.Key) error {
	record.Former = slices.DeleteFunc(record.Former, func(key store.Key) bool { return key == owner || key == record.Parent })
	if record.Parent != (store.Key{}) {
		record.Former = append(record.Former, record.Parent)
	}
	record.Parent, record.Rendered = owner, ""
	record.Object.SetOwnerReferences(nil)
	return r.pass.Objects.Put(ctx, record)
}

// withoutDeparted leaves out the resources that must be neither made nor changed from here.
func (r *run) withoutDeparted(output engine.Output) engine.Output {
	departed := func(name string) bool { return r.isDetached(name) || r.state.Children[name].Left }
	output.Resources = slices.DeleteFunc(slices.Clone(output.Resources), func(desired engine.Desired) bool { return departed(desired.Name) })
	output.Withheld = maps.Clone(output.Withheld)
	maps.DeleteFunc(output.Withheld, func(name, _ string) bool { return departed(name) })
	if len(output.Unready) > 0 {
		output.Unready = slices.DeleteFunc(slices.Clone(output.Unready), departed)
		output.Ready = output.Ready || len(output.Unready) == 0
	}
	return output
}

// formerOwner returns a composite that a dropped child was moved from and that still lists it, or
// the zero key. Undoing a move must give the resource back, not delete it.
func (r *run) formerOwner(ctx context.Context, record *store.Record) (store.Key, error) {
	for _, key := range slices.Backward(record.Former) {
		former, listed, err := r.readComposite(ctx, key)
		if err != nil {
			return store.Key{}, err
		}
		if former.Object != nil && !object.Deleting(former.Object) && listed.nameOf(record.Key) != "" {
			return key, nil
		}
	}
	return store.Key{}, nil
}

func (r *run) readComposite(ctx context.Context, key store.Key) (*store.Record, state, error) {
	record, err := r.pass.Read(ctx, key)
	if err != nil || !isComposite(record) {
		return record, state{}, err
	}
	kept, err := store.LoadState[state](record)
	return record, kept, err
}
