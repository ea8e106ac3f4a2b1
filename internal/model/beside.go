package model

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// singlePolicyField is an older way to write managementPolicies, for the kinds that have it in Beside.
const singlePolicyField = "managementPolicy"

// parameterFields describes spec.forProvider.
func parameterFields(k *schemas.Kind, version string) shape.Fields {
	fields := topLevelFields(k, version)
	for _, name := range k.Beside {
		fields[name] = shape.Refused("belongs beside forProvider; move it to spec." + name)
	}
	return fields
}

// withBeside adds the kind's own fields to those that every spec has.
func withBeside(k *schemas.Kind, version string, spec shape.Fields) shape.Fields {
	for _, name := range k.Beside {
		if _, common := spec[name]; !common {
			spec[name] = fieldSchema(k.Field(name), version)
		}
	}
	return spec
}

func liftBeside(k *schemas.Kind, o *object.Object, parameters map[string]any) {
	for _, name := range k.Beside {
		if value := object.Value(o, "spec", name); value != nil {
			parameters[name] = runtime.DeepCopyJSONValue(value)
		}
	}
}

func checkBeside(k *schemas.Kind, o *object.Object, found *findings) {
	if slices.Contains(k.Beside, singlePolicyField) && object.Value(o, "spec", singlePolicyField) != nil && object.Value(o, "spec", "managementPolicies") != nil {
		found.fail(specPath.Child(singlePolicyField), "is an older way to write managementPolicies, which is given too; keep only one")
	}
	if k.ManifestAt != "" {
		checkManifest(k, o, found)
	}
}

// checkManifest holds an embedded Kubernetes object to what must be known before a cluster is asked.
func checkManifest(k *schemas.Kind, o *object.Object, found *findings) {
	at, value := specPath.Child("forProvider", k.ManifestAt), object.Value(o, "spec", "forProvider", k.ManifestAt)
	fields, isObject := value.(map[string]any)
	if !isObject {
		if value != nil {
			found.fail(at, "must be one Kubernetes object, with apiVersion, kind and metadata")
		}
		return
	}
	manifest := &object.Object{Object: fields}
	for _, name := range []string{"apiVersion", "kind"} {
		if object.String(manifest, name) == "" {
			found.fail(at.Child(name), "is required, as text; add it")
		}
	}
	if manifest.IsList() && strings.HasSuffix(manifest.GetKind(), "List") {
		found.fail(at, "is a list; declare one %s for each of its items", k.Kind)
	}
	for _, name := range []string{"name", "namespace"} {
		value := object.Value(manifest, "metadata", name)
		if _, isText := value.(string); value != nil && !isText {
			found.fail(at.Child("metadata", name), "must be text; put it in quotes")
		}
	}
	// A missing name is taken from the holder's. Beside a blank namespace it is rather a patch that was never written.
	switch awaitsPatches := object.Value(o, "spec", "references") != nil; {
	case manifest.GetName() != "" || awaitsPatches:
	case manifest.GetGenerateName() != "":
		found.fail(at.Child("metadata", "generateName"), "would make another object at every attempt; give a name")
	case object.Value(manifest, "metadata", "namespace") == "":
		found.fail(at.Child("metadata", "name"), "is required: the %.80s has no name, and its namespace is blank; give both", manifest.GetKind())
	}
}

// ManagementPolicies returns what a managed resource's spec lists, or nil if it sets no limit.
func ManagementPolicies(o *unstructured.Unstructured) []string {
	listed, present := object.Value(o, "spec", "managementPolicies").([]any)
	if !present {
		return map[string][]string{
			"Observe": {"Observe"}, "ObserveDelete": {"Observe", "Delete"}, "ObserveCreateUpdate": {"Observe", "Create", "Update"},
		}[object.String(o, "spec", singlePolicyField)]
	}
	policies := make([]string, len(listed))
	for i, policy := range listed {
		policies[i], _ = policy.(string)
	}
	return policies
}
