package model

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// Convert rewrites an object, in place, as a served version spells it. A field with ListIn may
// come in either spelling, whatever the object's version. A Secret's stringData is folded into data.
func Convert(k *schemas.Kind, o *unstructured.Unstructured, version string) {
	switch k.GroupKind() {
	case object.SecretKind:
		foldStringData(o)
	case xrdKind:
		// The default differs by version, so it must be written down before the version is lost.
		if spec := object.Map(o, "spec"); spec != nil && spec["scope"] == nil {
			spec["scope"] = defaultScope(o.GroupVersionKind().Version)
		}
	}
	respell(k, o, version)
	o.SetAPIVersion(k.GroupKind().WithVersion(version).GroupVersion().String())
}

func respell(k *schemas.Kind, o *object.Object, version string) {
	sections := [][]string{{"spec", "forProvider"}, {"spec", "initProvider"}, {"status", "atProvider"}}
	if k.Class == schemas.ProviderConfig {
		sections = [][]string{{"spec"}}
	}
	fields := spelledFields(k)
	for _, section := range sections {
		respellLists(fields, object.Map(o, section...), version)
	}
}

// spelledFields returns the top-level fields, and each again under its other spellings.
func spelledFields(k *schemas.Kind) []schemas.Field {
	fields := slices.Clip(k.Fields)
	for other, usual := range k.Spellings {
		if field := k.Field(usual); field != nil {
			twin := *field
			twin.Name, twin.Reference = other, nil
			fields = append(fields, twin)
		}
	}
	return fields
}

func respellLists(fields []schemas.Field, values map[string]any, version string) {
	for i := range fields {
		field := &fields[i]
		if field.Type != schemas.Object {
			continue
		}
		value := values[field.Name]
		for _, inner := range objectsIn(nil, value) {
			respellLists(field.Fields, inner, version)
		}
		items, isList := value.([]any)
		_, isObject := value.(map[string]any)
		if field.Lone && isObject {
			values[field.Name] = []any{value}
		}
		if field.List || len(field.ListIn) == 0 {
			continue
		}
		switch wantList := slices.Contains(field.ListIn, version); {
		case wantList && isObject:
			values[field.Name] = []any{value}
		case !wantList && isList && len(items) == 1:
			values[field.Name] = items[0]
		case !wantList && isList && len(items) == 0:
			delete(values, field.Name)
		}
	}
}

// Parameters returns a deep copy of spec.forProvider as Fields describes it: under the usual
// names, and with no object spelled as a list of one. It is never nil.
func Parameters(k *schemas.Kind, o *unstructured.Unstructured) map[string]any {
	parameters := parametersIn(k, o, "forProvider")
	liftBeside(k, o, parameters)
	return parameters
}

func parametersIn(k *schemas.Kind, o *object.Object, section string) map[string]any {
	parameters := map[string]any{}
	for name, value := range object.Map(o, "spec", section) {
		if usual, isOther := k.Spellings[name]; isOther {
			if object.Value(o, "spec", section, usual) != nil {
				continue
			}
			name = usual
		}
		parameters[name] = runtime.DeepCopyJSONValue(value)
	}
	respellLists(k.Fields, parameters, "")
	liftTags(k, parameters)
	return parameters
}

// MissingFields returns the Required top-level fields that have neither a value nor a reference or
// selector among the parameters.
func MissingFields(k *schemas.Kind, parameters map[string]any) []string {
	var missing []string
	for i := range k.Fields {
		if isMissing(&k.Fields[i], parameters) {
			missing = append(missing, k.Fields[i].Name)
		}
	}
	return missing
}

func isMissing(f *schemas.Field, values map[string]any) bool {
	if !f.Required || values[f.Name] != nil {
		return false
	}
	return f.Reference == nil || isEmpty(values[f.Reference.RefField]) && values[f.Reference.SelectorField] == nil
}
