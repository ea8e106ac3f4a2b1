// Package patch is function-patch-and-transform, and the spec.resources mode of Crossplane 1.x
// that it grew out of. Where the two differ, the older one is called legacy.
package patch

import (
	"maps"
	"slices"

	"github.com/kedge/kedge/internal/composer/internal/envconfigs"
	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/transform"
	"github.com/kedge/kedge/internal/shape"
)

var (
	decodeInput  = pipeline.Decoder[inputSpec](inputSchema(false))
	decodeLegacy = pipeline.Decoder[inputSpec](inputSchema(true))
)

type inputSpec struct {
	Resources   []resourceSpec `json:"resources"`
	PatchSets   []patchSetSpec `json:"patchSets"`
	Environment struct {
		Patches []patchSpec `json:"patches"`
		// The rest is legacy.
		envconfigs.Spec `json:",inline"`
	} `json:"environment"`
	Secret secretSpec `json:"writeConnectionSecretToRef"`
}

type resourceSpec struct {
	Name              string         `json:"name"`
	Base              map[string]any `json:"base"`
	Patches           []patchSpec    `json:"patches"`
	ConnectionDetails []detailSpec   `json:"connectionDetails"`
	ReadinessChecks   []checkSpec    `json:"readinessChecks"`
}

type patchSetSpec struct {
	Name    string      `json:"name"`
	Patches []patchSpec `json:"patches"`
}

type patchSpec struct {
	Type          string           `json:"type"`
	FromFieldPath *string          `json:"fromFieldPath"`
	ToFieldPath   *string          `json:"toFieldPath"`
	Combine       *combineSpec     `json:"combine"`
	PatchSetName  *string          `json:"patchSetName"`
	Transforms    []transform.Spec `json:"transforms"`
	Policy        policySpec       `json:"policy"`
}

type combineSpec struct {
	Variables []struct {
		FromFieldPath string `json:"fromFieldPath"`
	} `json:"variables"`
	String struct {
		Format string `json:"fmt"`
	} `json:"string"`
}

type policySpec struct {
	FromFieldPath string `json:"fromFieldPath"`
	ToFieldPath   string `json:"toFieldPath"`
	MergeOptions  *merge `json:"mergeOptions"`
}

func inputSchema(legacy bool) shape.Schema {
	resourceTypes := append(routeNames(resourceRoutes), patchSetType)
	resource := shape.Object(shape.Fields{
		"name": shape.Name, "base": shape.AnyObject, "patches": patchesSchema(legacy, resourceTypes),
		"connectionDetails": shape.List(detailSchema(legacy)), "readinessChecks": shape.List(checkSchema(legacy)),
	}, "name")
	environment := shape.Fields{"patches": patchesSchema(legacy, routeNames(environmentRoutes))}
	fields := shape.Fields{
		"patchSets":   shape.List(shape.Object(shape.Fields{"name": shape.Name, "patches": patchesSchema(legacy, resourceTypes)}, "name")),
		"environment": shape.Object(environment),
	}
	if legacy {
		resource.Required = []string{"base"}
		maps.Copy(environment, envconfigs.Fields(true))
	} else {
		maps.Copy(fields, shape.Fields{
			"apiVersion": shape.String, "kind": shape.String, "metadata": shape.AnyObject, "ttl": shape.String,
			"writeConnectionSecretToRef": shape.Object(shape.Fields{
				"name": shape.String, "namespace": shape.String, "patches": patchesSchema(legacy, routeNames(secretRoutes)),
			}),
		})
	}
	fields["resources"] = shape.List(resource)
	return shape.Object(fields)
}

func patchesSchema(legacy bool, types []string) shape.Schema {
	policy := shape.Fields{
		"fromFieldPath": shape.Enum("Optional", "Required"),
		"toFieldPath":   shape.Enum(slices.Sorted(maps.Keys(merges))...),
		"mergeOptions":  shape.Refused("belongs to spec.resources mode; use policy.toFieldPath, such as MergeObjects or ForceMergeObjectsAppendArrays"),
	}
	if legacy {
		policy["toFieldPath"] = shape.Refused("belongs to Pipeline mode; use policy.mergeOptions with keepMapValues or appendSlice")
		policy["mergeOptions"] = shape.Object(shape.Fields{"keepMapValues": shape.Boolean, "appendSlice": shape.Boolean})
	}
	return shape.List(shape.Object(shape.Fields{
		"type":          shape.Default(shape.Enum(types...), "FromCompositeFieldPath"),
		"fromFieldPath": shape.Name, "toFieldPath": shape.Name, "patchSetName": shape.Name,
		"combine": shape.Object(shape.Fields{
			"variables": shape.List(shape.Object(shape.Fields{"fromFieldPath": shape.Name}, "fromFieldPath")),
			"strategy":  shape.Enum("string"),
			"string":    shape.Object(shape.Fields{"fmt": shape.String}, "fmt"),
		}, "variables", "strategy", "string"),
		"transforms": shape.List(transform.Schema(legacy)),
		"policy":     shape.Object(policy),
	}))
}
