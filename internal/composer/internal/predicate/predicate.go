// Package predicate evaluates the CEL conditions of the built-in functions, within a limit.
package predicate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/interpreter"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
)

// maxCost is Kubernetes' limit for one rule, about a tenth of a second's work.
const maxCost = 1_000_000

var (
	stateScope = sync.OnceValues(func() (*cel.Env, error) {
		state := cel.ObjectType(string((&fnv1.State{}).ProtoReflect().Descriptor().FullName()))
		return cel.NewEnv(
			cel.Types(&fnv1.State{}), cel.Variable("observed", state), cel.Variable("desired", state),
			cel.Variable("context", cel.MapType(cel.StringType, cel.DynType)),
		)
	})
	objectScope = sync.OnceValues(func() (*cel.Env, error) { return cel.NewEnv(cel.Variable("object", cel.DynType)) })
)

// Predicate is a compiled condition. It is safe for concurrent use.
type Predicate struct{ program cel.Program }

// Variables are what a Predicate is asked about.
type Variables map[string]any

// OnState compiles a condition on what State returns: observed, desired and context.
func OnState(text string) (*Predicate, error) { return compile(stateScope, text) }

// OnObject compiles a condition on what Object returns: object.
func OnObject(text string) (*Predicate, error) { return compile(objectScope, text) }

func compile(scope func() (*cel.Env, error), text string) (*Predicate, error) {
	env, err := scope()
	if err != nil {
		return nil, err
	}
	tree, issues := env.Compile(text)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		return nil, fmt.Errorf("is not valid CEL: line %d, column %d: %s", first.Location.Line(), first.Location.Column()+1, first.Message)
	}
	if result := tree.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("must give true or false, and gives %s", result)
	}
	program, err := env.Program(tree, cel.CostLimit(maxCost), cel.InterruptCheckFrequency(100))
	return &Predicate{program}, err
}

// Holds evaluates the condition.
func (p *Predicate) Holds(ctx context.Context, variables Variables) (bool, error) {
	result, _, err := p.program.ContextEval(ctx, map[string]any(variables))
	if stop, stopped := errors.AsType[interpreter.EvalCancelledError](err); stopped && stop.Cause == interpreter.CostLimitExceeded {
		return false, fmt.Errorf("it costs more than the limit of %d; look for a loop within a loop", maxCost)
	}
	if err != nil {
		return false, err
	}
	holds, isBool := result.Value().(bool)
	if !isBool {
		return false, fmt.Errorf("it must give true or false, and gives %s", result.Type().TypeName())
	}
	return holds, nil
}

// Object returns the variables for OnObject.
func Object(fields map[string]any) Variables { return Variables{"object": pipeline.AsFloats(fields)} }

var readiness = map[pipeline.Readiness]fnv1.Ready{pipeline.Ready: fnv1.Ready_READY_TRUE, pipeline.NotReady: fnv1.Ready_READY_FALSE}

// State returns the variables for OnState, typed as in a function's request.
func State(state *pipeline.State) (Variables, error) {
	var failed error
	resource := func(fields map[string]any, connection map[string][]byte, ready pipeline.Readiness) *fnv1.Resource {
		converted, err := structpb.NewStruct(fields)
		failed = errors.Join(failed, err)
		return &fnv1.Resource{Resource: converted, ConnectionDetails: connection, Ready: readiness[ready]}
	}
	observed := &fnv1.State{Composite: resource(state.Composite, state.ObservedConnection, pipeline.Undecided), Resources: map[string]*fnv1.Resource{}}
	for name, o := range state.Observed {
		observed.Resources[name] = resource(o.Fields, o.Connection, pipeline.Undecided)
	}
	desired := &fnv1.State{Composite: resource(state.DesiredComposite, state.Connection, state.Readiness), Resources: map[string]*fnv1.Resource{}}
	for name, d := range state.Desired {
		desired.Resources[name] = resource(d.Fields, nil, d.Readiness)
	}
	return Variables{"observed": observed, "desired": desired, "context": pipeline.AsFloats(state.Context)}, failed
}
