// Package shape checks a JSON value against an OpenAPI schema with Kubernetes' own libraries,
// and words what they find for the person who wrote the value.
package shape

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
)

// Schema is an OpenAPI schema, as a CustomResourceDefinition holds one.
type Schema = apiextensions.JSONSchemaProps

// Fields are the properties of an object.
type Fields = map[string]Schema

// The schemas that need no arguments.
var (
	String    = Schema{Type: "string"}
	Name      = Schema{Type: "string", MinLength: new(int64(1))}
	Integer   = Schema{Type: "integer"}
	Boolean   = Schema{Type: "boolean"}
	StringMap = Map(String)
	Any       = Schema{XPreserveUnknownFields: new(true), Nullable: true}
	AnyObject = Schema{Type: "object", XPreserveUnknownFields: new(true)}
)

const (
	// explained marks a schema whose description replaces the usual message of a failed enum.
	explained = "kedge.io/explained"
	// impossible is the one value of an enum that nothing is meant to satisfy. It is two characters,
	// since the validator takes a number for the character that has that code.
	impossible = "\x00\x00"
)

// Object returns the schema of an object that has those fields and no others.
func Object(fields Fields, required ...string) Schema {
	return Schema{Type: "object", Properties: fields, Required: required}
}

// Map returns the schema of an object with any keys.
func Map(value Schema) Schema {
	return Schema{Type: "object", AdditionalProperties: &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: &value}}
}

// List returns the schema of a list.
func List(item Schema) Schema {
	return Schema{Type: "array", Items: &apiextensions.JSONSchemaPropsOrArray{Schema: &item}}
}

// Enum returns the schema of a string that is one of the values, or of any string if there are none.
func Enum(values ...string) Schema {
	schema := String
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}

// Default returns the schema with a default.
func Default(schema Schema, value any) Schema {
	schema.Default = new(apiextensions.JSON(value))
	return schema
}

// Only returns the schema of a field that may have just one value. Any other gets the message.
func Only(value any, message string) Schema {
	return Schema{XPreserveUnknownFields: new(true), Enum: []apiextensions.JSON{value}, Title: explained, Description: message}
}

// Refused returns the schema of a field that is known by name, but always gets the message.
func Refused(message string) Schema { return Only(impossible, message) }
