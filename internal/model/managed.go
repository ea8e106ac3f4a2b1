package model

import (
	"slices"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

func managedSpec(k *schemas.Kind, version string) shape.Schema {
	initial := parameterFields(k, version)
	if _, regional := initial["region"]; regional {
		initial["region"] = shape.Refused("says where the resource is for its whole life; move it to spec.forProvider")
	}
	return shape.Object(withBeside(k, version, shape.Fields{
		"forProvider":                parametersSchema(k, parameterFields(k, version)),
		"providerConfigRef":          providerConfigRef(),
		"deletionPolicy":             shape.Enum("Delete", "Orphan"),
		"managementPolicies":         shape.List(shape.Enum("Observe", "Create", "Update", "Delete", "LateInitialize", "*")),
		"writeConnectionSecretToRef": secretTarget(),
		"initProvider":               parametersSchema(k, initial),
		"publishConnectionDetailsTo": publishConnectionDetailsTo(),
	}))
}

func configSpec(k *schemas.Kind, version string) shape.Schema {
	return shape.Object(topLevelFields(k, version), requiredNames(k.Fields)...)
}

func providerConfigRef() shape.Schema {
	return shape.Object(shape.Fields{"name": shape.Name, "kind": shape.String}, "name")
}

func secretTarget() shape.Schema {
	return shape.Object(shape.Fields{"name": shape.Name, "namespace": shape.String}, "name")
}

func checkManaged(k *schemas.Kind, o *object.Object, found *findings) {
	forProvider := specPath.Child("forProvider")
	checkFields(k, o, forProvider, object.Map(o, "spec", "forProvider"), found)
	checkFields(k, o, specPath.Child("initProvider"), object.Map(o, "spec", "initProvider"), found)
	checkConnectionSecret(k, o, found)
	checkBeside(k, o, found)

	policies, limited := object.Value(o, "spec", "managementPolicies").([]any)
	allows := func(action any) bool {
		return !limited || slices.Contains(policies, action) || slices.Contains(policies, "*")
	}
	if len(policies) > 0 && !allows("Observe") {
		found.fail(specPath.Child("managementPolicies"), "must include Observe, since kedge reads a resource before it acts; add it")
	}
	if !allows("Create") || object.Annotation(o, object.ExternalNameAnnotation) != "" {
		return
	}
	notInitial := MissingFields(k, parametersIn(k, o, "initProvider"))
	for _, name := range MissingFields(k, Parameters(k, o)) {
		if slices.Contains(notInitial, name) {
			found.fail(forProvider.Child(name), "is required to create the resource; %s", waysToGive(k.Field(name)))
		}
	}
}

func waysToGive(f *schemas.Field) string {
	if f.Reference == nil {
		return "add it"
	}
	return "add it, " + f.Reference.RefField + " or " + f.Reference.SelectorField
}
