package offer

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/tfmodule"
)

type (
	schema  = apiextensions.JSONSchemaProps
	members = map[string]any
)

func (a API) compositeKind() string { return "X" + a.Kind }

func (a API) name() string { return object.Plural(a.compositeKind()) + "." + a.Group }

func (a API) definition(module tfmodule.Module) members {
	spec := members{
		"group":      a.Group,
		"names":      members{"kind": a.compositeKind(), "plural": object.Plural(a.compositeKind())},
		"claimNames": members{"kind": a.Kind, "plural": object.Plural(a.Kind)},
		"versions":   []members{{"name": version, "served": true, "referenceable": true, "schema": members{"openAPIV3Schema": schemaOf(module)}}},
	}
	return members{"apiVersion": "apiextensions.crossplane.io/v1", "kind": "CompositeResourceDefinition", "metadata": members{"name": a.name()}, "spec": spec}
}

func objectOf(description string) schema {
	return schema{Type: "object", Description: description, Properties: map[string]schema{}}
}

func put(into *schema, name string, member schema, required bool) {
	if into.Properties[name] = member; required {
		into.Required = append(into.Required, name)
	}
}

func schemaOf(module tfmodule.Module) schema {
	plain, secret := objectOf("The module's inputs."), objectOf("The module's sensitive inputs, each from a Secret in the claim's namespace.")
	for _, name := range slices.Sorted(maps.Keys(module.Variables)) {
		variable := module.Variables[name]
		description, required := strings.TrimSpace(variable.Description), variable.Default.Type() == cty.NilType
		if variable.Sensitive {
			ref := objectOf(description)
			put(&ref, "name", schema{Type: "string"}, true)
			put(&ref, "key", schema{Type: "string"}, true)
			put(&secret, name, ref, required)
			continue
		}
		member := schemaOfType(variable.Type)
		if member.Description = description; !required {
			member.Default = defaultOf(variable)
		}
		put(&plain, name, member, required)
	}

	spec, text := objectOf(""), schema{Type: "string"}
	for name, inputs := range map[string]schema{"variables": plain, "secretVariables": secret} {
		if len(inputs.Properties) > 0 {
			put(&spec, name, inputs, len(inputs.Required) > 0)
		}
	}
	slices.Sort(spec.Required)
	spec.Properties["allowDestroy"] = schema{
		Type: "array", Items: &apiextensions.JSONSchemaPropsOrArray{Schema: &text},
		Description: "Addresses of the resources that a change may replace or destroy.",
	}
	spec.Properties["resumeAfter"] = schema{Type: "string", Description: "A run that was cut short, once you have looked for what it may have made."}

	outputs := objectOf("The module's outputs. Sensitive ones are only in the connection secret.")
	for name, output := range module.Outputs {
		if !output.Sensitive {
			outputs.Properties[name] = schema{Description: strings.TrimSpace(output.Description), XPreserveUnknownFields: new(true)}
		}
	}
	status, whole := objectOf(""), objectOf("")
	put(&status, "outputs", outputs, false)
	put(&whole, "spec", spec, len(spec.Required) > 0)
	put(&whole, "status", status, false)
	return whole
}

// schemaOfType leaves to the module what a schema cannot say, such as the types in a tuple.
func schemaOfType(t cty.Type) schema {
	switch {
	case t == cty.NilType, t == cty.DynamicPseudoType:
		return schema{XPreserveUnknownFields: new(true)}
	case t == cty.Bool:
		return schema{Type: "boolean"}
	case t.IsPrimitiveType():
		return schema{Type: t.FriendlyName()}
	case t.IsMapType():
		return schema{Type: "object", AdditionalProperties: &apiextensions.JSONSchemaPropsOrBool{Allows: true, Schema: new(schemaOfType(t.ElementType()))}}
	case t.IsCollectionType():
		return schema{Type: "array", Items: &apiextensions.JSONSchemaPropsOrArray{Schema: new(schemaOfType(t.ElementType()))}}
	case t.IsTupleType():
		length := int64(t.Length())
		return schema{Type: "array", MinItems: &length, MaxItems: &length, Items: &apiextensions.JSONSchemaPropsOrArray{Schema: new(schemaOfType(cty.NilType))}}
	}
	described := objectOf("")
	for _, name := range slices.Sorted(maps.Keys(t.AttributeTypes())) {
		put(&described, name, schemaOfType(t.AttributeType(name)), !t.AttributeOptional(name))
	}
	return described
}

// defaultOf returns nil for a value with a null that the schema would refuse. The module then fills in its own.
func defaultOf(variable tfmodule.Variable) *apiextensions.JSON {
	plain, fits := withoutNulls(variable.Default, variable.Type)
	text, err := json.Marshal(plain)
	if !fits || err != nil {
		return nil
	}
	return &apiextensions.JSON{Raw: text}
}

// withoutNulls leaves out the optional attributes that are not set.
func withoutNulls(value cty.Value, t cty.Type) (plain any, fits bool) {
	if value.IsNull() || !value.CanIterateElements() {
		return ctyjson.SimpleJSONValue{Value: value}, !value.IsNull()
	}
	items, named := []any{}, members{}
	isNamed := value.Type().IsObjectType() || value.Type().IsMapType()
	for key, part := range value.Elements() {
		inner := cty.DynamicPseudoType
		switch {
		case t.IsCollectionType():
			inner = t.ElementType()
		case t.IsObjectType() && part.IsNull() && t.AttributeOptional(key.AsString()):
			continue
		case t.IsObjectType():
			inner = t.AttributeType(key.AsString())
		}
		if plain, fits = withoutNulls(part, inner); !fits {
			return nil, false
		}
		if items = append(items, plain); isNamed {
			named[key.AsString()] = plain
		}
	}
	if isNamed {
		return named, true
	}
	return items, true
}
