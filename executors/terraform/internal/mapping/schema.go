// Package mapping translates between a Terraform provider's schemas and values, and kedge's kinds
// and fields. All of it is pure.
package mapping

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
	"github.com/kedge/kedge/internal/upbound"
)

// Schema is that of a type of resource, or of a provider's own settings.
type Schema struct {
	Version int64
	Type    cty.Type
	Members Members
}

// Members are an object's attributes and nested blocks, in order of name.
type Members []Member

// Member is an attribute or a nested block.
type Member struct {
	// Name is Terraform's, and Field what manifests call it.
	Name, Field string
	Type        cty.Type

	Required, Optional, Computed, Sensitive bool
	// Hidden members can be neither declared nor seen.
	Hidden bool
	// Block says that it is never null, but empty, where it is a collection.
	Block bool
	// One says that a list or a set has at most one item, so that manifests give it as an object.
	One bool
	// Nesting says how it holds objects of Members. It is NONE for all else.
	Nesting wire.Nesting
	Members Members
}

// Decode reads a schema as a provider sends it.
func Decode(encoded []byte) (*Schema, error) {
	var sent wire.Schema
	if err := proto.Unmarshal(encoded, &sent); err != nil {
		return nil, err
	}
	members, err := membersOf(sent.GetBlock().GetAttributes(), sent.GetBlock().GetBlocks())
	return &Schema{Version: sent.GetVersion(), Type: members.objectType(), Members: members}, err
}

// Named returns the member that Terraform calls so, or nil.
func (m Members) Named(name string) *Member {
	if at, found := slices.BinarySearchFunc(m, name, func(member Member, name string) int { return cmp.Compare(member.Name, name) }); found {
		return &m[at]
	}
	return nil
}

func (m Members) objectType() cty.Type {
	types := make(map[string]cty.Type, len(m))
	for _, member := range m {
		types[member.Name] = member.Type
	}
	return cty.Object(types)
}

func (m *Member) declarable() bool { return (m.Required || m.Optional) && !m.Hidden }

// single reports whether manifests give it as one object.
func (m *Member) single() bool {
	return m.One || m.Nesting == wire.Nesting_SINGLE || m.Nesting == wire.Nesting_GROUP
}

func membersOf(attributes []*wire.Attribute, blocks []*wire.NestedBlock) (members Members, err error) {
	for _, attribute := range attributes {
		member, err := attributeMember(attribute)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", attribute.GetName(), err)
		}
		members = append(members, member)
	}
	for _, block := range blocks {
		member := Member{Name: block.GetName(), Block: true, Nesting: block.GetNesting(), Required: block.GetMinItems() > 0, Optional: block.GetMinItems() == 0}
		if member.Members, err = membersOf(block.GetBlock().GetAttributes(), block.GetBlock().GetBlocks()); err != nil {
			return nil, fmt.Errorf("%s.%w", member.Name, err)
		}
		member.One = block.GetMaxItems() == 1 && (member.Nesting == wire.Nesting_LIST || member.Nesting == wire.Nesting_SET)
		if member.Type = nested(member.Nesting, member.Members.objectType()); member.Type.IsCollectionType() && !member.Type.IsSetType() && member.Type.HasDynamicTypes() {
			// Its items may differ in type, so the protocol sends a tuple or an object.
			member.Type = cty.DynamicPseudoType
		}
		members = append(members, member)
	}
	slices.SortFunc(members, func(a, b Member) int { return cmp.Compare(a.Name, b.Name) })
	for i := range members {
		members[i].Field = upbound.FieldName(members[i].Name)
	}
	return members, nil
}

func attributeMember(attribute *wire.Attribute) (member Member, err error) {
	member = Member{
		Name: attribute.GetName(), Required: attribute.GetRequired(), Optional: attribute.GetOptional(),
		Computed: attribute.GetComputed(), Sensitive: attribute.GetSensitive(), Hidden: isWriteOnly(attribute),
	}
	if inner := attribute.GetNested(); inner != nil {
		member.Members, err = membersOf(inner.GetAttributes(), nil)
		member.Nesting, member.Type = inner.GetNesting(), nested(inner.GetNesting(), member.Members.objectType())
		return member, err
	}
	if member.Type, err = ctyjson.UnmarshalType(attribute.GetType()); err == nil {
		member.unfold()
	}
	return member, err
}

// isWriteOnly looks in both versions' places. Such an attribute has an ordinary twin that a plan can compare.
func isWriteOnly(attribute *wire.Attribute) bool {
	const inVersion5 = 10
	for unknown := attribute.ProtoReflect().GetUnknown(); len(unknown) > 0; {
		number, _, length := protowire.ConsumeField(unknown)
		if number == inVersion5 || length < 0 {
			return number == inVersion5
		}
		unknown = unknown[length:]
	}
	return attribute.GetWriteOnly()
}

// unfold gives members to an attribute whose plain type holds objects, so that it is spelled like a block.
func (m *Member) unfold() {
	item, nesting := m.Type, wire.Nesting_SINGLE
	switch {
	case m.Type.IsListType():
		item, nesting = m.Type.ElementType(), wire.Nesting_LIST
	case m.Type.IsSetType():
		item, nesting = m.Type.ElementType(), wire.Nesting_SET
	case m.Type.IsMapType():
		item, nesting = m.Type.ElementType(), wire.Nesting_MAP
	}
	if !item.IsObjectType() {
		return
	}
	m.Nesting = nesting
	for _, name := range slices.Sorted(maps.Keys(item.AttributeTypes())) {
		inner := Member{Name: name, Field: upbound.FieldName(name), Type: item.AttributeType(name), Optional: m.Required || m.Optional}
		inner.unfold()
		m.Members = append(m.Members, inner)
	}
}

func nested(nesting wire.Nesting, item cty.Type) cty.Type {
	switch nesting {
	case wire.Nesting_LIST:
		return cty.List(item)
	case wire.Nesting_SET:
		return cty.Set(item)
	case wire.Nesting_MAP:
		return cty.Map(item)
	default:
		return item
	}
}
