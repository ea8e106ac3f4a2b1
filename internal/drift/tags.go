package drift

import (
	"maps"
	"slices"
	"strings"
)

// TagsField is the field that holds a resource's tags, as a map or as a list of key and value.
const TagsField = "tags"

// Tags returns a resource's tags.
func Tags(fields map[string]any) map[string]string { return tagsIn(fields[TagsField]) }

// Tag returns the key of the tag that a change is about.
func (c Change) Tag() (key string, isTag bool) { return strings.CutPrefix(c.Field, TagsField+".") }

func tagsIn(value any) map[string]string {
	tags := map[string]string{}
	switch typed := value.(type) {
	case map[string]any:
		for key, value := range typed {
			tags[key], _ = value.(string)
		}
	case []any:
		for _, item := range typed {
			pair, _ := item.(map[string]any)
			key, _ := pair["key"].(string)
			tags[key], _ = pair["value"].(string)
		}
	}
	return tags
}

func diffTags(want, have map[string]string) []Change {
	return tagChanges(slices.Sorted(maps.Keys(want)), want, have)
}

func movedTags(before, after map[string]string) []Change {
	both := maps.Clone(before)
	maps.Copy(both, after)
	changes := tagChanges(slices.Sorted(maps.Keys(both)), before, after)
	for i := range changes {
		changes[i].Undeclared = true
	}
	return changes
}

func tagChanges(keys []string, want, have map[string]string) []Change {
	var changes []Change
	for _, key := range keys {
		if declared, actual := tagValue(want, key), tagValue(have, key); declared != actual {
			changes = append(changes, Change{Field: TagsField + "." + key, Declared: declared, Actual: actual})
		}
	}
	return changes
}

// tagValue tells a missing tag, which is nil, from an empty one.
func tagValue(tags map[string]string, key string) any {
	if value, ok := tags[key]; ok {
		return value
	}
	return nil
}
