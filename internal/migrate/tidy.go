package migrate

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

const secretSuffix = "SecretRef"

// tidier turns one resource's values into spec.forProvider.
type tidier struct {
	kind *schemas.Kind
	// spell returns the field that a key of the source stands for.
	spell    func(key string) string
	detector detector
	// vault is nil for a source that has no secrets among its values.
	vault *vault
	omit  func(field, reason string)
}

// place is where in a resource an object is.
type place struct {
	// path is its dotted field, with a final dot, and key the same in the source's spelling, with indexes.
	path, key string
	// inList says that it is part of a list, which is declared whole: what is left out is not left alone.
	inList bool
}

func asIs(key string) string { return key }

// forProvider takes the values as the kind's manifests have them.
func (t *tidier) forProvider(values map[string]any) map[string]any {
	fields := t.object(model.WrittenFields(t.kind), values, place{})
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		// A part of a field would be taken for the whole, bar tags, which count one by one.
		holder, names := fields, []string{name}
		if tags, isMap := fields[name].(map[string]any); isMap && (name == "tags" || name == t.kind.TagsAt) {
			holder, names = tags, slices.Sorted(maps.Keys(tags))
		}
		for _, inner := range names {
			if t.detector.find(inner, holder[inner]) != "" {
				delete(holder, inner)
				t.omit(strings.Join(slices.Compact([]string{name, inner}), "."), looksSecret)
			}
		}
	}
	dropOverlaps(t.kind, fields)
	return plain(fields).(map[string]any)
}

func (t *tidier) object(fields []schemas.Field, values map[string]any, at place) map[string]any {
	tidy := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		name, value := t.spell(key), values[key]
		field, rule := fieldNamed(fields, name), ruleFor(t.kind, at.path+name)
		switch secret := fieldNamed(fields, name+secretSuffix); {
		case value == nil, rule.never && (field == nil || !field.Required), !at.inList && rule.isDefault(value):
		case secret != nil && t.vault != nil:
			if !isEmpty(value) {
				tidy[secret.Name] = t.secretRef(secret, value, at.key+key)
			}
		case field == nil && isReference(fields, name):
			if !isResolved(fields, name, values) {
				tidy[name] = value
			}
		case field == nil, rule.argument && field.Output && t.vault != nil:
			t.leaveOut(at.path+name, at.key+key, value)
		case field.Output:
		default:
			inner := place{at.path + name + ".", at.key + key + ".", at.inList || field.List}
			if converted := t.value(field, value, inner); converted != nil && (!isEmpty(converted) || t.keepsEmpty(field, rule, converted, at)) {
				tidy[name] = converted
			}
		}
	}
	return tidy
}

// keepsEmpty reports whether false, 0 or an object with nothing else says something.
func (t *tidier) keepsEmpty(field *schemas.Field, rule rule, value any, at place) bool {
	switch value := value.(type) {
	case bool:
		// A provider fills what an item leaves out with defaults that its schema does not tell.
		return field.Required || rule.hasDefault || t.kind.Bridged && at.inList
	case int64, float64:
		return field.Required || rule.hasDefault
	case string:
		return field.Required && at.path != ""
	case map[string]any:
		if field.Type != schemas.Object {
			return len(value) > 0
		}
		return field.Required || rule.hasDefault || t.kind.Bridged && at.path != "" ||
			slices.ContainsFunc(slices.Collect(maps.Keys(value)), func(name string) bool { return hasRuleWithin(t.kind, at.path+field.Name+"."+name) })
	}
	return t.kind.Bridged && field.Type == schemas.Object && len(jsonvalue.Items(value)) > 0
}

func (t *tidier) value(field *schemas.Field, value any, at place) any {
	if field.Type == schemas.Any || field.Type == schemas.SecretKey {
		return value
	}
	if !field.List {
		// Terraform spells a single block as a list of one.
		if list, isList := value.([]any); isList && len(list) <= 1 {
			if value = nil; len(list) == 1 {
				value = orEmptyBlock(field, list[0])
			}
		}
		return t.item(field, value, at)
	}
	var list []any
	for i, item := range jsonvalue.Items(value) {
		if converted := t.item(field, orEmptyBlock(field, item), place{at.path, at.key + strconv.Itoa(i) + ".", true}); converted != nil {
			list = append(list, converted)
		}
	}
	return list
}

