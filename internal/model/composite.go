package model

import (
	"errors"
	"maps"

	"github.com/kedge/kedge/internal/shape"
	"github.com/kedge/kedge/schemas"
)

// definedSchema describes a claim or composite: its XRD's spec, with Crossplane's own fields added.
func definedSchema(k *schemas.Kind, version string) (shape.Schema, error) {
	if k.Definition == nil {
		return shape.Schema{}, errors.New("it has no schema")
	}
	declared, _, err := readSchema(k.Definition.Schemas[version])
	if err != nil {
		return shape.Schema{}, err
	}
	spec := declared.Properties["spec"]
	maps.Copy(spec.Properties, machinery(k))
	root := withSpec(spec)
	root.Description, root.XValidations = declared.Description, declared.XValidations
	if name, limited := declared.Properties["metadata"].Properties["name"]; limited {
		root.Properties["metadata"].Properties["name"] = name
	}
	return root, nil
}

// machinery returns the fields of spec that steer composition rather than describe the thing.
func machinery(k *schemas.Kind) shape.Fields {
	fields := shape.Fields{
		"compositionRef":              byName(),
		"compositionSelector":         byLabels(),
		"compositionUpdatePolicy":     updatePolicy(),
		"compositionRevisionRef":      byName(),
		"compositionRevisionSelector": byLabels(),
	}
	anywhere := shape.Object(shape.Fields{
		"apiVersion": shape.String, "kind": shape.String, "name": shape.String, "namespace": shape.String,
	}, "apiVersion", "kind")
	switch {
	case k.Class == schemas.Claim:
		fields["compositeDeletePolicy"] = shape.Enum("Background", "Foreground")
		fields["resourceRef"] = shape.Object(shape.Fields{
			"apiVersion": shape.String, "kind": shape.String, "name": shape.Name,
		}, "apiVersion", "kind", "name")
	case k.Definition.Legacy:
		fields["claimRef"], fields["resourceRefs"] = anywhere, shape.List(anywhere)
	default:
		fields["resourceRefs"] = shape.List(anywhere)
		return shape.Fields{"crossplane": shape.Object(fields)}
	}
	fields["writeConnectionSecretToRef"], fields["publishConnectionDetailsTo"] = secretTarget(), publishConnectionDetailsTo()
	return fields
}

func updatePolicy() shape.Schema { return shape.Enum("Automatic", "Manual") }

func byLabels() shape.Schema {
	return shape.Object(shape.Fields{"matchLabels": shape.StringMap}, "matchLabels")
}

// MachineryPath returns the path of one of the fields that steer a composite's composition.
func MachineryPath(k *schemas.Kind, path ...string) []string {
	if k.Definition.Legacy {
		return append([]string{"spec"}, path...)
	}
	return append([]string{"spec", "crossplane"}, path...)
}
