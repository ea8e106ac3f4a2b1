// Package composer turns a composite resource and its Composition into the resources that it
// should have. It does no I/O and reads no clock: the same input gives the same output.
package composer

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/model"
)

const (
	maxResources   = 1000
	defaultTimeout = time.Minute
)

// Program is a compiled Composition. It is safe for concurrent use.
type Program struct {
	steps []step
	// lacking lists what the Composition needs and kedge does not have.
	lacking  model.Problems
	warnings model.Problems
}

// Warnings returns what is doubtful about the Composition, and what will make Render fail.
func (p *Program) Warnings() model.Problems { return slices.Concat(p.lacking, p.warnings) }

// Render makes one pass over a composite, and changes nothing that it is given. Unless ctx ended
// or the Input's Lookup or Call failed, an error is model.Problems with paths into the
// Composition. The secrets that the render was given are masked in it.
func (p *Program) Render(ctx context.Context, in Input) (Output, error) {
	if len(p.lacking) > 0 {
		return Output{}, slices.Clone(p.lacking)
	}
	timeout := cmp.Or(in.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, overdue(timeout))
	defer cancel()
	state := stateOf(in)
	secrets := watchSecrets(state)
	results, err := p.runSteps(ctx, state)
	if err != nil {
		return Output{}, secrets.maskError(err)
	}
	out := outputOf(state, results)
	secrets.maskOutput(&out)
	return out, nil
}

func (p *Program) runSteps(ctx context.Context, state *pipeline.State) (results []Result, err error) {
	makers := map[string]*step{}
	for i := range p.steps {
		step := &p.steps[i]
		remarks, err := step.perform(ctx, state)
		if err != nil {
			return nil, err
		}
		for _, remark := range remarks {
			results = append(results, Result{Severity: Severity(remark.Severity), Step: step.name, Message: remark.Message})
		}
		if len(state.Desired) > maxResources {
			return nil, step.failure("it leaves %d resources, and the limit is %d; split them among nested composites", len(state.Desired), maxResources)
		}
		for name := range state.Desired {
			makers[name] = cmp.Or(makers[name], step)
		}
	}
	// Only the end counts, since one step may complete what another began.
	for _, name := range slices.Sorted(maps.Keys(state.Desired)) {
		if fault := faultOf(state.Desired[name].Fields); fault != "" {
			return nil, makers[name].failure("resource %q: %s", name, fault)
		}
	}
	return results, nil
}

func stateOf(in Input) *pipeline.State {
	state := pipeline.NewState(in.Composite.Object)
	state.ObservedConnection, state.Now, state.Seed = in.Connection, in.Now.UTC(), in.Seed
	if len(state.Seed) == 0 {
		state.Seed = []byte(rand.Text())
	}
	state.Context = pipeline.AsStored(in.Context).(map[string]any)
	for name, observed := range in.Observed {
		if observed.Object != nil {
			state.Observed[name] = pipeline.Observed{Fields: observed.Object.Object, Connection: observed.Connection}
		}
	}
	if in.Schema != nil {
		state.Schema = in.Schema
	}
	if in.Lookup != nil {
		state.Lookup = func(ctx context.Context, wanted pipeline.Selector) ([]map[string]any, error) {
			objects, err := in.Lookup(ctx, Selector(wanted))
			found := make([]map[string]any, len(objects))
			for i, o := range objects {
				found[i] = o.Object
			}
			return found, err
		}
	}
	if in.Call != nil {
		state.Call = func(ctx context.Context, function pipeline.Endpoint, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
			return in.Call(ctx, Function(function), request)
		}
	}
	return state
}
