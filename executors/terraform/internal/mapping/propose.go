package mapping

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
)

// Propose returns the state that a plan starts from: the configuration, with the prior value of
// each computed member that it leaves out.
func (m Members) Propose(prior, config cty.Value) cty.Value {
	if !present(prior) || !present(config) {
		return config
	}
	attributes := map[string]cty.Value{}
	for i := range m {
		attributes[m[i].Name] = m[i].propose(prior.GetAttr(m[i].Name), config.GetAttr(m[i].Name))
	}
	return cty.ObjectVal(attributes)
}

func (m *Member) propose(prior, config cty.Value) cty.Value {
	if m.Computed && config.IsNull() {
		return prior
	}
	objects, priors := m.objectsIn(config), m.objectsIn(prior)
	if len(objects) == 0 {
		return config
	}
	keys, priorKeys := m.keysIn(config), m.keysIn(prior)
	for i, object := range objects {
		at := i
		switch m.Nesting {
		case wire.Nesting_MAP:
			at = slices.Index(priorKeys, keys[i])
		case wire.Nesting_SET:
			// A set's items have no names, so an item is an old one only if nothing declared has changed.
			at = slices.IndexFunc(priors, func(old cty.Value) bool { return m.Members.Propose(old, object).RawEquals(old) })
		default:
		}
		if at >= 0 && at < len(priors) {
			objects[i] = m.Members.Propose(priors[at], object)
		}
	}
	return m.holding(objects, keys)
}
