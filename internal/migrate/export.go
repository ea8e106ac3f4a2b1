package migrate

import (
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/object"
)

// Ref names an object in a cluster.
type Ref struct {
	schema.GroupKind
	Namespace, Name string
}

func refOf(o *object.Object) Ref {
	return Ref{o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName()}
}

func (r Ref) String() string {
	return r.GroupKind.String() + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/")
}

const connectionSecretType = "connection.crossplane.io/v1alpha1" //nolint:gosec // it is no credential

// export is the objects of a cluster that runs Crossplane.
type export map[Ref]*object.Object

func exportOf(objects []*object.Object) export {
	e := export{}
	for _, o := range objects {
		if !IsMachinery(o.GroupVersionKind().GroupKind()) {
			e[refOf(o)] = o
		}
	}
	return e
}

// IsMachinery is true of the kinds that Crossplane makes for itself, and that kedge makes again or does without.
func IsMachinery(kind schema.GroupKind) bool {
	return kind.Kind == "ProviderConfigUsage" || kind.Kind == "CustomResourceDefinition" || strings.HasSuffix(kind.Group, ".crossplane.io") &&
		(kind.Kind == "Lock" || kind.Kind == "ManagedResourceDefinition" ||
			slices.Contains([]string{"CompositionRevision", "ProviderRevision", "FunctionRevision", "ConfigurationRevision"}, kind.Kind))
}

func (e export) refs() []Ref {
	return slices.SortedFunc(maps.Keys(e), func(a, b Ref) int { return strings.Compare(a.String(), b.String()) })
}

// find tries the namespace of the object that names it, since a reference may leave that out.
func (e export) find(ref Ref) *object.Object {
	if o := e[ref]; o != nil {
		return o
	}
	return e[Ref{ref.GroupKind, "", ref.Name}]
}

// machinery returns the fields that steer a composite, in either of Crossplane's layouts.
func machinery(o *object.Object) map[string]any {
	if fields := object.Map(o, "spec", "crossplane"); fields != nil {
		return fields
	}
	return object.Map(o, "spec")
}

func isComposite(o *object.Object) bool {
	fields := machinery(o)
	return !isClaim(o) && object.Value(o, "spec", "forProvider") == nil &&
		(fields["resourceRefs"] != nil || fields["compositionRef"] != nil || object.Map(o, "spec", "crossplane") != nil && o.GroupVersionKind().Group != "pkg.crossplane.io")
}

func isClaim(o *object.Object) bool {
	return o.GetNamespace() != "" && object.Value(o, "spec", "forProvider") == nil && o.GetKind() != "Usage" &&
		(object.Map(o, "spec", "resourceRef") != nil || object.Value(o, "spec", "compositeDeletePolicy") != nil)
}

func isCrossplanes(o *object.Object) bool {
	group := o.GroupVersionKind().Group
	return strings.HasSuffix(group, ".crossplane.io") || strings.HasSuffix(group, ".upbound.io")
}

// childrenOf returns a claim's composite, or a composite's resources. One that was never made has no name.
func childrenOf(o *object.Object) (refs []Ref) {
	written := jsonvalue.Items(machinery(o)["resourceRefs"])
	if isClaim(o) {
		written = jsonvalue.Items(object.Value(o, "spec", "resourceRef"))
	} else if !isComposite(o) {
		return nil
	}
	for _, item := range written {
		fields, _ := item.(map[string]any)
		ref := Ref{schema.FromAPIVersionAndKind(textAt(fields, "apiVersion"), textAt(fields, "kind")).GroupKind(), textAt(fields, "namespace"), textAt(fields, "name")}
		if ref.Namespace == "" && !isClaim(o) {
			ref.Namespace = o.GetNamespace()
		}
		refs = append(refs, ref)
	}
	return refs
}

// isOwnChild asks the child too, since a team can write any name into its claim or composite.
func isOwnChild(parent, child *object.Object) bool {
	if isClaim(parent) {
		claim := object.Map(child, "spec", "claimRef")
		return textAt(claim, "kind") == parent.GetKind() && textAt(claim, "namespace") == parent.GetNamespace() && textAt(claim, "name") == parent.GetName()
	}
	return (parent.GetNamespace() == "" || parent.GetNamespace() == child.GetNamespace()) && mayControl(parent, child)
}

