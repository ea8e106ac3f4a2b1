package object

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is any stored object. Its shape depends on a kind that is only known at run time.
type Object = unstructured.Unstructured

// SecretKind is Kubernetes' Secret, in the store and in clusters.
var SecretKind = schema.GroupKind{Kind: "Secret"}

// Value returns the field at the path without copying it, or nil.
func Value(o *Object, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return value
}

// String returns the string at the path, or "".
func String(o *Object, path ...string) string {
	text, _ := Value(o, path...).(string)
	return text
}

// Map returns the map at the path without copying it, or nil.
func Map(o *Object, path ...string) map[string]any {
	fields, _ := Value(o, path...).(map[string]any)
	return fields
}

// Set stores a JSON value at the path without copying it, replacing any parent that is not a map.
func Set(o *Object, value any, path ...string) {
	parent := o.Object
	for _, name := range path[:len(path)-1] {
		child, ok := parent[name].(map[string]any)
		if !ok {
			child = map[string]any{}
			parent[name] = child
		}
		parent = child
	}
	parent[path[len(path)-1]] = value
}

// Decode returns the map at the path as a struct. An absent map gives the zero value.
func Decode[T any](o *Object, path ...string) (T, error) {
	var typed T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(Map(o, path...), &typed); err != nil {
		return typed, fmt.Errorf("%s: %w", strings.Join(path, "."), err)
	}
	return typed, nil
}

// Encode returns a struct of plain data in its JSON form.
func Encode[T any](typed T) map[string]any {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	if err != nil {
		panic(fmt.Sprintf("%T is not plain data: %v", typed, err))
	}
	return fields
}

// Annotation returns one annotation, or "".
func Annotation(o *Object, name string) string {
	return String(o, "metadata", "annotations", name)
}

// Paused reports whether a user has asked for the object to be left alone.
func Paused(o *Object) bool { return Annotation(o, PausedAnnotation) == "true" }

// Deleting reports whether the object bears a deletion request.
func Deleting(o *Object) bool { return Value(o, "metadata", "deletionTimestamp") != nil }
