package mapping

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
)

// Observe returns a state as manifests spell it, without what is sensitive or empty.
func (m Members) Observe(state cty.Value) map[string]any {
	observed := map[string]any{}
	for i := range m {
		member := &m[i]
		if member.Sensitive || member.Hidden {
			continue
		}
		if value := member.observe(Attr(state, member.Name)); value != nil {
			observed[member.Field] = value
		}
	}
	return observed
}

func (m *Member) observe(value cty.Value) any {
	if m.Nesting == wire.Nesting_NONE {
		// Older providers give null at one time and an empty value at another.
		if present(value) && (value.RawEquals(cty.StringVal("")) || value.CanIterateElements() && value.LengthInt() == 0) {
			return nil
		}
		return plainOf(value)
	}
	var items []any
	for _, object := range m.objectsIn(value) {
		items = append(items, m.Members.Observe(object))
	}
	switch {
	case len(items) == 0:
		return nil
	case m.single():
		return items[0]
	case m.Nesting != wire.Nesting_MAP:
		return items
	}
	byKey := map[string]any{}
	for i, key := range m.keysIn(value) {
		byKey[key] = items[i]
	}
	return byKey
}
