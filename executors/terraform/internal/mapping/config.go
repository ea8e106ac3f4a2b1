package mapping

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/schemas"
)

// Spec is what a configuration is made from.
type Spec struct {
	Fields  map[string]any
	Secrets map[schemas.SecretKeyRef]string
	// Prior is the resource's state, if it has one. Terraform would reset whatever a configuration
	// leaves out, so what is not declared is given its value from here.
	Prior cty.Value
	// OnlyRequired takes no more from Prior than a valid configuration needs.
	OnlyRequired bool
}

// Config returns the provider's configuration for a spec. Its error names the field.
func (m Members) Config(spec Spec) (cty.Value, error) {
	return spec.object(m, spec.Fields, spec.Prior, "")
}

func (s Spec) object(members Members, declared map[string]any, prior cty.Value, at string) (cty.Value, error) {
	attributes, unknown := map[string]cty.Value{}, maps.Clone(declared)
	for i := range members {
		member := &members[i]
		var written any
		if member.declarable() {
			written = declared[member.Declared()]
			delete(unknown, member.Declared())
		}
		value, err := s.member(member, written, Attr(prior, member.Name), at)
		if err != nil {
			return cty.NilVal, err
		}
		attributes[member.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(unknown)) {
		if unknown[name] != nil {
			return cty.NilVal, fmt.Errorf("%s%.80s: the Terraform provider takes no such field; remove it", at, name)
		}
	}
	return cty.ObjectVal(attributes), nil
}

func (s Spec) member(m *Member, written any, prior cty.Value, at string) (cty.Value, error) {
	path, top := at+m.Declared(), at == ""
	if m.Sensitive && written != nil {
		revealed, ok := m.revealed(written, s.Secrets)
		if !ok {
			return m.asConfig(prior), nil
		}
		value, err := typed(revealed, m.Type)
		if err != nil {
			return value, fmt.Errorf("%s: the Secret's value must be a %s", path, m.Type.FriendlyName())
		}
		return value, nil
	}
	fields, isObject := written.(map[string]any)
	switch {
	// Inside a declared block, the blocks and lists that it leaves out are meant to go.
	case written == nil && (m.Required || !s.OnlyRequired && !m.Computed && (top || m.Type.IsPrimitiveType())):
		return m.asConfig(prior), nil
	case written == nil, top && m.single() && isObject && len(fields) == 0 && len(m.Members) > 0:
		return m.absent(), nil
	case top && written == "" && !m.Computed && !m.Required:
		// An attached setting that has left the spec comes as "", which few providers take for a value.
		return m.absent(), nil
	case m.Nesting != wire.Nesting_NONE:
		return s.nested(m, written, prior, path)
	}
	value, err := typed(written, m.Type)
	if err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

func (s Spec) nested(m *Member, written any, prior cty.Value, path string) (cty.Value, error) {
	items, keys := jsonvalue.Items(written), []string(nil)
	if keyed, isObject := written.(map[string]any); isObject && m.Nesting == wire.Nesting_MAP {
		items, keys = valuesInOrder(keyed), slices.Sorted(maps.Keys(keyed))
	} else if m.Nesting == wire.Nesting_MAP {
		return cty.NilVal, fmt.Errorf("%s: must be a map", path)
	}
	if m.single() && len(items) > 1 {
		return cty.NilVal, fmt.Errorf("%s: takes one item, and has %d", path, len(items))
	}
	// A declared list is the whole list, so only a single block keeps what it does not declare.
	var before cty.Value
	if priors := m.objectsIn(prior); len(priors) == 1 && m.single() {
		before = priors[0]
	}
	objects := make([]cty.Value, len(items))
	for i, item := range items {
		fields, isObject := item.(map[string]any)
		if !isObject {
			return cty.NilVal, fmt.Errorf("%s: must be an object, or a list of them", path)
		}
		var err error
		if objects[i], err = s.object(m.Members, fields, before, path+"."); err != nil {
			return cty.NilVal, err
		}
	}
	return m.holding(objects, keys), nil
}

// asConfig returns a member's value in a state, less what only the provider may set.
func (m *Member) asConfig(value cty.Value) cty.Value {
	if !present(value) || !m.Required && !m.Optional {
		return m.absent()
	}
	if m.Nesting == wire.Nesting_NONE {
		return value
	}
	objects := m.objectsIn(value)
	for i, object := range objects {
		attributes := map[string]cty.Value{}
		for j := range m.Members {
			attributes[m.Members[j].Name] = m.Members[j].asConfig(Attr(object, m.Members[j].Name))
		}
		objects[i] = cty.ObjectVal(attributes)
	}
	return m.holding(objects, m.keysIn(value))
}

// Keeping returns a configuration in which a member has the value that the state gives it.
func (m *Member) Keeping(config, prior cty.Value) cty.Value {
	return With(config, m.Name, m.asConfig(Attr(prior, m.Name)))
}

func typed(plain any, of cty.Type) (cty.Value, error) {
	encoded, err := json.Marshal(plain)
	if err != nil {
		return cty.NilVal, err
	}
	var loose ctyjson.SimpleJSONValue
	if err := loose.UnmarshalJSON(encoded); err != nil {
		return cty.NilVal, err
	}
	return convert.Convert(loose.Value, of)
}
