package openapi

import (
	"encoding/json"

	openapiv2 "github.com/google/gnostic-models/openapiv2"

	"github.com/kedge/kedge/internal/model"
)

// V2MediaType is that of a V2 document in protobuf.
const V2MediaType = "application/com.github.proto-openapi.spec.v2.v1.0+protobuf"

// V2 names every kind and leaves its fields open. kubectl asks for this document before it applies a
// List. It has all groups in one, so with their fields it would be megabytes; the server checks those anyway.
func V2(catalog *model.Catalog, release string) *openapiv2.Document {
	definitions := &openapiv2.Definitions{}
	for _, kind := range catalog.Kinds() {
		for _, version := range kind.Versions {
			named := kind.GroupKind().WithVersion(version)
			extension, _ := json.Marshal([]map[string]string{extensionOf(named)}) // plain data
			definitions.AdditionalProperties = append(definitions.AdditionalProperties, &openapiv2.NamedSchema{
				Name: definitionName(named),
				Value: &openapiv2.Schema{
					Type: &openapiv2.TypeItem{Value: []string{"object"}},
					VendorExtension: []*openapiv2.NamedAny{
						{Name: kindExtension, Value: &openapiv2.Any{Yaml: string(extension)}},
						{Name: "x-kubernetes-preserve-unknown-fields", Value: &openapiv2.Any{Yaml: "true"}},
					},
				},
			})
		}
	}
	return &openapiv2.Document{Swagger: "2.0", Info: &openapiv2.Info{Title: title, Version: release}, Paths: &openapiv2.Paths{}, Definitions: definitions}
}
