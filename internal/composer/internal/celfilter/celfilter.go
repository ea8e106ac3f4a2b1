// Package celfilter is function-cel-filter: it drops the desired resources whose condition is false.
package celfilter

import (
	"context"
	"maps"
	"regexp"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/predicate"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

var decode = pipeline.InputDecoder[struct {
	Filters []struct {
		Name       string `json:"name"`
		Expression string `json:"expression"`
	} `json:"filters"`
}](shape.Fields{"filters": shape.List(shape.Object(shape.Fields{"name": shape.Name, "expression": shape.Name}, "name", "expression"))})

type filter struct {
	names *regexp.Regexp
	keep  *predicate.Predicate
	at    fieldpath.Path
}

// Compile prepares a step of the function.
func Compile(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
	input, _ := decode(step, found)
	var filters []filter
	for i, spec := range input.Filters {
		at := step.At.Child("filters").Item(i)
		// The function adds no brackets, so a|b matches what starts with a or ends with b.
		names, err := regexp.Compile("^" + spec.Name + "$")
		if err != nil {
			found.Fail(at.Child("name"), "%v", err)
		}
		keep, err := predicate.OnState(spec.Expression)
		if err != nil {
			found.Fail(at.Child("expression"), "%v", err)
		}
		filters = append(filters, filter{names, keep, at.Child("expression")})
	}
	return func(ctx context.Context, state *pipeline.State) ([]pipeline.Result, error) {
		variables, err := predicate.State(state)
		if err != nil {
			return nil, err
		}
		for _, f := range filters {
			switch keep, err := f.keep.Holds(ctx, variables); {
			case ctx.Err() != nil:
				return nil, ctx.Err()
			case err != nil:
				return nil, step.Failure(f.at, "cannot evaluate the expression: %v", err)
			case !keep:
				maps.DeleteFunc(state.Desired, func(name string, _ *pipeline.Resource) bool { return f.names.MatchString(name) })
				maps.DeleteFunc(state.Withheld, func(name, _ string) bool { return f.names.MatchString(name) })
			}
		}
		return nil, nil
	}
}
