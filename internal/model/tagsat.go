package model

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const tagsField = "tags"

// WrittenFields returns Fields as manifests have them, which differs only by TagsAt.
func WrittenFields(k *schemas.Kind) []schemas.Field {
	tags := k.Field(tagsField)
	if k.TagsAt == "" || tags == nil {
		return k.Fields
	}
	others := slices.DeleteFunc(slices.Clone(k.Fields), func(f schemas.Field) bool { return f.Name == tagsField })
	return withFieldAt(others, strings.Split(k.TagsAt, "."), *tags)
}

func withFieldAt(fields []schemas.Field, path []string, added schemas.Field) []schemas.Field {
	if len(path) == 1 {
		added.Name = path[0]
		return append(slices.Clip(fields), added)
	}
	fields = slices.Clone(fields)
	for i := range fields {
		if fields[i].Name == path[0] {
			fields[i].Fields = withFieldAt(fields[i].Fields, path[1:], added)
		}
	}
	return fields
}

// Observed returns status.atProvider as Fields describes it, or nil. It is only to be read.
func Observed(k *schemas.Kind, o *unstructured.Unstructured) map[string]any {
	observed := object.Map(o, "status", "atProvider")
	if k.TagsAt == "" || observed == nil {
		return observed
	}
	observed = runtime.DeepCopyJSON(observed)
	liftTags(k, observed)
	return observed
}

// SetObserved is the reverse of Observed.
func SetObserved(k *schemas.Kind, o *unstructured.Unstructured, fields map[string]any) {
	if tags, tagged := fields[tagsField]; tagged && k.TagsAt != "" {
		fields = runtime.DeepCopyJSON(fields)
		delete(fields, tagsField)
		object.Set(&object.Object{Object: fields}, tags, strings.Split(k.TagsAt, ".")...)
	}
	object.Set(o, fields, "status", "atProvider")
}

// liftTags moves the value at TagsAt to the field called tags. An object that held nothing else
// goes, or it would pass for a declaration that the object is empty.
func liftTags(k *schemas.Kind, values map[string]any) {
	if k.TagsAt == "" {
		return
	}
	path, holder := strings.Split(k.TagsAt, "."), &object.Object{Object: values}
	tags := object.Value(holder, path...)
	if tags == nil {
		return
	}
	for end := len(path); end == len(path) || end > 0 && len(object.Map(holder, path[:end]...)) == 0; end-- {
		unstructured.RemoveNestedField(values, path[:end]...)
	}
	values[tagsField] = tags
}
