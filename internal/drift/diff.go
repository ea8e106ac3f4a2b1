// Package drift decides how a cloud resource differs from its declaration, when to look, and how
// often a cloud may be called. All of it is pure.
package drift

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/schemas"
)

// Change is one field that is not as it should be, or not as it was.
type Change struct {
	// Field is a path under forProvider, such as "instanceClass", "alias.name" or "tags.team".
	Field string `json:"field"`
	// Declared is the value in the spec. For an Undeclared field it is the previous value.
	Declared any `json:"declared"`
	Actual   any `json:"actual"`
	// Undeclared changes are recorded and left alone.
	Undeclared bool `json:"undeclared,omitempty"`
	Immutable  bool `json:"immutable,omitempty"`
}

// TopField returns the top-level field that the change is in.
func (c Change) TopField() string {
	top, _, _ := strings.Cut(c.Field, ".")
	return top
}

// Items returns what a changed list has gained and lost. Both are empty for other changes.
func (c Change) Items() (added, removed []any) {
	declared, _ := c.Declared.([]any)
	actual, _ := c.Actual.([]any)
	return missingFrom(declared, actual), missingFrom(actual, declared)
}

func missingFrom(list, items []any) []any {
	present := map[string]bool{}
	for _, item := range list {
		present[encode(item)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item any) bool { return present[encode(item)] })
}

// Diff returns the declared fields that the cloud has another value for, in the order of fields.
// Lists are sets unless described as ordered, and a value that the cloud leaves out equals an
// empty one. Of tags, only those declared are compared.
func Diff(fields []schemas.Field, declared, actual map[string]any) []Change {
	return diffMembers(fields, declared, actual, true)
}

// diffMembers takes only a top-level field for the resource's tags.
func diffMembers(fields []schemas.Field, declared, actual map[string]any, top bool) []Change {
	var changes []Change
	for _, field := range fields {
		want, isDeclared := declared[field.Name]
		if !isDeclared || !reported(field) {
			continue
		}
		if top && field.Name == TagsField {
			changes = append(changes, diffTags(tagsIn(want), tagsIn(actual[field.Name]))...)
			continue
		}
		for _, change := range diffField(field, want, actual[field.Name]) {
			change.Immutable = change.Immutable || field.Immutable
			changes = append(changes, change)
		}
	}
	return changes
}

// reported fields can be both declared and read back.
func reported(field schemas.Field) bool {
	return !field.Option && !field.Output && field.Type != schemas.SecretKey
}

func diffField(field schemas.Field, want, have any) []Change {
	wantMembers, _ := want.(map[string]any)
	haveMembers, _ := have.(map[string]any)
	if field.Type == schemas.Object && len(wantMembers) > 0 && haveMembers != nil {
		changes := diffMembers(field.Fields, wantMembers, haveMembers, false)
		for i := range changes {
			changes[i].Field = field.Name + "." + changes[i].Field
		}
		return changes
	}
	if same(field, want, have) {
		return nil
	}
	return []Change{{Field: field.Name, Declared: want, Actual: have}}
}

// Moved returns every declarable field and tag that differs between two observations, each
// marked Undeclared.
func Moved(fields []schemas.Field, before, after map[string]any) []Change {
	var changes []Change
	for _, field := range fields {
		was, is := before[field.Name], after[field.Name]
		switch {
		case !reported(field):
		case field.Name == TagsField:
			changes = append(changes, movedTags(tagsIn(was), tagsIn(is))...)
		case !same(field, was, is):
			changes = append(changes, Change{Field: field.Name, Declared: was, Actual: is, Undeclared: true})
		}
	}
	return changes
}

func same(field schemas.Field, a, b any) bool { return canonical(field, a) == canonical(field, b) }

// canonical spells a value so that equal meanings are equal text. Every empty value is "".
func canonical(field schemas.Field, value any) string {
	if field.Type == schemas.Any && !field.List {
		field.Ordered = true
	}
	switch typed := value.(type) {
	case []any:
		return canonicalList(field, typed)
	case map[string]any:
		return canonicalMembers(field, typed)
	case string:
		if field.FoldCase {
			value = strings.ToLower(typed)
		}
	}
	switch text := encode(value); text {
	case "null", "false", "0", `""`:
		return ""
	default:
		return text
	}
}

func canonicalList(field schemas.Field, list []any) string {
	if len(list) == 0 {
		return ""
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = canonical(field, item)
	}
	if !field.Ordered {
		slices.Sort(items)
		items = slices.Compact(items)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func canonicalMembers(field schemas.Field, members map[string]any) string {
	var parts []string
	if field.Type == schemas.StringMap || field.Type == schemas.Any {
		for _, key := range slices.Sorted(maps.Keys(members)) {
			parts = append(parts, encode(key)+":"+encode(members[key]))
		}
	}
	for _, member := range field.Fields {
		if text := canonical(member, members[member.Name]); text != "" && reported(member) {
			parts = append(parts, member.Name+":"+text)
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return "{" + strings.Join(parts, ",") + "}"
}

// Show spells a field's value for people.
func Show(value any) string {
	if value == nil {
		return "unset"
	}
	return encode(value)
}

// encode cannot fail, since every value here came from JSON.
func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
