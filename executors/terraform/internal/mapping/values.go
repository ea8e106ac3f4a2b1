package mapping

import (
	"maps"
	"math/big"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
)

func present(value cty.Value) bool { return value != cty.NilVal && value.IsKnown() && !value.IsNull() }

// Attr returns an object's attribute, or cty.NilVal where there is no object or no such attribute.
func Attr(object cty.Value, name string) cty.Value {
	if !present(object) || !object.Type().IsObjectType() || !object.Type().HasAttribute(name) {
		return cty.NilVal
	}
	return object.GetAttr(name)
}

// Text returns an object's attribute if it is a text, and otherwise "".
func Text(object cty.Value, name string) string {
	if value := Attr(object, name); present(value) && value.Type() == cty.String {
		return value.AsString()
	}
	return ""
}

// With returns an object with another value for one attribute, if it has that attribute.
func With(object cty.Value, name string, value cty.Value) cty.Value {
	if Attr(object, name) == cty.NilVal {
		return object
	}
	attributes := object.AsValueMap()
	attributes[name] = value
	return cty.ObjectVal(attributes)
}

// objectsIn returns the objects that a member's value holds.
func (m *Member) objectsIn(value cty.Value) []cty.Value {
	switch {
	case m.Nesting == wire.Nesting_NONE || !present(value):
		return nil
	case m.Nesting == wire.Nesting_SINGLE || m.Nesting == wire.Nesting_GROUP:
		return []cty.Value{value}
	}
	return value.AsValueSlice()
}

// holding is the reverse of objectsIn. Keys, in order, are for a map.
func (m *Member) holding(objects []cty.Value, keys []string) cty.Value {
	byKey := map[string]cty.Value{}
	for i, key := range keys {
		byKey[key] = objects[i]
	}
	switch {
	case len(objects) == 0:
		return m.empty()
	case m.Nesting == wire.Nesting_SINGLE || m.Nesting == wire.Nesting_GROUP:
		return objects[0]
	case m.Nesting == wire.Nesting_MAP && cty.CanMapVal(byKey) && m.Type.IsMapType():
		return cty.MapVal(byKey)
	case m.Nesting == wire.Nesting_MAP:
		return cty.ObjectVal(byKey)
	case m.Type.IsSetType() && cty.CanSetVal(objects):
		return cty.SetVal(objects)
	case m.Type.IsListType() && cty.CanListVal(objects):
		return cty.ListVal(objects)
	}
	return cty.TupleVal(objects)
}

func (m *Member) keysIn(value cty.Value) []string {
	if m.Nesting != wire.Nesting_MAP || !present(value) {
		return nil
	}
	return slices.Sorted(maps.Keys(value.AsValueMap()))
}

func (m *Member) empty() cty.Value {
	switch {
	case m.Type.IsListType():
		return cty.ListValEmpty(m.Type.ElementType())
	case m.Type.IsSetType():
		return cty.SetValEmpty(m.Type.ElementType())
	case m.Type.IsMapType():
		return cty.MapValEmpty(m.Type.ElementType())
	case m.Nesting == wire.Nesting_LIST:
		return cty.EmptyTupleVal
	case m.Nesting == wire.Nesting_MAP:
		return cty.EmptyObjectVal
	case m.Nesting == wire.Nesting_GROUP:
		attributes := map[string]cty.Value{}
		for i := range m.Members {
			attributes[m.Members[i].Name] = m.Members[i].absent()
		}
		return cty.ObjectVal(attributes)
	}
	return cty.NullVal(m.Type)
}

// absent is the value of a member that a configuration does not mention.
func (m *Member) absent() cty.Value {
	if m.Block {
		return m.empty()
	}
	return cty.NullVal(m.Type)
}

// plainOf returns a value in its JSON form, where null and unknown are nil.
func plainOf(value cty.Value) any {
	if !present(value) {
		return nil
	}
	switch of := value.Type(); {
	case of == cty.String:
		return value.AsString()
	case of == cty.Bool:
		return value.True()
	case of == cty.Number:
		if whole, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact {
			return whole
		}
		fraction, _ := value.AsBigFloat().Float64()
		return fraction
	case of.IsMapType() || of.IsObjectType():
		members := map[string]any{}
		for key, inner := range value.AsValueMap() {
			members[key] = plainOf(inner)
		}
		return members
	}
	items := []any{}
	for _, item := range value.AsValueSlice() {
		items = append(items, plainOf(item))
	}
	return items
}

func valuesInOrder(members map[string]any) (values []any) {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		values = append(values, members[key])
	}
	return values
}
