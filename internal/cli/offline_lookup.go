package cli

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
)

// lookupAmong answers steps' look-ups from the objects, which it sorts.
func lookupAmong(objects []*object.Object) func(context.Context, composer.Selector) ([]*object.Object, error) {
	slices.SortFunc(objects, func(a, b *object.Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	return func(_ context.Context, wanted composer.Selector) ([]*object.Object, error) {
		return slices.DeleteFunc(slices.Clone(objects), func(o *object.Object) bool {
			switch {
			case o.GroupVersionKind().GroupKind() != schema.FromAPIVersionAndKind(wanted.APIVersion, wanted.Kind).GroupKind():
				return true
			case wanted.Name != "":
				return o.GetName() != wanted.Name || o.GetNamespace() != wanted.Namespace
			}
			return wanted.Namespace != "" && o.GetNamespace() != wanted.Namespace || !labels.SelectorFromSet(wanted.Labels).Matches(labels.Set(o.GetLabels()))
		}), nil
	}
}
