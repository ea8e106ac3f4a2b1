package gotemplate

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"go.yaml.in/yaml/v3"
)

var sprigFunctions = sync.OnceValue(sprig.GenericFuncMap)

// library makes, for one run, each function that does not care where it is called from.
var library = sync.OnceValue(func() map[string]func(*run) any {
	fixed := maps.Clone(sprigFunctions())
	for _, reachesHost := range []string{"env", "expandenv", "getHostByName"} {
		delete(fixed, reachesHost)
	}
	maps.Copy(fixed, map[string]any{
		// text/template's own are listed so that they are guarded too.
		"print": fmt.Sprint, "printf": fmt.Sprintf, "println": fmt.Sprintln,
		"html": template.HTMLEscaper, "js": template.JSEscaper, "urlquery": template.URLQueryEscaper,

		"keys": keys, "values": values, "toYaml": toYAML, "fromYaml": fromYAML,
		"setResourceNameAnnotation": func(name string) string { return nameAnnotation + ": " + name },
	})
	all := map[string]func(*run) any{}
	for name, function := range fixed {
		all[name] = func(*run) any { return function }
	}
	for _, name := range []string{"merge", "mergeOverwrite", "mustMerge", "mustMergeOverwrite"} {
		all[name] = func(r *run) any { return r.merger(name) }
	}
	maps.Copy(all, dateFunctions)
	maps.Copy(all, requestFunctions)
	return all
})

// declarations tell the parser which functions there are.
var declarations = sync.OnceValue(func() template.FuncMap {
	declared := template.FuncMap{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(library())), slices.Collect(maps.Keys(sited))) {
		declared[name] = func() string { return "" }
	}
	return declared
})

func isUnsteady(name string) bool {
	return name == "now" || name == "ago" || name == "encryptAES" || slices.Contains(slow, name) && name != "derivePassword"
}

// keys and values are in order of key, where sprig's change from call to call.
func keys(dicts ...map[string]any) []string {
	all := []string{}
	for _, dict := range dicts {
		all = append(all, slices.Sorted(maps.Keys(dict))...)
	}
	return all
}

func values(dict map[string]any) []any {
	all := []any{}
	for _, key := range keys(dict) {
		all = append(all, dict[key])
	}
	return all
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

func fromYAML(text string) (value any, err error) {
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		line, fault := yamlFault(err)
		return nil, fmt.Errorf("line %d of its argument: %s", line, fault)
	}
	return value, nil
}

// merger returns one of sprig's merges. They change dicts in place, so where a dict occurs twice
// they can tie a loop and follow it for ever. Then the source is copied first.
func (r *run) merger(name string) func(map[string]any, ...map[string]any) (any, error) {
	merge := sprigFunctions()["mustMerge"].(func(map[string]any, ...map[string]any) (any, error))
	if strings.HasSuffix(name, "Overwrite") {
		merge = sprigFunctions()["mustMergeOverwrite"].(func(map[string]any, ...map[string]any) (any, error))
	}
	deepCopy := sprigFunctions()["deepCopy"].(func(any) any)
	return func(into map[string]any, sources ...map[string]any) (any, error) {
		for _, source := range sources {
			r.read(into)
			r.allocate(r.read(source))
			if seen := map[uintptr]bool{}; repeatsDict(reflect.ValueOf(into), seen) || repeatsDict(reflect.ValueOf(source), seen) {
				source = deepCopy(source).(map[string]any)
			}
			merged, err := merge(into, source)
			switch {
			case err == nil:
				into = merged.(map[string]any)
			case name == withoutMust(name):
				return "", nil
			default:
				return nil, err
			}
		}
		return into, nil
	}
}

func repeatsDict(value reflect.Value, seen map[uintptr]bool) bool {
	if value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	if value.Kind() != reflect.Map || value.IsNil() {
		return false
	}
	if seen[value.Pointer()] {
		return true
	}
	seen[value.Pointer()] = true
	for _, item := range value.Seq2() {
		if repeatsDict(item, seen) {
			return true
		}
	}
	return false
}
