package mapping

import (
	"encoding/json"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/schemas"
)

// SecretRefs returns the values that the declared fields take from Secrets.
func (m Members) SecretRefs(declared map[string]any) (refs []schemas.SecretKeyRef) {
	for i := range m {
		member := &m[i]
		written := declared[member.Declared()]
		if keyed, _ := written.(map[string]any); member.Nesting == wire.Nesting_MAP && !member.Sensitive {
			written = valuesInOrder(keyed)
		}
		for _, item := range jsonvalue.Items(written) {
			if fields, _ := item.(map[string]any); member.Sensitive {
				refs = append(refs, secretRef(fields))
			} else {
				refs = append(refs, member.Members.SecretRefs(fields)...)
			}
		}
	}
	return refs
}

func secretRef(fields map[string]any) schemas.SecretKeyRef {
	text := func(name string) string {
		value, _ := fields[name].(string)
		return value
	}
	return schemas.SecretKeyRef{Namespace: text("namespace"), Name: text("name"), Key: text("key")}
}

// revealed returns what a sensitive member's references stand for, unless a value is not to hand.
// A member that is neither a text nor a list of them is given as JSON.
func (m *Member) revealed(written any, secrets map[schemas.SecretKeyRef]string) (value any, ok bool) {
	texts := []any{}
	for _, item := range jsonvalue.Items(written) {
		fields, _ := item.(map[string]any)
		text, known := secrets[secretRef(fields)]
		if !known {
			return nil, false
		}
		texts = append(texts, text)
	}
	if m.secretList() || len(texts) != 1 {
		return texts, true
	}
	if m.Type.IsPrimitiveType() || json.Unmarshal([]byte(texts[0].(string)), &value) != nil {
		return texts[0], true
	}
	return value, true
}

// Sensitive returns a state's sensitive values by their paths, such as "user.0.password".
func (m Members) Sensitive(state cty.Value) map[string]string {
	found := map[string]string{}
	m.collectSensitive(state, "", found)
	return found
}

func (m Members) collectSensitive(object cty.Value, prefix string, found map[string]string) {
	if !present(object) {
		return
	}
	for i := range m {
		member, value := &m[i], object.GetAttr(m[i].Name)
		if member.Sensitive {
			flatten(plainOf(value), prefix+member.Name, found)
			continue
		}
		for at, item := range member.objectsIn(value) {
			member.Members.collectSensitive(item, prefix+member.Name+"."+strconv.Itoa(at)+".", found)
		}
	}
}

func flatten(value any, path string, found map[string]string) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			flatten(inner, path+"."+key, found)
		}
	case []any:
		for i, inner := range value {
			flatten(inner, path+"."+strconv.Itoa(i), found)
		}
	case string:
		if value != "" {
			found[path] = value
		}
	default:
		encoded, _ := json.Marshal(value) // it is a number or a boolean
		found[path] = string(encoded)
	}
}

// WithSecretsOf returns a state in which each sensitive member that is empty has a configuration's
// value. In a set of blocks, it goes by the order of their items.
func (m Members) WithSecretsOf(state, config cty.Value) cty.Value {
	for i := range m {
		member := &m[i]
		have, want := Attr(state, member.Name), Attr(config, member.Name)
		objects, wanted := member.objectsIn(have), member.objectsIn(want)
		switch {
		case member.Sensitive && isZero(have) && present(want):
			state = With(state, member.Name, want)
		case !member.Sensitive && len(objects) > 0 && len(objects) == len(wanted):
			for at := range objects {
				objects[at] = member.Members.WithSecretsOf(objects[at], wanted[at])
			}
			state = With(state, member.Name, member.holding(objects, member.keysIn(have)))
		}
	}
	return state
}
