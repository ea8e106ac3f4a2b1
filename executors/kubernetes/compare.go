package kubernetes

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
)

const lastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"

// serversOwn are the fields that an exported manifest has, and that are not for its author to set.
var serversOwn = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"}

// declarable returns a copy of an object without what the cluster keeps for itself.
func declarable(o *object.Object) *object.Object {
	o = o.DeepCopy()
	delete(o.Object, "status")
	for _, name := range serversOwn {
		delete(object.Map(o, "metadata"), name)
	}
	return o
}

// predict returns the object as an apply would leave it. The cluster knows best, by its defaults
// and webhooks and who has which field. One that will not say, as to credentials that may only
// read, leaves a guess.
func (c *cluster) predict(ctx context.Context, manifest, live *object.Object, manager string) (predicted *object.Object, refusal, err error) {
	predicted, err = c.apply(ctx, manifest.DeepCopy(), manager, true)
	if err == nil || executors.AsError(err).Class != executors.Refused || executors.AsError(err).RetryAfter > 0 {
		return predicted, nil, err
	}
	manifest = declarable(manifest)
	manifest.SetNamespace(live.GetNamespace())
	_ = foldStringData(manifest)
	guess := laidOver(live.DeepCopy().Object, manifest.Object).(map[string]any)
	return &object.Object{Object: guess}, err, nil
}

// change applies a manifest for the sake of some fields, which are named from the stem. Any other
// that differs is being spared, and is given its live value: to leave it out would remove it.
func (c *cluster) change(ctx context.Context, manifest, live *object.Object, manager, stem string, fields []string) error {
	predicted, _, err := c.predict(ctx, manifest, live, manager)
	if err != nil {
		return err
	}
	for _, path := range differing(predicted, live) {
		if slices.ContainsFunc(fields, func(field string) bool { return strings.HasPrefix(dotted(stem, path)+".", field+".") }) {
			continue
		}
		_ = foldStringData(manifest)
		if manifest = (hidden{path}).strip(manifest); valueAt(live, path) != nil {
			if err := path.Set(manifest.Object, valueAt(live, path)); err != nil {
				return invalidf("the manifest does not have the object's shape: %v", err)
			}
		}
	}
	// With a uid, an apply neither makes an object nor lands on another of the same name.
	manifest.SetUID(live.GetUID())
	_, err = c.apply(ctx, manifest, manager, false)
	return err
}

// laidOver gives have the values of want, and changes it.
func laidOver(have, want any) any {
	switch want := want.(type) {
	case nil:
		return have
	case map[string]any:
		members, isMap := have.(map[string]any)
		if !isMap {
			members = map[string]any{}
		}
		for key, value := range want {
			if laid := laidOver(members[key], value); laid != nil {
				members[key] = laid
			}
		}
		if have == nil && len(members) == 0 {
			return nil
		}
		return members
	case []any:
		if items, _ := have.([]any); len(items) == len(want) {
			for i := range items {
				items[i] = laidOver(items[i], want[i])
			}
			return have
		}
	default:
		if have == nil && reflect.ValueOf(want).IsZero() || sameQuantity(have, want) {
			return have
		}
	}
	return runtime.DeepCopyJSONValue(want)
}

// sameQuantity knows that a cluster spells 0.5 as 500m.
func sameQuantity(have, want any) bool {
	spelled, isText := have.(string)
	var declared resource.Quantity
	// A long exponent is slow to parse.
	text := strings.Trim(encode(want), `"`)
	return isText && len(text) < 20 && !strings.ContainsAny(text, "eE") && declared.UnmarshalJSON([]byte(text)) == nil && declared.String() == spelled
}

// differing returns the paths at which two objects differ. Each stops at a list, and at a map
// whose differing keys have dots, so that it can be written with dots.
func differing(predicted, live *object.Object) []fieldpath.Path {
	return differingUnder(nil, declarable(predicted).Object, declarable(live).Object)
}

func differingUnder(at fieldpath.Path, a, b any) (paths []fieldpath.Path) {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	one, isMap := a.(map[string]any)
	other, alsoMap := b.(map[string]any)
	if !isMap && a != nil || !alsoMap && b != nil || len(one)+len(other) == 0 {
		return []fieldpath.Path{at}
	}
	for _, key := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(one)), maps.Keys(other))))) {
		inner := differingUnder(at.Child(key), one[key], other[key])
		if len(inner) > 0 && len(at) > 0 && strings.Contains(key, ".") {
			return []fieldpath.Path{at}
		}
		paths = append(paths, inner...)
	}
	return paths
}

func valueAt(o *object.Object, path fieldpath.Path) any {
	value, _, _ := path.Get(o.Object)
	return value
}

func dotted(stem string, path fieldpath.Path) string {
	for _, segment := range path {
		stem += "." + segment.Key
	}
	return stem
}
