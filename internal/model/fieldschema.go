package model

import (
	"slices"

	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// topLevelFields describes the kind's Fields together with its Spellings and Unsupported names.
func topLevelFields(k *schemas.Kind, version string) shape.Fields {
	fields := describeFields(WrittenFields(k), version)
	for other, usual := range k.Spellings {
		if described, known := fields[usual]; known {
			fields[other] = described
		}
	}
	for _, name := range k.Unsupported {
		if _, known := fields[name]; !known {
			fields[name] = unsupportedSchema(k, name)
		}
	}
	return fields
}

func describeFields(fields []schemas.Field, version string) shape.Fields {
	described := shape.Fields{}
	for i := range fields {
		field := &fields[i]
		described[field.Name] = fieldSchema(field, version)
		if field.Reference == nil || field.Output {
			continue
		}
		policy := shape.Object(shape.Fields{
			"resolve": shape.Enum("Always", "IfNotPresent"), "resolution": shape.Enum("Required", "Optional"),
		})
		ref := shape.Object(shape.Fields{"name": shape.Name, "namespace": shape.String, "policy": policy}, "name")
		if field.List {
			ref = shape.List(ref)
		}
		described[field.Reference.RefField] = ref
		described[field.Reference.SelectorField] = shape.Object(shape.Fields{
			"matchLabels": shape.StringMap, "matchControllerRef": shape.Boolean, "namespace": shape.String, "policy": policy,
		})
	}
	return described
}

// requiredNames leaves out the fields that a reference can supply, which a schema cannot express.
func requiredNames(fields []schemas.Field) []string {
	var names []string
	for _, field := range fields {
		if field.Required && field.Reference == nil {
			names = append(names, field.Name)
		}
	}
	return names
}

func fieldSchema(f *schemas.Field, version string) shape.Schema {
	if f.Output {
		return shape.Refused("comes from the cloud and cannot be declared; remove it, and read it from status.atProvider")
	}
	var one shape.Schema
	switch f.Type {
	case schemas.String:
		one = shape.Enum(f.Enum...)
	case schemas.StringMap:
		one = shape.StringMap
	case schemas.Any:
		one = shape.Any
	case schemas.Object:
		one = shape.Object(describeFields(f.Fields, version), requiredNames(f.Fields)...)
	case schemas.SecretKey:
		one = shape.Object(shape.Fields{"name": shape.Name, "namespace": shape.String, "key": shape.Name}, "name", "key")
	default:
		one = shape.Schema{Type: string(f.Type)}
	}
	if f.Quotable {
		one = shape.Only(true, "must be true or false")
		one.Enum = append(one.Enum, false, "true", "false")
	}
	switch {
	case f.List:
		return shape.List(one)
	case slices.Contains(f.ListIn, version):
		list := shape.List(one)
		list.MaxItems = new(int64(1))
		return list
	default:
		return one
	}
}