// orEmptyBlock is for an item of a list, where older providers write a block with nothing in it as null.
func orEmptyBlock(field *schemas.Field, item any) any {
	if item == nil && field.Type == schemas.Object {
		return map[string]any{}
	}
	return item
}

func (t *tidier) item(field *schemas.Field, value any, at place) any {
	switch value := value.(type) {
	case map[string]any:
		if field.Type == schemas.Object {
			return t.object(field.Fields, value, at)
		}
		entries := maps.Clone(value)
		isTags := at.path == "tags." || at.path == t.kind.TagsAt+"."
		maps.DeleteFunc(entries, func(key string, entry any) bool { return entry == nil || isTags && isMachineTag(key) })
		return entries
	case string:
		// Terraform keeps a number or a flag as text where it must tell none from zero.
		if field.Type == schemas.Boolean || field.Type == schemas.Integer || field.Type == schemas.Number {
			return fromText(value)
		}
	case bool, int64, float64:
		if field.Type == schemas.String {
			return fmt.Sprint(value)
		}
	}
	return value
}

func fromText(text string) any {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole
	}
	if flag, err := strconv.ParseBool(text); err == nil {
		return flag
	}
	if text == "" {
		return nil
	}
	return text
}

// isMachineTag is true of the tags that a cloud or a control plane keeps for itself.
func isMachineTag(key string) bool {
	return slices.Contains([]string{"crossplane-kind", "crossplane-name", "crossplane-providerconfig", "crossplane-namespace"}, key) ||
		slices.ContainsFunc([]string{"aws:", "goog-", "kedge.io/", "kedge.io_"}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

// secretRef stores a sensitive argument, and returns what its …SecretRef field is to hold.
func (t *tidier) secretRef(field *schemas.Field, value any, key string) any {
	text := func(value any) string {
		if text, isText := value.(string); isText {
			return text
		}
		encoded, _ := json.Marshal(value) // it came from JSON
		return string(encoded)
	}
	switch value = plain(value); {
	case field.Type == schemas.Object:
		entries, _ := value.(map[string]any)
		return t.vault.putWhole(key, entries)
	case field.List:
		var refs []any
		for i, item := range jsonvalue.Items(value) {
			refs = append(refs, t.vault.put(key+"."+strconv.Itoa(i), text(item)))
		}
		return refs
	}
	return t.vault.put(key, text(value))
}

// leaveOut accounts for a value that has no field.
func (t *tidier) leaveOut(path, key string, value any) {
	text, isSecret := value.(sensitive)
	switch {
	case isEmpty(value):
	case isSecret && t.vault != nil:
		// It is an output, such as a key that the cloud shows only once.
		t.vault.put("attribute."+key, string(text))
	default:
		t.omit(path, "the kind has no such field, so it is left as it is in the cloud")
	}
}

func referredBy(fields []schemas.Field, name string) int {
	return slices.IndexFunc(fields, func(field schemas.Field) bool {
		return field.Reference != nil && (field.Reference.RefField == name || field.Reference.SelectorField == name)
	})
}

func isReference(fields []schemas.Field, name string) bool { return referredBy(fields, name) >= 0 }

// isResolved reports whether the value that a …Ref or …Selector came to is beside it.
func isResolved(fields []schemas.Field, name string, values map[string]any) bool {
	return !isEmpty(values[fields[referredBy(fields, name)].Name])
}

// isEmpty is true of a zero value, and of an object or a list of objects that holds only such.
func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return !slices.ContainsFunc(value, func(item any) bool {
			_, isObject := item.(map[string]any)
			return item != nil && (!isObject || !isEmpty(item))
		})
	case map[string]any:
		return !slices.ContainsFunc(slices.Collect(maps.Values(value)), func(member any) bool { return !isEmpty(member) })
	}
	return value == nil || value == "" || value == false || value == int64(0) || value == 0.0
}
