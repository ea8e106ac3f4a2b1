// Package autoready is function-auto-ready: it marks the desired resources that exist and are
// healthy as ready.
package autoready

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/composer/internal/predicate"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
)

var decode = pipeline.InputDecoder[struct {
	Checks map[string]string `json:"celHealthCheckCustomization"`
	From   string            `json:"celHealthCheckCustomizationFrom"`
}](shape.Fields{"celHealthCheckCustomization": shape.StringMap, "celHealthCheckCustomizationFrom": shape.String})

// checker holds the CEL health checks, which go by <group>_<version>_<kind>.
type checker struct {
	inline map[string]*predicate.Predicate
	// from is where the context holds more of them.
	from fieldpath.Path
}

// Compile prepares a step of the function.
func Compile(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
	input, _ := decode(step, found)
	c := checker{inline: map[string]*predicate.Predicate{}}
	for _, kind := range slices.Sorted(maps.Keys(input.Checks)) {
		check, err := predicate.OnObject(input.Checks[kind])
		if err != nil {
			found.Fail(step.At.Child("celHealthCheckCustomization", kind), "%v", err)
		}
		c.inline[kind] = check
	}
	if input.From != "" {
		c.from = found.Path(input.From, step.At.Child("celHealthCheckCustomizationFrom"))
	}
	return c.run
}

func (c checker) run(ctx context.Context, state *pipeline.State) (warnings []pipeline.Result, _ error) {
	for _, name := range slices.Sorted(maps.Keys(state.Desired)) {
		desired := state.Desired[name]
		observed, exists := state.Observed[name]
		if !exists || desired.Readiness != pipeline.Undecided {
			continue
		}
		var err error
		if desired.Readiness, err = c.judge(ctx, state, observed); err != nil {
			warnings = append(warnings, pipeline.Result{Severity: pipeline.Warning, Message: fmt.Sprintf("the health check of resource %q failed: %v", name, err)})
		}
		if desired.Readiness == pipeline.Undecided && isHealthy(observed) {
			desired.Readiness = pipeline.Ready
		}
	}
	return warnings, ctx.Err()
}

// judge applies the CEL health check for the resource's kind, if there is one.
func (c checker) judge(ctx context.Context, state *pipeline.State, observed pipeline.Observed) (pipeline.Readiness, error) {
	check, err := c.find(state, observed)
	if check == nil || err != nil {
		return pipeline.Undecided, err
	}
	switch healthy, err := check.Holds(ctx, predicate.Object(observed.Fields)); {
	case err != nil:
		return pipeline.Undecided, err
	case healthy:
		return pipeline.Ready, nil
	default:
		return pipeline.NotReady, nil
	}
}

func (c checker) find(state *pipeline.State, observed pipeline.Observed) (*predicate.Predicate, error) {
	kind := (&object.Object{Object: observed.Fields}).GroupVersionKind()
	key := kind.Group + "_" + kind.Version + "_" + kind.Kind
	// The function keeps a group's dots, and its manual says to write them as underscores.
	keys := []string{key, strings.ReplaceAll(key, ".", "_")}
	for _, key := range keys {
		if check := c.inline[key]; check != nil {
			return check, nil
		}
	}
	for _, key := range keys {
		value, _, _ := c.from.Child(key).Get(state.Context)
		if text, isText := value.(string); isText && len(c.from) > 0 {
			return predicate.OnObject(text)
		}
	}
	return nil, nil
}
