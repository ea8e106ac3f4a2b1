package model

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	strictjson "sigs.k8s.io/json"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

// readSchema reads an XRD's openAPIV3Schema, and lists the keywords in it that OpenAPI lacks.
// As in Crossplane, the root, spec and status are objects whether or not it says so.
func readSchema(raw json.RawMessage) (root shape.Schema, unknown []string, err error) {
	var written apiextensionsv1.JSONSchemaProps
	strays, err := strictjson.UnmarshalStrict(raw, &written, strictjson.DisallowUnknownFields)
	if err != nil {
		return root, nil, err
	}
	for _, stray := range strays {
		if located, ok := errors.AsType[strictjson.FieldError](stray); ok {
			unknown = append(unknown, located.FieldPath())
		}
	}
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&written, &root, nil); err != nil {
		return root, nil, err
	}
	root = asObject(root)
	for _, section := range []string{"spec", "status"} {
		root.Properties[section] = asObject(root.Properties[section])
	}
	return root, unknown, nil
}

func asObject(schema shape.Schema) shape.Schema {
	schema.Type = "object"
	if schema.Properties == nil {
		schema.Properties = shape.Fields{}
	}
	return schema
}

func checkDeclaredSchema(at fieldpath.Path, raw json.RawMessage, found *findings) {
	root, unknown, err := readSchema(raw)
	if err != nil {
		found.fail(at, "is not an OpenAPI schema: %s", strings.TrimPrefix(err.Error(), "json: "))
		return
	}
	// Crossplane passes over these, so XRDs in use have them.
	for _, keyword := range unknown {
		found.warnings = append(found.warnings, Problem{
			at.String() + "." + keyword, "is not an OpenAPI keyword and has no effect; check its spelling and indentation",
		})
	}
	structure, err := structural.NewStructural(&root)
	if err != nil {
		found.fail(at, "is not a structural schema: %v", err)
		return
	}
	before, path := len(found.errors), field.NewPath(at.String())
	found.adopt(structural.ValidateStructural(path, structure))
	if len(found.errors) == before {
		checkKeywords(at, structure, atRoot, found)
	}
	if len(found.errors) > before {
		return
	}
	faults, err := defaulting.ValidateDefaults(context.Background(), path, structure, true, true)
	if err != nil {
		found.fail(at, "has defaults that cannot be checked: %v", err)
	}
	for _, fault := range faults {
		fault.Detail = "the default does not fit its own schema: " + strings.TrimPrefix(strings.TrimSpace(fault.Detail), "in body ")
		fault.BadValue = nil
	}
	found.adopt(faults)
}

var openAPITypes = []string{"string", "integer", "number", "boolean", "array", "object"}

// depth says where in a schema a part is, as far as its rules care.
type depth int

const (
	atRoot depth = iota
	inside
	// inUnkeyedList is where no value can be paired with an earlier one.
	inUnkeyedList
)

// checkKeywords finds what the structural check lets through, and would otherwise fail every
// object of the kind.
func checkKeywords(at fieldpath.Path, schema *structural.Structural, where depth, found *findings) {
	if schema == nil {
		return
	}
	if schema.Type != "" && !slices.Contains(openAPITypes, schema.Type) {
		found.fail(at.Child("type"), "%.80q is not a type; use one of %s", schema.Type, strings.Join(openAPITypes, ", "))
		return
	}
	if len(schema.XValidations) > 0 {
		checkRules(at.Child("x-kubernetes-validations"), schema, where, found)
	}
	for name, property := range schema.Properties {
		checkKeywords(at.Child("properties", name), &property, max(where, inside), found)
	}
	items := inUnkeyedList
	if schema.XListType != nil && *schema.XListType == "map" {
		items = max(where, inside)
	}
	checkKeywords(at.Child("items"), schema.Items, items, found)
	if schema.AdditionalProperties != nil {
		checkKeywords(at.Child("additionalProperties"), schema.AdditionalProperties.Structural, max(where, inside), found)
	}
}

func checkRules(at fieldpath.Path, schema *structural.Structural, where depth, found *findings) {
	rules, err := cel.Compile(schema, celmodel.SchemaDeclType(schema, where == atRoot || schema.XEmbeddedResource), celconfig.PerCallLimit,
		environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), cel.StoredExpressionsEnvLoader())
	if err != nil {
		found.fail(at, "cannot be compiled: %v", err)
	}
	for i, rule := range rules {
		switch {
		case rule.Error != nil:
			complaint, _, _ := strings.Cut(rule.Error.Detail, "\n")
			found.fail(at.Item(i).Child("rule"), "%s", complaint)
		case rule.MessageExpressionError != nil:
			complaint, _, _ := strings.Cut(rule.MessageExpressionError.Detail, "\n")
			found.fail(at.Item(i).Child("messageExpression"), "%s", complaint)
		case rule.UsesOldSelf && where == inUnkeyedList:
			found.fail(at.Item(i).Child("rule"), "cannot use oldSelf in a list whose items have no key; give the list x-kubernetes-list-type: map, or put the rule on the list itself")
		}
	}
}
