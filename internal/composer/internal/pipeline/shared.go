package pipeline

import (
	"fmt"
	"maps"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/shape"
)

// The keys of the context that several functions know.
const (
	EnvironmentKey    = "apiextensions.crossplane.io/environment"
	ExtraResourcesKey = "apiextensions.crossplane.io/extra-resources"
)

// Environment returns the environment in the context, after putting one there if there was none.
func (s *State) Environment() map[string]any {
	environment, present := s.Context[EnvironmentKey].(map[string]any)
	if !present {
		environment = map[string]any{}
		s.Context[EnvironmentKey] = environment
	}
	if environment["apiVersion"] == nil && environment["kind"] == nil {
		environment["apiVersion"], environment["kind"] = "internal.crossplane.io/v1alpha1", "Environment"
	}
	return environment
}

// Failure returns the error of a step that the Composition is to blame for. A step without a name
// is spec.resources mode.
func (s Step) Failure(at fieldpath.Path, format string, args ...any) error {
	problem := problemAt(at, format, args...)
	if s.Name != "" {
		problem.Message = fmt.Sprintf("step %q: %s", s.Name, problem.Message)
	}
	return model.Problems{problem}
}

// inputSchema returns the schema of an input with those fields, and the ones that any may have.
// Of these, ttl is how long Crossplane may cache the answer. Nothing is cached here.
func inputSchema(fields shape.Fields, required ...string) shape.Schema {
	all := shape.Fields{"apiVersion": shape.String, "kind": shape.String, "metadata": shape.AnyObject, "ttl": shape.String}
	maps.Copy(all, fields)
	return shape.Object(all, required...)
}

// InputDecoder is Decoder for a step's whole input. A missing input counts as an empty one.
func InputDecoder[T any](fields shape.Fields, required ...string) func(Step, *Findings) (T, bool) {
	decode := Decoder[T](inputSchema(fields, required...))
	return func(step Step, found *Findings) (T, bool) {
		return decode(AsStored(step.Input).(map[string]any), step.At, found)
	}
}

// Path parses a field path, and records a fault if it is malformed.
func (f *Findings) Path(text string, at fieldpath.Path) fieldpath.Path {
	path, err := fieldpath.Parse(text)
	if err != nil {
		f.Fail(at, "%v", err)
	}
	return path
}
