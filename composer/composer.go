// Package composer turns a composite resource and its Composition into the resources that it
// should have. It does no I/O and reads no clock: the same input gives the same output.
package composer

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/composer/internal/pipeline"
	"github.com/kedge/kedge/schemas"
)

// Input is the present state of one composite.
type Input struct {
	Composite *unstructured.Unstructured
	// Observed holds the composed resources that exist, by composition resource name.
	Observed map[string]Observed
}

// Observed is a composed resource as it is now.
type Observed struct {
	Object *unstructured.Unstructured
	// Connection is the content of its connection secret.
	Connection map[string][]byte
}

// Output is what a composite should become. It shares no memory with the Input or the Program.
type Output struct {
	// Status is the composite's desired status, without conditions. It may be nil.
	Status map[string]any
	// Resources are in order of name.
	Resources []Desired
	// Withheld says, by name, why a resource cannot be rendered yet. Such a resource must not be
	// created, changed or deleted.
	Withheld map[string]string
	// Ready says that every resource is ready and that none had to wait.
	Ready bool
	// Unready names the resources that are not ready, withheld ones included, in order.
	Unready []string
	// Connection holds the composite's connection details. A composite with spec.crossplane has
	// none: its details are a Secret among the Resources.
	Connection map[string][]byte
	Results    []Result
	// Context is what the steps passed to each other, as the last one left it.
	Context map[string]any
}

// Desired is a composed resource as its Composition yields it: with no name, owner or label
// that the Composition did not give it.
type Desired struct {
	// Name is the composition resource name.
	Name   string
	Object *unstructured.Unstructured
	Ready  bool
}

// Severity says how much a Result matters. What is fatal is Render's error instead.
type Severity string

// Warning is something that went wrong without stopping the render.
const Warning Severity = "Warning"

// Result is something that a step has to say. It never quotes a value of the Input.
type Result struct {
	Severity Severity
	Step     string
	Message  string
}

// Program is a compiled Composition. It is safe for concurrent use.
type Program struct {
	steps []step
	// lacking lists what the Composition needs and kedge does not have.
	lacking  schemas.Problems
	warnings schemas.Problems
}

type step struct {
	name string
	run  pipeline.Function
}

// Warnings returns what is doubtful about the Composition, and what will make Render fail.
func (p *Program) Warnings() schemas.Problems { return slices.Concat(p.lacking, p.warnings) }

// Render makes one pass over a composite, and changes nothing that it is given. Unless ctx ended,
// an error is schemas.Problems with paths into the Composition, and quotes no value of
// the Input.
func (p *Program) Render(ctx context.Context, in Input) (Output, error) {
	if len(p.lacking) > 0 {
		return Output{}, slices.Clone(p.lacking)
	}
	state := pipeline.NewState(in.Composite.Object)
	for name, observed := range in.Observed {
		if observed.Object != nil {
			state.Observed[name] = pipeline.Observed{Fields: observed.Object.Object, Connection: observed.Connection}
		}
	}
	var results []Result
	for _, step := range p.steps {
		if err := ctx.Err(); err != nil {
			return Output{}, fmt.Errorf("before step %q: %w", step.name, err)
		}
		warnings, err := step.run(ctx, state)
		if err != nil {
			return Output{}, err
		}
		for _, message := range warnings {
			results = append(results, Result{Severity: Warning, Step: step.name, Message: message})
		}
	}
	return outputOf(state, results), nil
}

func outputOf(state *pipeline.State, results []Result) Output {
	out := Output{Withheld: state.Withheld, Connection: state.Connection, Context: state.Context, Results: results}
	out.Status, _ = state.DesiredComposite["status"].(map[string]any)
	delete(out.Status, "conditions")
	for _, name := range slices.Sorted(maps.Keys(state.Desired)) {
		resource := state.Desired[name]
		out.Resources = append(out.Resources, Desired{Name: name, Object: &unstructured.Unstructured{Object: resource.Fields}, Ready: resource.Ready})
		delete(out.Withheld, name)
		if !resource.Ready {
			out.Unready = append(out.Unready, name)
		}
	}
	out.Unready = slices.AppendSeq(out.Unready, maps.Keys(out.Withheld))
	slices.Sort(out.Unready)
	out.Ready = len(out.Unready) == 0
	return out
}
