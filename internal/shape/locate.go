package shape

import (
	"strconv"
	"strings"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/kedge/kedge/internal/fieldpath"
)

// location is a place in a value, with the schemas that lead to it.
type location struct {
	path  fieldpath.Path
	value any
	// schemas[i] describes the value at path[:i], and is nil where nothing does.
	schemas []*structural.Structural
}

func (l location) schema() *structural.Structural { return l.schemas[len(l.path)] }

func (l location) parent() *structural.Structural {
	if len(l.path) == 0 {
		return nil
	}
	return l.schemas[len(l.path)-1]
}

// locate follows a path as the Kubernetes libraries print it. They do not escape the dots in a
// key, so only the value can tell where each key ends.
func locate(root map[string]any, schema *structural.Structural, printed string) location {
	at := location{value: root, schemas: []*structural.Structural{schema}}
	for rest := printed; rest != ""; rest = strings.TrimPrefix(rest, ".") {
		if items, isList := at.value.([]any); isList {
			digits, after, _ := strings.Cut(strings.TrimPrefix(rest, "["), "]")
			index, err := strconv.ParseUint(digits, 10, 31)
			if err != nil || int(index) >= len(items) {
				break
			}
			at, rest = location{at.path.Item(int(index)), items[index], append(at.schemas, itemSchema(at.schema()))}, after
			continue
		}
		fields, _ := at.value.(map[string]any)
		key := leadingKey(fields, rest)
		at, rest = location{at.path.Child(key), fields[key], append(at.schemas, fieldSchema(at.schema(), key))}, rest[len(key):]
	}
	return at
}

// longestParentKey keeps the search for a key linear in the length of the path.
const longestParentKey = 1024

func leadingKey(fields map[string]any, path string) string {
	if _, whole := fields[path]; whole {
		return path
	}
	for end := 1; end < min(len(path), longestParentKey); end++ {
		if path[end] != '.' && path[end] != '[' {
			continue
		}
		switch fields[path[:end]].(type) {
		case map[string]any, []any:
			return path[:end]
		}
	}
	return path
}

func itemSchema(list *structural.Structural) *structural.Structural {
	if list == nil {
		return nil
	}
	return list.Items
}

func fieldSchema(object *structural.Structural, key string) *structural.Structural {
	if object == nil {
		return nil
	}
	if schema, known := object.Properties[key]; known {
		return &schema
	}
	if object.AdditionalProperties != nil {
		return object.AdditionalProperties.Structural
	}
	return nil
}
