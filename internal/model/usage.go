package model

import (
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

const protectionGroup = "protection.crossplane.io"

var (
	legacyUsage     = usageOf(schemas.Kind{Group: extensionsGroup, Kind: "Usage", Plural: "usages", Versions: []string{"v1beta1", "v1alpha1"}})
	namespacedUsage = usageOf(schemas.Kind{Group: protectionGroup, Kind: "Usage", Plural: "usages", Versions: []string{"v1beta1"}, Namespaced: true})
	clusterUsage    = usageOf(schemas.Kind{Group: protectionGroup, Kind: "ClusterUsage", Plural: "clusterusages", Versions: []string{"v1beta1"}})
)

func usageOf(kind schemas.Kind) builtin {
	return builtin{
		kind: kind, check: checkUsage,
		schema: func(string) shape.Schema {
			return withSpec(shape.Object(shape.Fields{
				"of": usageEnd(kind.Namespaced), "by": usageEnd(false), "reason": shape.String, "replayDeletion": shape.Boolean,
			}, "of"))
		},
		columns: []schemas.Column{textColumn("DETAILS", `.metadata.annotations.crossplane\.io/usage-details`), conditionColumn(object.Ready)},
	}
}

// usageEnd describes spec.of or spec.by.
func usageEnd(mayNameNamespace bool) shape.Schema {
	ref := shape.Fields{"name": shape.String}
	selector := shape.Fields{"matchLabels": shape.StringMap, "matchControllerRef": shape.Boolean}
	if mayNameNamespace {
		ref["namespace"], selector["namespace"] = shape.String, shape.String
	}
	return shape.Object(shape.Fields{
		"apiVersion": shape.Name, "kind": shape.Name, "resourceRef": shape.Object(ref, "name"), "resourceSelector": shape.Object(selector),
	}, "apiVersion", "kind")
}

func checkUsage(o *object.Object, found *findings) {
	if object.Value(o, "spec", "by") == nil && object.Value(o, "spec", "reason") == nil {
		found.fail(specPath.Child("reason"), "is required where spec.by is not given; add either")
	}
	named := map[string]map[string]any{}
	for _, end := range []string{"of", "by"} {
		if object.Map(o, "spec", end) == nil {
			continue
		}
		version, err := schema.ParseGroupVersion(object.String(o, "spec", end, "apiVersion"))
		if err != nil {
			found.fail(specPath.Child(end, "apiVersion"), "is not valid; write it as group/version")
		}
		name := object.String(o, "spec", end, "resourceRef", "name")
		switch {
		case len(name) > object.MaxName:
			found.fail(specPath.Child(end, "resourceRef", "name"), "is longer than the %d characters that a name may have", object.MaxName)
		case name != "":
			named[end] = map[string]any{"group": version.Group, "kind": object.String(o, "spec", end, "kind"), "namespace": o.GetNamespace()}
			maps.Copy(named[end], object.Map(o, "spec", end, "resourceRef"))
		case object.Value(o, "spec", end, "resourceSelector") == nil:
			found.fail(specPath.Child(end), "names no object; add resourceRef.name or resourceSelector")
		}
	}
	if named["of"] != nil && reflect.DeepEqual(named["of"], named["by"]) {
		found.warn(specPath.Child("by"), "is the same object as spec.of, which stays protected until this Usage is deleted")
	}
}
