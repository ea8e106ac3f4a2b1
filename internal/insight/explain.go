package insight

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

// noValue is the one choice of a field that kedge refuses, whose description says why.
const noValue = `"\u0000\u0000"`

// Field describes a kind, or one of its fields.
type Field struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	// Notes are its rules, such as "required" and "default 20".
	Notes  []string `json:"notes,omitempty"`
	Fields []Field  `json:"fields,omitempty"`
}

// Explain describes one version of a kind.
func Explain(catalog *model.Catalog, kind *schemas.Kind, version string) (Field, error) {
	apiVersion := kind.GroupKind().WithVersion(version).GroupVersion().String()
	if _, err := catalog.Find(apiVersion, kind.Kind); err != nil {
		return Field{}, err
	}
	var schema apiextensionsv1.JSONSchemaProps
	encoded, err := json.Marshal(catalog.OpenAPI(apiVersion, kind.Kind))
	if err == nil {
		err = json.Unmarshal(encoded, &schema)
	}
	root := describe(kind.Kind, schema)
	root.Type = apiVersion
	root.Fields = slices.DeleteFunc(root.Fields, func(f Field) bool { return slices.Contains([]string{"apiVersion", "kind", "metadata"}, f.Name) })
	if parameters := root.Find("spec.forProvider"); parameters != nil && kind.Class == schemas.Managed {
		parameters.addTraits(model.WrittenFields(kind))
	}
	return root, err
}

func describe(name string, schema apiextensionsv1.JSONSchemaProps) Field {
	if schema.Type == "array" && schema.Items != nil && schema.Items.Schema != nil {
		list := describe(name, *schema.Items.Schema)
		list.Type, list.Description, list.Notes = "[]"+list.Type, cmp.Or(schema.Description, list.Description), append(notesOf(schema), list.Notes...)
		return list
	}
	field := Field{Name: name, Type: cmp.Or(schema.Type, "any"), Description: schema.Description, Notes: notesOf(schema)}
	if more := schema.AdditionalProperties; more != nil && more.Schema != nil {
		value := describe(name, *more.Schema)
		field.Type, field.Fields = "map[string]"+value.Type, value.Fields
	}
	for _, member := range slices.Sorted(maps.Keys(schema.Properties)) {
		inner := describe(member, schema.Properties[member])
		if slices.Contains(schema.Required, member) {
			inner.Notes = slices.Insert(inner.Notes, 0, "required")
		}
		field.Fields = append(field.Fields, inner)
	}
	return field
}

func notesOf(schema apiextensionsv1.JSONSchemaProps) (notes []string) {
	if schema.Default != nil {
		notes = append(notes, "default "+string(schema.Default.Raw))
	}
	var choices []string
	for _, choice := range schema.Enum {
		if string(choice.Raw) != noValue {
			choices = append(choices, string(choice.Raw))
		}
	}
	if len(choices) > 0 {
		notes = append(notes, "one of "+strings.Join(choices, " "))
	}
	if schema.Minimum != nil {
		notes = append(notes, fmt.Sprint("at least ", *schema.Minimum))
	}
	if schema.Maximum != nil {
		notes = append(notes, fmt.Sprint("at most ", *schema.Maximum))
	}
	if schema.Pattern != "" {
		notes = append(notes, "matches "+schema.Pattern)
	}
	for _, rule := range schema.XValidations {
		notes = append(notes, "rule: "+cmp.Or(rule.Message, rule.Rule))
	}
	return notes
}

// addTraits says how kedge treats each field of a managed kind.
func (f *Field) addTraits(fields []schemas.Field) {
	for _, field := range fields {
		described := f.Find(field.Name)
		if described == nil {
			continue
		}
		for _, trait := range []struct {
			has  bool
			note string
		}{
			{field.Required && !slices.Contains(described.Notes, "required"), "needed to create"},
			{field.Immutable, "fixed at creation"},
			{field.Option, "never read back"},
			{field.Attached, "emptied when taken out"},
			{field.GuardsDeletion, "guards against deletion"},
		} {
			if trait.has {
				described.Notes = append(described.Notes, trait.note)
			}
		}
		if to := field.Reference; to != nil {
			described.Notes = append(described.Notes, fmt.Sprintf("or from a %s, by %s or %s", to.Target, to.RefField, to.SelectorField))
		}
		described.addTraits(field.Fields)
	}
}

// Find returns the field at a dotted path, or nil.
func (f *Field) Find(path string) *Field {
	if path == "" {
		return f
	}
	name, rest, _ := strings.Cut(path, ".")
	at := slices.IndexFunc(f.Fields, func(member Field) bool { return member.Name == name })
	if at < 0 {
		return nil
	}
	return f.Fields[at].Find(rest)
}
