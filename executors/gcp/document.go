package gcp

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/kedge/kedge/internal/jsonvalue"
)

// document is a JSON object. A nil member asks the cloud to clear it.
type document = map[string]any

// at returns the value at a dotted path, or nil.
func at(doc document, path string) any {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		return doc[name]
	}
	inner, _ := doc[name].(document)
	return at(inner, rest)
}

func textAt(doc document, path string) string {
	text, _ := at(doc, path).(string)
	return text
}

func objectAt(doc document, path string) document {
	object, _ := at(doc, path).(document)
	return object
}

func objectsAt(doc document, path string) (objects []document) {
	items, _ := at(doc, path).([]any)
	for _, item := range items {
		if object, ok := item.(document); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

func put(doc document, path string, v any) {
	name, rest, nested := strings.Cut(path, ".")
	if !nested {
		doc[name] = v
		return
	}
	if objectAt(doc, name) == nil {
		doc[name] = document{}
	}
	put(objectAt(doc, name), rest, v)
}

// merged applies a JSON merge patch to a copy of the document.
func merged(doc, patch document) document {
	result := document{}
	maps.Copy(result, doc)
	for name, v := range patch {
		switch inner := v.(type) {
		case nil:
			delete(result, name)
		case document:
			old, _ := result[name].(document)
			result[name] = merged(old, inner)
		default:
			result[name] = v
		}
	}
	return result
}

// recast copies plain data into another type that has the same JSON form.
func recast[T any](from any) T {
	to, err := jsonvalue.As[T](from)
	if err != nil {
		panic(fmt.Sprintf("a %T is no %T: %v", from, to, err))
	}
	return to
}

// sdk returns the SDK's struct for a request body. The SDK leaves out false, 0 and empty values
// unless it is told of each, so every member of the document is named to it.
func sdk[S any](doc document) *S {
	body := new(S)
	fillStruct(reflect.ValueOf(body).Elem(), doc)
	return body
}

func fillStruct(target reflect.Value, doc document) {
	name := func(list, member string) {
		field := target.FieldByName(list)
		field.Set(reflect.Append(field, reflect.ValueOf(member)))
	}
	for field, member := range target.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		v, given := doc[key]
		switch {
		case !given:
		case v == nil:
			name("NullFields", field.Name)
		default:
			name("ForceSendFields", field.Name)
			fill(member, v)
			if entries, _ := v.(document); member.Kind() == reflect.Map {
				for key, entry := range entries {
					if entry == nil {
						name("NullFields", field.Name+"."+key)
					}
				}
			}
		}
	}
}

// fill bridges the ways in which manifests and the API spell one value: an object or a list of
// one, and a number or its digits.
func fill(target reflect.Value, v any) {
	items, isList := v.([]any)
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		fill(target.Elem(), v)
	case reflect.Struct:
		if isList && len(items) > 0 {
			v = items[0]
		}
		members, _ := v.(document)
		fillStruct(target, members)
	case reflect.Slice:
		if !isList {
			items = []any{v}
		}
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			fill(target.Index(i), item)
		}
	case reflect.Map:
		entries, _ := v.(document)
		target.Set(reflect.MakeMap(target.Type()))
		for key, entry := range entries {
			if entry != nil {
				filled := reflect.New(target.Type().Elem()).Elem()
				fill(filled, entry)
				target.SetMapIndex(reflect.ValueOf(key), filled)
			}
		}
	case reflect.Int64, reflect.Uint64, reflect.Float64:
		target.Set(reflect.ValueOf(number(v)).Convert(target.Type()))
	default:
		if v != nil {
			target.Set(reflect.ValueOf(v))
		}
	}
}

func number(v any) float64 {
	n, _ := v.(float64)
	if digits, isText := v.(string); isText {
		n, _ = strconv.ParseFloat(digits, 64)
	}
	return n
}

// firstMember cuts a patch down for an API that changes one thing at a time.
func firstMember(patch document) document {
	for _, name := range slices.Sorted(maps.Keys(patch)) {
		return document{name: patch[name]}
	}
	return document{}
}

// patched applies a patch to what was read, and puts back the declared members that are false. The
// SDK drops those from a reply, and an API may take a missing one for true.
func patched(current, declared, patch document) document {
	return merged(merged(outline(declared), current), patch)
}

// outline returns a document's objects, with only the members that are false.
func outline(doc document) document {
	result := document{}
	for name, v := range doc {
		if inner, isObject := v.(document); isObject {
			result[name] = outline(inner)
		} else if v == false {
			result[name] = v
		}
	}
	return result
}
