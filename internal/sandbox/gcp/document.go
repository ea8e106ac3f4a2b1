package gcp

import (
	"encoding/json"
	"strings"
)

// document is a JSON object.
type document = map[string]any

func parse(text string) (doc document) {
	if err := json.Unmarshal([]byte(text), &doc); err != nil {
		panic(err)
	}
	return doc
}

func clone(doc document) document {
	encoded, _ := json.Marshal(doc)
	return parse(string(encoded))
}

func at(doc document, path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		return doc[name]
	}
	return at(object(doc, name), rest)
}

func object(doc document, path string) document {
	inner, _ := at(doc, path).(document)
	return inner
}

func text(doc document, path string) string {
	value, _ := at(doc, path).(string)
	return value
}

func list(doc document, path string) []any {
	items, _ := at(doc, path).([]any)
	return items
}

// put sets the value at a dotted path, or removes it if the value is nil.
func put(doc document, path string, value any) {
	switch name, rest, nested := strings.Cut(path, "."); {
	case nested:
		if object(doc, name) == nil {
			doc[name] = document{}
		}
		put(object(doc, name), rest, value)
	case value == nil:
		delete(doc, name)
	default:
		doc[name] = value
	}
}

// merge applies a JSON merge patch.
func merge(doc, patch document) {
	for name, value := range patch {
		switch inner := value.(type) {
		case nil:
			delete(doc, name)
		case document:
			if _, isObject := doc[name].(document); !isObject {
				doc[name] = document{}
			}
			merge(doc[name].(document), inner)
		default:
			doc[name] = value
		}
	}
}

// fallBack gives a document the members of the JSON text that it lacks.
func fallBack(doc document, defaults string) {
	filled := parse(defaults)
	merge(filled, doc)
	merge(doc, filled)
}
