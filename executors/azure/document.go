package azure

import (
	"reflect"
	"strings"

	"github.com/kedge/kedge/internal/jsonvalue"
)

// document is a resource as Resource Manager sends it. An update changes a few paths in it and
// sends back the rest untouched, so it is kept whole.
type document map[string]any

func asDocument(value any) document {
	if d, ok := value.(document); ok {
		return d
	}
	members, _ := value.(map[string]any)
	return members
}

// get returns the value at a dotted path, or nil.
func (d document) get(path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if nested {
		return asDocument(d[name]).get(rest)
	}
	return d[name]
}

func (d document) text(path string) string {
	text, _ := d.get(path).(string)
	return text
}

func (d document) list(path string) []document { return each(items(d.get(path)), asDocument) }

// set puts a value at a dotted path. Nil removes what is there.
func (d document) set(path string, value any) {
	name, rest, nested := strings.Cut(path, ".")
	switch {
	case !nested && value == nil:
		delete(d, name)
	case !nested:
		d[name] = value
	case asDocument(d[name]) != nil:
		asDocument(d[name]).set(rest, value)
	case value != nil:
		d[name] = document{}
		d.set(path, value)
	}
}

// fill sets a path that has no value yet.
func (d document) fill(path string, value any) {
	if d.get(path) == nil {
		d.set(path, value)
	}
}

// documentOf is convert for a value that is known to be a plain object.
func documentOf(from any) document {
	d, _ := jsonvalue.As[document](from)
	return d
}

func items(value any) []any {
	list, _ := value.([]any)
	return list
}

func each[A, B any](list []A, f func(A) B) []B {
	mapped := make([]B, len(list))
	for i, item := range list {
		mapped[i] = f(item)
	}
	return mapped
}

func value[T any](pointer *T) (v T) {
	if pointer != nil {
		v = *pointer
	}
	return v
}

// given returns nil for an empty text.
func given(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// changesBetween returns the members of after that differ from before.
func changesBetween(before, after document) document {
	changes := document{}
	for name, now := range after {
		switch was := before[name]; {
		case reflect.DeepEqual(was, now):
		case asDocument(was) != nil && asDocument(now) != nil:
			changes[name] = changesBetween(asDocument(was), asDocument(now))
		default:
			changes[name] = now
		}
	}
	return changes
}
