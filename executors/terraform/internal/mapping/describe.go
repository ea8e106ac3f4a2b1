package mapping

import (
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
	"github.com/kedge/kedge/schemas"
)

const (
	secretSuffix = "SecretRef"
	// maxFields bounds a description. A few schemas unroll a recursion into hundreds of thousands of
	// fields; their deepest blocks are left for the provider to check.
	maxFields = 3000
)

// Style is what a description takes from outside the schema.
type Style struct {
	// ListIn are the versions that spell a single block as a list of one.
	ListIn []string
	// Reference, if set, returns how the field at a dotted path can name another object, or nil.
	Reference func(path string, list bool) *schemas.Reference
}

// Describe returns the fields that manifests have for the members.
func (m Members) Describe(style Style) []schemas.Field {
	depth := 1
	for m.count(depth) < m.count(depth+1) && m.count(depth+1) <= maxFields {
		depth++
	}
	return m.describe(style, "", depth)
}

func (m Members) count(depth int) (fields int) {
	for _, member := range m {
		if fields++; depth > 1 {
			fields += member.Members.count(depth - 1)
		}
	}
	return fields
}

func (m Members) describe(style Style, prefix string, depth int) (fields []schemas.Field) {
	taken := map[string]bool{}
	for _, member := range m {
		taken[member.Field] = true
	}
	for i := range m {
		member := &m[i]
		if member.Hidden || member.Sensitive && !member.declarable() {
			continue
		}
		field := member.describe(style, prefix, depth)
		if style.Reference != nil && field.Type == schemas.String && !field.Output {
			if reference := style.Reference(prefix+field.Name, field.List); reference != nil && !taken[reference.RefField] && !taken[reference.SelectorField] {
				field.Reference, taken[reference.RefField], taken[reference.SelectorField] = reference, true, true
			}
		}
		fields = append(fields, field)
	}
	return fields
}

func (m *Member) describe(style Style, prefix string, depth int) schemas.Field {
	field := schemas.Field{Name: m.Field, Required: m.Required, Output: !m.declarable()}
	item := m.Type
	if !m.One && (item.IsListType() || item.IsSetType() || m.Nesting == wire.Nesting_LIST) {
		field.List, field.Ordered = true, !item.IsSetType()
		if item.IsCollectionType() {
			item = item.ElementType()
		}
	}
	switch {
	case m.Sensitive:
		return m.describeSecret(field)
	case m.Type == cty.String && (strings.HasSuffix(m.Name, "_enabled") || m.Name == "auto_minor_version_upgrade"):
		// Providers turn a boolean into a text to tell false from unset, and manifests give either.
		field.Type = schemas.Any
	case m.Nesting == wire.Nesting_NONE:
		field.Type = plainType(item)
	case m.Nesting == wire.Nesting_MAP || depth == 1 || len(m.Members) == 0:
		field.Type, field.List = schemas.Any, false
	default:
		field.Type, field.Fields = schemas.Object, m.Members.describe(style, prefix+m.Field+".", depth-1)
		// Newer providers do not say that a block is single, so a list of blocks may be written as one.
		if field.Lone = field.List; !field.List {
			field.ListIn = style.ListIn
		}
	}
	return field
}

func (m *Member) describeSecret(field schemas.Field) schemas.Field {
	field.Name, field.Type, field.List = m.Field+secretSuffix, schemas.SecretKey, m.secretList()
	if m.Type.IsMapType() && m.Type.ElementType() == cty.String {
		// It names a whole Secret, whose keys are the map's.
		field.Type, field.Option = schemas.Object, true
		field.Fields = []schemas.Field{{Name: "name", Type: schemas.String, Required: true}, {Name: "namespace", Type: schemas.String}}
	}
	return field
}

// secretList reports whether a sensitive member takes a reference for each of its items.
func (m *Member) secretList() bool {
	return (m.Type.IsListType() || m.Type.IsSetType()) && m.Type.ElementType() == cty.String
}

// Declared is the name that a spec gives it by.
func (m *Member) Declared() string {
	if m.Sensitive {
		return m.Field + secretSuffix
	}
	return m.Field
}

func plainType(of cty.Type) schemas.Type {
	switch {
	case of == cty.String:
		return schemas.String
	case of == cty.Number:
		return schemas.Number
	case of == cty.Bool:
		return schemas.Boolean
	case of.IsMapType() && of.ElementType() == cty.String:
		return schemas.StringMap
	}
	return schemas.Any
}