// isOwnConnectionSecret is false of a Secret that Crossplane would have refused to write to.
func isOwnConnectionSecret(owner, secret *object.Object) bool {
	return mayControl(owner, secret) && (metav1.GetControllerOf(secret) != nil || object.String(secret, "type") == connectionSecretType)
}

// mayControl goes by names, since a restore from a backup changes every uid.
func mayControl(owner, o *object.Object) bool {
	controller := metav1.GetControllerOf(o)
	return controller == nil ||
		controller.Name == owner.GetName() && schema.FromAPIVersionAndKind(controller.APIVersion, controller.Kind).GroupKind() == refOf(owner).GroupKind
}

var namesSecret = regexp.MustCompile(`([sS]ecret(Key)?Refs?|SecretToRef)$`)

// secretsOf returns the Secrets that an object's spec names.
func secretsOf(o *object.Object) (refs []Ref) {
	var walk func(name string, value any)
	walk = func(name string, value any) {
		for _, item := range jsonvalue.Items(value) {
			fields, _ := item.(map[string]any)
			namespace := textAt(fields, "namespace")
			if namespace == "" {
				namespace = o.GetNamespace()
			}
			if namesSecret.MatchString(name) && textAt(fields, "name") != "" && namespace != "" {
				refs = append(refs, Ref{object.SecretKind, namespace, textAt(fields, "name")})
			}
			for _, inner := range slices.Sorted(maps.Keys(fields)) {
				walk(inner, fields[inner])
			}
		}
	}
	walk("spec", o.Object["spec"])
	return refs
}

// Lacking returns the Secrets and composed objects that some of a cluster's objects name, and that are not among them.
func Lacking(objects []*object.Object) (lacking []Ref) {
	e := exportOf(objects)
	for _, o := range e {
		for _, ref := range append(childrenOf(o), secretsOf(o)...) {
			if ref.Name != "" && e.find(ref) == nil {
				lacking = append(lacking, ref)
			}
		}
	}
	slices.SortFunc(lacking, func(a, b Ref) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(lacking)
}

// secretKey leaves out the connection details that only say where a thing is.
var secretKey = regexp.MustCompile(`(?i)passw|secret|token|credential|key$|^attribute\.`)

func (e export) secretValues() (values []string) {
	for ref, o := range e {
		if ref.GroupKind != object.SecretKind {
			continue
		}
		for key := range object.Map(o, "data") {
			if value, err := base64.StdEncoding.DecodeString(object.String(o, "data", key)); err == nil && secretKey.MatchString(key) {
				values = append(values, string(value))
			}
		}
	}
	return values
}

// serverKeys start the labels and annotations that Kubernetes and the tools around it keep for themselves.
var serverKeys = []string{
	"kubectl.kubernetes.io/", "crossplane.io/external-create-", "upjet.crossplane.io/", "upjet.upbound.io/", "argocd.argoproj.io/tracking-id",
	"kustomize.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/", "meta.helm.sh/", "crossplane.io/in-use", "usage.crossplane.io/",
	object.ImportedForAnnotation, object.PausedAnnotation, object.CompositeLabel, object.ClaimNameLabel, object.ClaimNamespaceLabel, object.ResourceNameAnnotation,
}

// declared returns a copy of an object without what its cluster added.
func declared(o *object.Object) *object.Object {
	tidy := o.DeepCopy()
	delete(tidy.Object, "status")
	tidy.Object["metadata"] = map[string]any{"name": o.GetName()}
	tidy.SetNamespace(o.GetNamespace())
	for _, section := range []string{"labels", "annotations"} {
		for key, value := range object.Map(o, "metadata", section) {
			if !slices.ContainsFunc(serverKeys, func(prefix string) bool { return strings.HasPrefix(key, prefix) }) {
				object.Set(tidy, value, "metadata", section, key)
			}
		}
	}
	return tidy
}
