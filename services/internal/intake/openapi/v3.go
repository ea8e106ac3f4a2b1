// Package openapi describes a catalog's kinds in the documents that kubectl and its like read.
package openapi

import (
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

const (
	title         = "kedge"
	kindExtension = "x-kubernetes-group-version-kind"
)

// Locations says where each group and version's document is.
type Locations struct {
	Paths map[string]location `json:"paths"`
}

type location struct {
	URL string `json:"serverRelativeURL"`
}

// Index returns the answer to /openapi/v3.
func Index(catalog *model.Catalog) Locations {
	index := Locations{Paths: map[string]location{}}
	for _, kind := range catalog.Kinds() {
		for _, version := range kind.Versions {
			root := rootOf(schema.GroupVersion{Group: kind.Group, Version: version})
			index.Paths[root] = location{"/openapi/v3/" + root}
		}
	}
	return index
}

// Document is spec3.OpenAPI with its schemas left as the catalog gives them.
type Document struct {
	Version    string                 `json:"openapi"`
	Info       spec.InfoProps         `json:"info"`
	Paths      map[string]*spec3.Path `json:"paths"`
	Components struct {
		Schemas map[string]map[string]any `json:"schemas"`
	} `json:"components"`
}

// V3 describes kinds in a version that they all have.
func V3(kinds []*schemas.Kind, served schema.GroupVersion, release string) Document {
	document := Document{Version: "3.0.0", Info: spec.InfoProps{Title: title, Version: release}, Paths: map[string]*spec3.Path{}}
	document.Components.Schemas = map[string]map[string]any{}
	for _, kind := range kinds {
		named := served.WithKind(kind.Kind)
		described := model.PublishedSchema(kind, served.Version)
		if described == nil {
			continue
		}
		described[kindExtension] = []map[string]string{extensionOf(named)}
		document.Components.Schemas[definitionName(named)] = described

		at, parameters := []string{"/", rootOf(served)}, []*spec3.Parameter{parameter("path", "name")}
		if kind.Namespaced {
			at, parameters = append(at, "namespaces/{namespace}"), append(parameters, parameter("path", "namespace"))
		}
		document.Paths[path.Join(append(at, kind.Plural, "{name}")...)] = &spec3.Path{PathProps: spec3.PathProps{
			Parameters: parameters, Get: operation(named), Patch: patchOperation(named),
		}}
	}
	return document
}

// patchOperation is where kubectl looks for fieldValidation, to leave validation to the server. It
// names no strategic merge, so that kubectl works one out from its own types: these schemas have no merge keys.
func patchOperation(kind schema.GroupVersionKind) *spec3.Operation {
	patch := operation(kind)
	for _, name := range []string{"dryRun", "fieldManager", "fieldValidation", "force"} {
		patch.Parameters = append(patch.Parameters, parameter("query", name))
	}
	patch.RequestBody = &spec3.RequestBody{RequestBodyProps: spec3.RequestBodyProps{Required: true, Content: map[string]*spec3.MediaType{
		string(types.JSONPatchType): {}, string(types.MergePatchType): {}, string(types.ApplyYAMLPatchType): {},
	}}}
	return patch
}

func operation(kind schema.GroupVersionKind) *spec3.Operation {
	object := &spec3.MediaType{MediaTypeProps: spec3.MediaTypeProps{Schema: spec.RefSchema("#/components/schemas/" + definitionName(kind))}}
	success := &spec3.Response{ResponseProps: spec3.ResponseProps{Description: metav1.StatusSuccess, Content: map[string]*spec3.MediaType{"application/json": object}}}
	described := &spec3.Operation{}
	described.Responses = &spec3.Responses{ResponsesProps: spec3.ResponsesProps{StatusCodeResponses: map[int]*spec3.Response{200: success}}}
	described.AddExtension(kindExtension, extensionOf(kind))
	return described
}

func parameter(in, name string) *spec3.Parameter {
	return &spec3.Parameter{ParameterProps: spec3.ParameterProps{Name: name, In: in, Required: in == "path", Schema: spec.StringProperty()}}
}

// extensionOf is a map since readers need the group even when it is empty.
func extensionOf(kind schema.GroupVersionKind) map[string]string {
	return map[string]string{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}
}

func rootOf(served schema.GroupVersion) string {
	if served.Group == "" {
		return "api/" + served.Version
	}
	return "apis/" + served.String()
}

// definitionName is spelled as Kubernetes spells a custom resource's: org.example.v1.Database.
func definitionName(kind schema.GroupVersionKind) string {
	labels := strings.FieldsFunc(kind.Group, func(r rune) bool { return r == '.' })
	slices.Reverse(labels)
	return strings.Join(append(labels, kind.Version, kind.Kind), ".")
}
