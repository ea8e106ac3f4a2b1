package aws

import (
	"maps"
	"slices"
)

// keyValue is a tag in the manifests that spell tags as a list.
type keyValue struct {
	Key   string `json:"key" kedge:"required"`
	Value string `json:"value"`
}

// tagMap gathers a service's tags. It returns nil if there are none.
func tagMap[Tag any](tags []Tag, split func(Tag) (key, value *string)) map[string]string {
	if len(tags) == 0 {
		return nil
	}
	gathered := make(map[string]string, len(tags))
	for _, tag := range tags {
		k, v := split(tag)
		gathered[value(k)] = value(v)
	}
	return gathered
}

// tagList spells tags in a service's own type, in order of key.
func tagList[Tag any](tags map[string]string, join func(key, value *string) Tag) []Tag {
	return each(slices.Sorted(maps.Keys(tags)), func(key string) Tag { return join(&key, new(tags[key])) })
}

// retag makes whichever of the two calls has work to do. Removal goes first, to make room under
// the limit on tags.
func retag(set map[string]string, remove []string, setTags, removeTags func() error) error {
	if len(remove) > 0 {
		if err := removeTags(); err != nil {
			return err
		}
	}
	if len(set) == 0 {
		return nil
	}
	return setTags()
}
