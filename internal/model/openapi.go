package model

import (
	"maps"
	"path"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// OpenAPI returns the OpenAPI v3 schema that a kind's objects are held to, or nil for an unknown
// kind. It describes the fields of a managed resource's status, and those that an XRD declares.
func (c *Catalog) OpenAPI(apiVersion, kind string) map[string]any {
	found, err := c.Find(apiVersion, kind)
	if err != nil {
		return nil
	}
	return openAPIOf(found, path.Base(apiVersion), func(root shape.Schema) shape.Schema { return root })
}

// PublishedSchema is OpenAPI for other programs, such as kubectl. It leaves out the fields that are
// known only to be refused, and is nil if the kind's definition cannot be used.
func PublishedSchema(k *schemas.Kind, version string) map[string]any {
	return openAPIOf(k, version, shape.Publishable)
}

func openAPIOf(k *schemas.Kind, version string, adapt func(shape.Schema) shape.Schema) map[string]any {
	root, err := objectSchema(k, version)
	if err != nil {
		return nil
	}
	root.Properties["status"] = statusSchema(k, version)
	root = adapt(root)
	var written apiextensionsv1.JSONSchemaProps
	if apiextensionsv1.Convert_apiextensions_JSONSchemaProps_To_v1_JSONSchemaProps(&root, &written, nil) != nil {
		return nil
	}
	return object.Encode(written)
}

func statusSchema(k *schemas.Kind, version string) shape.Schema {
	common := shape.Fields{"conditions": shape.List(shape.AnyObject), "observedGeneration": shape.Integer}
	if k.Class == schemas.Managed {
		common["atProvider"], common["connectionSecretRef"] = parametersSchema(k, describeFields(reported(WrittenFields(k)), "")), secretTarget()
		return shape.Object(common)
	}
	if k.Definition == nil {
		return shape.AnyObject
	}
	declared, _, _ := readSchema(k.Definition.Schemas[version])
	status := declared.Properties["status"]
	if len(status.Properties) == 0 {
		return shape.AnyObject
	}
	maps.Copy(status.Properties, common)
	maps.Copy(status.Properties, shape.Fields{
		"connectionDetails": shape.AnyObject, "claimConditionTypes": shape.List(shape.String), "crossplane": shape.AnyObject,
	})
	return status
}

// reported returns the fields that the cloud gives back, as plain ones.
func reported(fields []schemas.Field) []schemas.Field {
	fields = slices.DeleteFunc(slices.Clone(fields), func(field schemas.Field) bool { return field.Option || field.Type == schemas.SecretKey })
	for i := range fields {
		field := &fields[i]
		field.Output, field.Required, field.Reference, field.Enum, field.Fields = false, false, nil, nil, reported(field.Fields)
	}
	return fields
}
