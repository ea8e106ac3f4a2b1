package cli

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// loadSchemas answers from a folder of OpenAPI documents, if there is one, and then from the
// kinds that kedge knows.
func loadSchemas(folder string, defined []schemas.Kind) (func(apiVersion, kind string) map[string]any, error) {
	given := map[schema.GroupVersionKind]func() map[string]any{}
	if folder != "" {
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || !strings.EqualFold(filepath.Ext(path), ".json") {
				return err
			}
			return addSchemas(given, path)
		})
		if err != nil {
			return nil, fmt.Errorf("--required-schemas: %w", err)
		}
	}
	catalog := sync.OnceValue(func() *model.Catalog { return model.NewCatalog(append(compiledKinds(), defined...)...) })
	return func(apiVersion, kind string) map[string]any {
		if build := given[schema.FromAPIVersionAndKind(apiVersion, kind)]; build != nil {
			return build()
		}
		return catalog().OpenAPI(apiVersion, kind)
	}, nil
}

func addSchemas(to map[schema.GroupVersionKind]func() map[string]any, path string) error {
	value, err := readValue(path)
	if err != nil {
		return err
	}
	document, _ := value.(map[string]any)
	components := object.Map(&object.Object{Object: document}, "components", "schemas")
	if document["openapi"] == nil {
		return fmt.Errorf("%s: is not an OpenAPI v3 document; make one with kubectl get --raw /openapi/v3/apis/GROUP/VERSION", path)
	}
	for name, component := range components {
		fields, _ := component.(map[string]any)
		described, _ := object.Decode[struct {
			Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
		}](&object.Object{Object: fields})
		for _, kind := range described.Kinds {
			to[schema.GroupVersionKind(kind)] = func() map[string]any {
				whole, _ := inlined(fields, components, []string{name}).(map[string]any)
				return whole
			}
		}
	}
	return nil
}

// inlined replaces references with what they name, since a function gets no other schemas.
// One that leads back to a schema that is being inlined becomes any object.
func inlined(value any, components map[string]any, within []string) any {
	switch typed := value.(type) {
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = inlined(item, components, within)
		}
		return items
	case map[string]any:
		if name, refers := referenceIn(typed); refers && (components[name] == nil || slices.Contains(within, name)) {
			return map[string]any{"type": "object"}
		} else if refers {
			return inlined(components[name], components, append(slices.Clip(within), name))
		}
		fields := make(map[string]any, len(typed))
		for key, field := range typed {
			fields[key] = inlined(field, components, within)
		}
		return fields
	default:
		return value
	}
}

// referenceIn also finds a reference that Kubernetes wrapped in allOf to give it a description.
func referenceIn(fields map[string]any) (name string, refers bool) {
	if all, _ := fields["allOf"].([]any); len(all) == 1 {
		fields, _ = all[0].(map[string]any)
	}
	reference, _ := fields["$ref"].(string)
	return strings.CutPrefix(reference, "#/components/schemas/")
}
