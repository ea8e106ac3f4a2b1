package composer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
)

// A plain Kubernetes resource reaches its cluster inside an Object, which the Composition never sees.
const (
	carrierVersion, carrierKind = "kubernetes.m.crossplane.io/v1alpha1", "Object"
	// carriesAnnotation marks such an Object, with the kind that is inside.
	carriesAnnotation = "kedge.io/carries"
)

func isCarrier(record *store.Record) bool {
	return record != nil && record.Object != nil && object.Annotation(record.Object, carriesAnnotation) != ""
}

// carried returns the resource as its cluster has it, or nil if it has yet to be made.
func carried(carrier *object.Object, name string) *object.Object {
	fields := object.Map(carrier, "status", "atProvider", "manifest")
	if fields == nil {
		return nil
	}
	live := (&object.Object{Object: fields}).DeepCopy()
	object.Set(live, name, "metadata", "annotations", object.ResourceNameAnnotation)
	return live
}

// carrierOf moves the annotations that speak to kedge from the resource to its Object.
func carrierOf(resource *object.Object, namespace, cluster string) *object.Object {
	resource = resource.DeepCopy()
	carrier := &object.Object{Object: map[string]any{"apiVersion": carrierVersion, "kind": carrierKind, "spec": map[string]any{
		"providerConfigRef": map[string]any{"kind": "ClusterProviderConfig", "name": cluster},
		"forProvider":       map[string]any{"manifest": resource.Object},
	}}}
	carrier.SetNamespace(namespace)
	resource.SetNamespace(namespace)
	if resource.GetName() == "" {
		carrier.SetGenerateName(resource.GetGenerateName())
	}
	resource.SetGenerateName("")
	delete(resource.Object, "status")
	annotations := object.Map(resource, "metadata", "annotations")
	for name, value := range annotations {
		if strings.HasPrefix(name, "kedge.io/") || strings.HasPrefix(name, "crossplane.io/") {
			object.Set(carrier, value, "metadata", "annotations", name)
			delete(annotations, name)
		}
	}
	object.Set(carrier, resource.GroupVersionKind().GroupKind().String(), "metadata", "annotations", carriesAnnotation)
	return carrier
}

func isKubernetesOwn(group string) bool {
	return !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
}

// isForeign reports whether a kind that kedge lacks could be a cluster's, and is not a slip in one of kedge's groups.
func isForeign(kind schema.GroupKind, catalog *model.Catalog) bool {
	ours := slices.ContainsFunc([]string{".upbound.io", ".crossplane.io", ".kedge.io"}, func(suffix string) bool { return strings.HasSuffix("."+kind.Group, suffix) })
	return !ours && !slices.ContainsFunc(catalog.Kinds(), func(known *schemas.Kind) bool { return known.Group == kind.Group })
}

// carryPlain puts each plain Kubernetes resource of a render into an Object.
func (r *run) carryPlain(ctx context.Context, output *engine.Output, children existing, catalog *model.Catalog) error {
	if r.kind.Definition.Legacy {
		return nil
	}
	var kept []engine.Desired
	for _, desired := range output.Resources {
		carrier, err := r.carrierFor(ctx, desired, children[desired.Name], catalog)
		switch setback, fault := control.AsSetback(err); {
		case fault != nil:
			return fault
		case setback != nil:
			withhold(output, desired.Name, setback.Message)
		default:
			desired.Object = cmp.Or(carrier, desired.Object)
			kept = append(kept, desired)
		}
	}
	output.Resources = kept
	return nil
}

// carrierFor returns nil for a resource that stays in kedge. The present child may be nil.
func (r *run) carrierFor(ctx context.Context, desired engine.Desired, present *store.Record, catalog *model.Catalog) (*object.Object, error) {
	kind := desired.Object.GroupVersionKind().GroupKind()
	// A kind whose XRD is missing for now must not be sent away from the child that it has.
	if present != nil && !isCarrier(present) {
		return nil, nil
	}
	plain, err := r.isPlain(ctx, desired.Object, catalog)
	switch {
	case err != nil:
		return nil, err
	case !plain && present == nil:
		return nil, nil
	case !plain && object.Annotation(present.Object, carriesAnnotation) != kind.String():
		return nil, nil
	case !plain && carried(present.Object, desired.Name) == nil:
		// Its XRD came after the Composition, and no cluster took it meanwhile.
		_, err := r.remove(ctx, []string{desired.Name})
		r.pass.WakeAfter(minRetry)
		return nil, cmp.Or(err, error(control.Updating("%s, which was to take it to a cluster, is being deleted", present.Key)))
	}
	namespace := cmp.Or(r.record.Key.Namespace, desired.Object.GetNamespace(), object.DefaultNamespace)
	switch clusters, err := connection.ClustersOf(ctx, r.pass, namespace); {
	case err != nil:
		return nil, err
	case len(clusters) == 1:
		return carrierOf(desired.Object, namespace, clusters[0]), nil
	case len(clusters) > 1:
		return nil, control.Stalled("the StoreConfigs %s all mirror the namespace %s, so it is not clear which cluster a %s is for; list it in one, or compose an Object", strings.Join(clusters, ", "), namespace, kind.Kind)
	case isKubernetesOwn(kind.Group) && !access.Governs(kind), present != nil:
		return nil, control.Stalled("a %s needs a cluster, and the namespace %s is mapped to none; list it in spec.mirror.namespaces of a Kubernetes StoreConfig", kind.Kind, namespace)
	}
	return nil, nil
}

func (r *run) isPlain(ctx context.Context, o *object.Object, catalog *model.Catalog) (bool, error) {
	kind := o.GroupVersionKind().GroupKind()
	if catalog.Kind(kind) != nil {
		// kedge's own Roles and quotas cannot be composed, so these can only be meant for a cluster.
		return isKubernetesOwn(kind.Group) && access.Governs(kind), nil
	}
	if own := isKubernetesOwn(kind.Group); own || !isForeign(kind, catalog) {
		return own, nil
	}
	r.pass.Select(admission.XRDKind, nil)
	r.pass.Select(admission.RegistrationKind, nil)
	_, _, err := r.registry.Find(ctx, o)
	if _, unknown := errors.AsType[model.Problems](err); unknown {
		return true, nil
	}
	return false, err
}
