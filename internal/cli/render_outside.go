package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/functions"
	"github.com/kedge/kedge/internal/functions/endpoint"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

// With these, crossplane render calls a function that is already running.
const (
	runtimeAnnotation = "render.crossplane.io/runtime"
	targetAnnotation  = "render.crossplane.io/runtime-development-target"
	defaultTarget     = "localhost:9443"
)

func (r *renderer) loadFunctions(paths []string, pool *functions.Pool) ([]*object.Object, error) {
	documents, err := manifest.Load(paths, r.stdin)
	if err != nil {
		return nil, err
	}
	declared := objectsOfKind(documents, functionGroupKind)
	for _, pair := range r.annotations {
		key, value, err := cutPair("--function-annotations", pair)
		if err != nil {
			return nil, err
		}
		for _, function := range declared {
			object.Set(function, value, "metadata", "annotations", key)
		}
	}
	for _, function := range declared {
		pkg := object.String(function, "spec", "package")
		served := composer.BuiltIn(pkg) || pool.HasCommand(function.GetName(), pkg)
		if object.Annotation(function, runtimeAnnotation) == "Development" && !served {
			object.Set(function, cmp.Or(object.Annotation(function, targetAnnotation), defaultTarget), "metadata", "annotations", endpoint.AddressAnnotation)
		}
	}
	return declared, nil
}

func cutPair(flag, pair string) (key, value string, err error) {
	key, value, found := strings.Cut(pair, "=")
	if !found || key == "" {
		return "", "", fmt.Errorf("%s needs a key, then = and a value", flag)
	}
	return key, value, nil
}

// loadOthers returns the lookup of the objects that steps may ask for.
func (r *renderer) loadOthers() (func(context.Context, composer.Selector) ([]*object.Object, error), error) {
	documents, err := manifest.Load(r.otherPaths, r.stdin)
	if err != nil {
		return nil, err
	}
	objects := make([]*object.Object, len(documents))
	for i, document := range documents {
		objects[i] = document.Object
		if objects[i].GetAPIVersion() == "v1" && objects[i].GetKind() == "Secret" {
			// Admission checks the base64, and moves stringData to where steps look.
			if objects[i], _, err = admitCopy(model.NewCatalog(), document.Object); err != nil {
				return nil, r.refuse(document, err)
			}
		}
	}
	return lookupAmong(objects), nil
}

func loadContext(files, values []string) (map[string]any, error) {
	loaded := map[string]any{}
	for _, pair := range files {
		key, path, err := cutPair("--context-files", pair)
		if err != nil {
			return nil, err
		}
		if loaded[key], err = readValue(path); err != nil {
			return nil, fmt.Errorf("--context-files: %w", err)
		}
	}
	for _, pair := range values {
		key, text, err := cutPair("--context-values", pair)
		if err != nil {
			return nil, err
		}
		if loaded[key], err = parseValue([]byte(text)); err != nil {
			return nil, fmt.Errorf("--context-values: %s: %w", key, err)
		}
	}
	return loaded, nil
}

// readValue reads a file that holds one value, which need not be a manifest.
func readValue(path string) (any, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, manifest.MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > manifest.MaxBytes {
		return nil, fmt.Errorf("%s: is larger than the limit of %d MiB", path, manifest.MaxBytes>>20)
	}
	value, err := parseValue(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

func parseValue(text []byte) (value any, err error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("is empty; give it a value in JSON or YAML")
	}
	if kjson.Unmarshal(text, &value) == nil {
		return value, nil
	}
	if text, err = yaml.YAMLToJSONStrict(text); err != nil {
		return nil, fmt.Errorf("is neither JSON nor YAML: %w", err)
	}
	err = kjson.Unmarshal(text, &value)
	return value, err
}
