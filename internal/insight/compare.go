package insight

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/drift"
)

// flatten gives each value that is not itself a map under its dotted path. A list is one value.
func flatten(fields map[string]any, prefix string, into map[string]any) map[string]any {
	for name, value := range fields {
		if inner, isMap := value.(map[string]any); isMap && len(inner) > 0 {
			flatten(inner, prefix+name+".", into)
		} else {
			into[prefix+name] = value
		}
	}
	return into
}

func sideBySide(a, b map[string]any, prefix string, visit func(path string, a, b any)) {
	left, right := flatten(a, prefix, map[string]any{}), flatten(b, prefix, map[string]any{})
	paths := slices.AppendSeq(slices.Collect(maps.Keys(left)), maps.Keys(right))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		visit(path, left[path], right[path])
	}
}

// SpecChanges returns what an edit did.
func SpecChanges(before, after map[string]any) (changes []FieldChange) {
	sideBySide(before, after, "spec.", func(path string, from, to any) {
		if !reflect.DeepEqual(from, to) {
			changes = append(changes, FieldChange{path, from, to})
		}
	})
	return changes
}

// Compare sets declared fields beside observed ones: first those that differ, then the other
// declared ones, then the cloud's own. differing are fields as drift.Change names them.
func Compare(declared, observed map[string]any, differing []string) (rows []Comparison) {
	sideBySide(declared, observed, "", func(path string, want, have any) {
		differs := slices.ContainsFunc(differing, func(field string) bool {
			return path == field || strings.HasPrefix(path, field+".") && !reflect.DeepEqual(want, have)
		})
		rows = append(rows, Comparison{Field: path, Declared: want, Actual: have, Differs: differs})
	})
	rank := func(row Comparison) int {
		return slices.Index([]bool{row.Differs, row.Declared != nil, true}, true)
	}
	slices.SortStableFunc(rows, func(a, b Comparison) int { return rank(a) - rank(b) })
	return rows
}

// Acceptance returns the part of a spec that would declare a drift's values, or nil if no edit can.
// A nil value in it is a field to take out. tagsAt is the kind's schemas.Kind.TagsAt.
func Acceptance(changes []drift.Change, tagsAt string) map[string]any {
	fields := map[string]any{}
	for _, change := range changes {
		path := strings.Split(change.Field, ".")
		if change.Field == drift.Existence {
			return nil
		}
		if tag, isTag := change.Tag(); isTag {
			// A tag's own name may have dots.
			if path = []string{drift.TagsField, tag}; tagsAt != "" {
				path = append(strings.Split(tagsAt, "."), tag)
			}
		}
		at := fields
		for _, name := range path[:len(path)-1] {
			inner, isMap := at[name].(map[string]any)
			if !isMap {
				inner = map[string]any{}
			}
			at[name], at = inner, inner
		}
		at[path[len(path)-1]] = change.Actual
	}
	if len(fields) == 0 {
		return nil
	}
	return map[string]any{"spec": map[string]any{"forProvider": fields}}
}
