package composer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/tenancy"
)

// maxMatches bounds what one selector hands to a step.
const maxMatches = 2000

// outside is one pass's way out of a render, and remembers how that went.
type outside struct {
	pass    *control.Pass
	fence   tenancy.Fence
	catalog *model.Catalog
	caller  engine.Caller

	// fault is a failure of the store, which is none of the Composition's.
	fault          error
	called, missed bool
	// kinds are the readerKeys of what it has looked up.
	kinds []store.Key
}

// readerKey is among the Uses of each composite that looks up objects of the kind, so that a
// preview can find those that a change may reach. No object has it.
func readerKey(kind schema.GroupKind) store.Key { return store.NewKey(kind, "", "") }

func (o *outside) call(ctx context.Context, function engine.Function, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	o.called = true
	return o.caller(ctx, function, request)
}

// lookup has the composite rendered again whenever the answer changes.
func (o *outside) lookup(ctx context.Context, wanted engine.Selector) ([]*object.Object, error) {
	named := schema.FromAPIVersionAndKind(wanted.APIVersion, wanted.Kind)
	if key := readerKey(named.GroupKind()); !slices.Contains(o.kinds, key) {
		o.kinds = append(o.kinds, key)
	}
	entries, kind := o.entries(named.GroupKind(), wanted), o.catalog.Kind(named.GroupKind())
	entries = slices.DeleteFunc(entries, func(entry store.Entry) bool { return !wanted.Credential && !o.fence.Admits(entry.Key) })
	if len(entries) > maxMatches {
		return nil, fmt.Errorf("%d objects of kind %s match, and a step may be given %d; select fewer by their labels", len(entries), wanted.Kind, maxMatches)
	}
	if kind == nil {
		// This also hides the kinds that kedge stores for itself.
		entries = nil
	}
	found, err := objectsAt(ctx, o.pass, entries)
	o.fault, o.missed = cmp.Or(o.fault, err), o.missed || len(found) == 0
	for _, one := range found {
		if slices.Contains(kind.Versions, named.Version) {
			model.Convert(kind, one, named.Version)
		}
	}
	return found, err
}

func (o *outside) entries(kind schema.GroupKind, wanted engine.Selector) []store.Entry {
	if known := o.catalog.Kind(kind); known != nil && !known.Namespaced {
		wanted.Namespace = ""
	}
	if wanted.Name == "" {
		selector := labels.SelectorFromSet(wanted.Labels)
		return o.pass.Select(kind, func(entry store.Entry) bool {
			return (wanted.Namespace == "" || entry.Key.Namespace == wanted.Namespace) && selector.Matches(labels.Set(entry.Labels))
		})
	}
	key := store.NewKey(kind, wanted.Namespace, wanted.Name)
	if gate.CheckKey(key) != nil {
		return nil
	}
	o.pass.Watch(key)
	return []store.Entry{{Summary: store.Summary{Key: key}}}
}
