package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/shape"
)

// Findings gathers what compiling a Composition has to say about it.
type Findings struct{ Errors, Lacking, Warnings model.Problems }

// Fail records a fault that makes the Composition invalid.
func (f *Findings) Fail(at fieldpath.Path, format string, args ...any) {
	f.Errors = append(f.Errors, problemAt(at, format, args...))
}

// Lack records a need that kedge cannot meet. The Composition is valid, but cannot be rendered.
func (f *Findings) Lack(at fieldpath.Path, format string, args ...any) {
	f.Lacking = append(f.Lacking, problemAt(at, format, args...))
}

// Warn records something that is allowed and probably not meant.
func (f *Findings) Warn(at fieldpath.Path, format string, args ...any) {
	f.Warnings = append(f.Warnings, problemAt(at, format, args...))
}

func problemAt(at fieldpath.Path, format string, args ...any) model.Problem {
	return model.Problem{Field: at.String(), Message: fmt.Sprintf(format, args...)}
}

// Need returns a field that its parent's type makes necessary, and records a fault if it is missing.
func Need[T any](field *T, at fieldpath.Path, parentType string, found *Findings) (value T, ok bool) {
	if field == nil {
		found.Fail(at, "is required for type %s; add it", parentType)
		return value, false
	}
	return *field, true
}

// Decoder returns a function that checks an input against the schema, applies its defaults in
// place, and reads it into T. That function reports whether the input was valid.
func Decoder[T any](schema shape.Schema) func(input map[string]any, at fieldpath.Path, found *Findings) (T, bool) {
	compiled := sync.OnceValues(func() (*shape.Checker, error) { return shape.Compile(schema) })
	return func(input map[string]any, at fieldpath.Path, found *Findings) (typed T, ok bool) {
		checker, err := compiled()
		if err != nil {
			found.Fail(at, "cannot be checked: %v", err)
			return typed, false
		}
		if problems := checker.Check(input); len(problems) > 0 {
			found.adopt(at, problems)
			return typed, false
		}
		if err = runtime.DefaultUnstructuredConverter.FromUnstructured(input, &typed); err != nil {
			found.Fail(at, "cannot be read: %v", err)
		}
		return typed, err == nil
	}
}

func (f *Findings) adopt(at fieldpath.Path, problems []shape.Problem) {
	slices.SortFunc(problems, func(a, b shape.Problem) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(a.Message, b.Message))
	})
	for _, problem := range slices.Compact(problems) {
		if problem.Field != "" && !strings.HasPrefix(problem.Field, "[") {
			problem.Field = "." + problem.Field
		}
		f.Errors = append(f.Errors, model.Problem{Field: at.String() + problem.Field, Message: problem.Message})
	}
}
