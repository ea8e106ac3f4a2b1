package console

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/mask"
)

// showValue gives a list of objects a line for each. It is empty for a value that is not set.
func showValue(field string, value any) string {
	if value == nil {
		return ""
	}
	value = mask.Value(field, value)
	items, _ := value.([]any)
	if !slices.ContainsFunc(items, func(item any) bool { _, isObject := item.(map[string]any); return isObject }) {
		return inline(value)
	}
	return strings.Join(inlineEach(items), "\n")
}

func inlineEach(items []any) (texts []string) {
	for _, item := range items {
		texts = append(texts, inline(item))
	}
	return texts
}

// inline is JSON without the quotes.
func inline(value any) string {
	switch value := value.(type) {
	case string:
		if value != "" {
			return value
		}
	case []any:
		return "[" + strings.Join(inlineEach(value), ", ") + "]"
	case map[string]any:
		var members []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members = append(members, name+": "+inline(value[name]))
		}
		return "{" + strings.Join(members, ", ") + "}"
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return string(encoded)
}

// changeText is a change as a diff: for a list, only the items that went and came.
type changeText struct{ Removed, Added []string }

func changeLines(field string, from, to any) (text changeText) {
	added, removed := drift.Change{Declared: from, Actual: to}.Items()
	if len(added)+len(removed) == 0 {
		if from != nil {
			removed = []any{from}
		}
		if to != nil {
			added = []any{to}
		}
	}
	return changeText{Removed: inlineEach(mask.Value(field, removed).([]any)), Added: inlineEach(mask.Value(field, added).([]any))}
}
