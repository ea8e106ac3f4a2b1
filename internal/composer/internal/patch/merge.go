package patch

import (
	"fmt"
	"reflect"
	"slices"

	"dario.cat/mergo"

	"github.com/kedge/kedge/internal/shape"
)

// merge says how a patched value joins the one that is there. A nil merge replaces it.
type merge struct {
	Keep   bool `json:"keepMapValues"`
	Append bool `json:"appendSlice"`
}

var merges = map[string]*merge{
	"Replace":                       nil,
	"MergeObjects":                  {Keep: true},
	"MergeObjectsAppendArrays":      {Keep: true, Append: true},
	"ForceMergeObjects":             {},
	"ForceMergeObjectsAppendArrays": {Append: true},
	// Older names.
	"MergeObject": {Keep: true},
	"AppendArray": {Append: true},
}

// apply may change both values. It uses mergo as Crossplane does, since Compositions rest on
// that library's idea of an empty value.
func (m *merge) apply(present, patched any) (any, error) {
	if present == nil || patched == nil {
		return patched, nil
	}
	var options []func(*mergo.Config)
	if !m.Keep {
		options = append(options, mergo.WithOverride)
	}
	if m.Append {
		options = append(options, mergo.WithAppendSlice)
		patched = withoutItemsOf(present, patched)
	}
	// mergo takes only maps.
	const key = "value"
	merged := map[string]any{key: present}
	if mergo.Merge(&merged, map[string]any{key: patched}, options...) != nil {
		return nil, fmt.Errorf("cannot merge %s into %s: a list meets something that is not one", shape.TypeOf(patched), shape.TypeOf(present))
	}
	return merged[key], nil
}

func withoutItemsOf(present, patched any) any {
	have, _ := present.([]any)
	items, isList := patched.([]any)
	if !isList {
		return patched
	}
	return slices.DeleteFunc(items, func(item any) bool {
		return slices.ContainsFunc(have, func(had any) bool { return reflect.DeepEqual(had, item) })
	})
}
