// Package editor turns kinds into one JSON Schema, with which an editor completes and checks manifests.
package editor

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

type node = map[string]any

// Schema returns a draft 7 schema that holds a manifest to the kind that it names. A manifest of any
// other kind passes, since a file may hold kinds that only a server knows.
func Schema(kinds []*schemas.Kind) map[string]any {
	definitions, apiVersions, names := node{}, sets.New[string](), sets.New[string]()
	var choices []any
	for _, kind := range kinds {
		if kind.Open {
			continue
		}
		for _, version := range kind.Versions {
			published := model.PublishedSchema(kind, version)
			if published == nil {
				continue
			}
			apiVersion := kind.GroupKind().WithVersion(version).GroupVersion().String()
			name := strings.ReplaceAll(apiVersion, "/", ".") + "." + kind.Kind
			definitions[name] = fromOpenAPI(published, true)
			choices = append(choices, node{"if": naming(kind, apiVersion), "then": node{"$ref": "#/definitions/" + name}})
			apiVersions.Insert(apiVersion)
			names.Insert(kind.Kind)
		}
	}
	return node{
		"$schema": "http://json-schema.org/draft-07/schema#", "title": "kedge manifest",
		"properties": node{
			"apiVersion": node{"type": "string", "examples": sets.List(apiVersions)},
			"kind":       node{"type": "string", "examples": sets.List(names)},
		},
		"allOf": choices, "definitions": definitions,
	}
}

func having(fields node) node {
	return node{"type": "object", "properties": fields, "required": slices.Sorted(maps.Keys(fields))}
}

// naming matches the manifests of a kind. One that opts into the bridge has other fields.
func naming(kind *schemas.Kind, apiVersion string) node {
	condition := having(node{"apiVersion": node{"const": apiVersion}, "kind": node{"const": kind.Kind}})
	if kind.Bridgeable {
		condition["not"] = having(node{"metadata": having(node{"annotations": having(node{object.BridgeAnnotation: node{"const": "true"}})})})
	}
	return condition
}

// fromOpenAPI rewrites a structural schema in place. Under allOf, anyOf, oneOf and not, a schema
// lists only some of an object's fields, and so is not whole.
func fromOpenAPI(schema node, whole bool) node {
	properties, _ := schema["properties"].(node)
	for _, child := range append(slices.Collect(maps.Values(properties)), schema["items"], schema["additionalProperties"]) {
		if child, ok := child.(node); ok {
			fromOpenAPI(child, whole)
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "not"} {
		branches, _ := schema[keyword].([]any)
		for _, branch := range append(slices.Clone(branches), schema[keyword]) {
			if branch, ok := branch.(node); ok {
				fromOpenAPI(branch, false)
			}
		}
	}
	open := schema["x-kubernetes-preserve-unknown-fields"] == true || schema["x-kubernetes-embedded-resource"] == true
	if whole && !open && schema["type"] == "object" && schema["additionalProperties"] == nil {
		schema["additionalProperties"] = false
	}
	if required, ok := schema["required"].([]any); ok {
		schema["required"] = slices.DeleteFunc(required, func(name any) bool {
			field, _ := properties[name.(string)].(node)
			return field["default"] != nil
		})
	}
	convertValues(schema)
	maps.DeleteFunc(schema, func(keyword string, _ any) bool {
		return keyword == "nullable" || strings.HasPrefix(keyword, "x-kubernetes-")
	})
	return schema
}

func convertValues(schema node) {
	var types []any
	if schema["x-kubernetes-int-or-string"] == true {
		types = []any{"integer", "string"}
		schema["type"] = types
	} else if schema["type"] != nil {
		types = []any{schema["type"]}
	}
	if schema["nullable"] == true && types != nil {
		schema["type"] = append(types, "null")
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		isExclusive := schema[exclusive] == true && schema[bound] != nil
		if delete(schema, exclusive); isExclusive {
			schema[exclusive] = schema[bound]
			delete(schema, bound)
		}
	}
}
