package schemas

import (
	"slices"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
)

func (k *Kind) managedSpec(version string) shape.Schema {
	initial := k.parameterFields(version)
	if _, regional := initial["region"]; regional {
		initial["region"] = shape.Refused("says where the resource is for its whole life; move it to spec.forProvider")
	}
	return shape.Object(k.withBeside(version, shape.Fields{
		"forProvider":                k.parametersSchema(k.parameterFields(version)),
		"providerConfigRef":          providerConfigRef(),
		"deletionPolicy":             shape.Enum("Delete", "Orphan"),
		"managementPolicies":         shape.List(shape.Enum("Observe", "Create", "Update", "Delete", "LateInitialize", "*")),
		"writeConnectionSecretToRef": secretTarget(),
		"initProvider":               k.parametersSchema(initial),
		"publishConnectionDetailsTo": publishConnectionDetailsTo(),
	}))
}

func (k *Kind) configSpec(version string) shape.Schema {
	return shape.Object(k.topLevelFields(version), requiredNames(k.Fields)...)
}

func providerConfigRef() shape.Schema {
	return shape.Object(shape.Fields{"name": shape.Name, "kind": shape.String}, "name")
}

func secretTarget() shape.Schema {
	return shape.Object(shape.Fields{"name": shape.Name, "namespace": shape.String}, "name")
}

func (k *Kind) checkManaged(o *object.Object, found *findings) {
	forProvider := specPath.Child("forProvider")
	k.checkFields(o, forProvider, object.Map(o, "spec", "forProvider"), found)
	k.checkFields(o, specPath.Child("initProvider"), object.Map(o, "spec", "initProvider"), found)
	k.checkConnectionSecret(o, found)
	k.checkBeside(o, found)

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
	notInitial := k.Missing(k.parametersIn(o, "initProvider"))
	for _, name := range k.Missing(k.Parameters(o)) {
		if slices.Contains(notInitial, name) {
			found.fail(forProvider.Child(name), "is required to create the resource; %s", k.Field(name).waysToGive())
		}
	}
}

func (f *Field) waysToGive() string {
	if f.Reference == nil {
		return "add it"
	}
	return "add it, " + f.Reference.RefField + " or " + f.Reference.SelectorField
}
