package azure

import (
	"encoding/json"
	"strings"
)

type object = map[string]any

func parse(text string) (o object) {
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		panic(err)
	}
	return o
}

func clone(o object) object {
	encoded, _ := json.Marshal(o)
	return parse(string(encoded))
}

func get(o object, path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if inner, _ := o[name].(object); nested {
		return get(inner, rest)
	}
	return o[name]
}

func text(o object, path string) string {
	found, _ := get(o, path).(string)
	return found
}

func objects(o object, path string) (all []object) {
	list, _ := get(o, path).([]any)
	for _, item := range list {
		if member, ok := item.(object); ok {
			all = append(all, member)
		}
	}
	return all
}

// set removes the member if the value is nil.
func set(o object, path string, value any) {
	name, rest, nested := strings.Cut(path, ".")
	inner, present := o[name].(object)
	switch {
	case !nested && value == nil:
		delete(o, name)
	case !nested:
		o[name] = value
	case present:
		set(inner, rest, value)
	case value != nil:
		o[name] = object{}
		set(o, path, value)
	}
}

// merge lays one object over another, member by member.
func merge(onto, over object) object {
	for name, value := range over {
		below, both := onto[name].(object)
		if above, isObject := value.(object); both && isObject {
			merge(below, above)
		} else if value != nil {
			onto[name] = value
		}
	}
	return onto
}
