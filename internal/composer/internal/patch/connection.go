package patch

import (
	"bytes"
	"cmp"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/transform"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

const (
	fromSecretKey = "FromConnectionSecretKey"
	fromFieldPath = "FromFieldPath"
	fromValue     = "FromValue"
)

type detailSpec struct {
	Name      string  `json:"name"`
	Type      string  `json:"type"`
	SecretKey *string `json:"fromConnectionSecretKey"`
	FieldPath *string `json:"fromFieldPath"`
	Value     *string `json:"value"`
}

func detailSchema(legacy bool) shape.Schema {
	schema := shape.Object(shape.Fields{
		"name": shape.Name, "type": shape.Enum(fromSecretKey, fromFieldPath, fromValue),
		"fromConnectionSecretKey": shape.Name, "fromFieldPath": shape.Name, "value": shape.String,
	})
	if !legacy {
		schema.Required = []string{"name", "type"}
	}
	return schema
}

// impliedType is the type of a legacy detail that states none.
func (s detailSpec) impliedType() string {
	switch {
	case s.Value != nil:
		return fromValue
	case s.SecretKey == nil && s.FieldPath != nil:
		return fromFieldPath
	default:
		return fromSecretKey
	}
}

// detail is one of the composite's connection details.
type detail struct {
	name string
	read func(pipeline.Observed) (value []byte, found bool)
}

func (c *compiler) details(specs []detailSpec, at fieldpath.Path) []detail {
	details := make([]detail, len(specs))
	for i, spec := range specs {
		details[i] = c.detail(spec, at.Item(i))
	}
	return details
}

func (c *compiler) detail(spec detailSpec, at fieldpath.Path) detail {
	detailType := cmp.Or(spec.Type, spec.impliedType())
	if detailType == fromSecretKey {
		key, _ := pipeline.Need(spec.SecretKey, at.Child("fromConnectionSecretKey"), detailType, c.found)
		return detail{cmp.Or(spec.Name, key), func(observed pipeline.Observed) ([]byte, bool) {
			value, found := observed.Connection[key]
			return bytes.Clone(value), found
		}}
	}
	if spec.Name == "" {
		c.found.Fail(at.Child("name"), shape.Required)
	}
	if detailType == fromValue {
		value, _ := pipeline.Need(spec.Value, at.Child("value"), detailType, c.found)
		return detail{spec.Name, func(pipeline.Observed) ([]byte, bool) { return []byte(value), true }}
	}
	path := c.neededPath(spec.FieldPath, at.Child("fromFieldPath"), detailType)
	return detail{spec.Name, func(observed pipeline.Observed) ([]byte, bool) {
		// A path that cannot be followed now may be valid later, so it is only absent.
		value, found, _ := path.Get(observed.Fields)
		data, err := transform.Bytes(value)
		return data, found && err == nil
	}}
}

func (t *template) gatherDetails(observed pipeline.Observed, into map[string][]byte) {
	for _, detail := range t.details {
		if value, found := detail.read(observed); found {
			into[detail.name] = value
		}
	}
}
