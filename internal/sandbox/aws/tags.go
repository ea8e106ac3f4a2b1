package aws

import (
	"slices"
	"strings"
	"unicode/utf8"
)

type tag struct{ Key, Value string }

// tags is never changed in place, so a refused call leaves no trace.
type tags []tag

func (t tags) lookup(key string) (value string, ok bool) {
	if i := slices.IndexFunc(t, func(have tag) bool { return have.Key == key }); i >= 0 {
		return t[i].Value, true
	}
	return "", false
}

// with adds or replaces tags. It refuses bad ones with the calling service's code.
func (t tags) with(added tags, code string) (tags, error) {
	for _, add := range added {
		switch {
		case add.Key == "" || utf8.RuneCountInString(add.Key) > 128:
			return nil, refuse(code, "Tag key '%s' must have from 1 to 128 characters.", add.Key)
		case utf8.RuneCountInString(add.Value) > 256:
			return nil, refuse(code, "The value of tag '%s' must have at most 256 characters.", add.Key)
		case strings.HasPrefix(strings.ToLower(add.Key), "aws:"):
			return nil, refuse(code, "Tag keys starting with 'aws:' are reserved for internal use.")
		}
		t = append(t.without(add.Key), add)
	}
	if len(t) > 50 {
		return nil, refuse(code, "A resource can have at most 50 tags.")
	}
	return t, nil
}

// add is with for a caller that has nothing else left to check.
func (t *tags) add(added tags, code string) error {
	merged, err := t.with(added, code)
	if err == nil {
		*t = merged
	}
	return err
}

func (t tags) without(keys ...string) tags {
	return slices.DeleteFunc(slices.Clone(t), func(have tag) bool { return slices.Contains(keys, have.Key) })
}
