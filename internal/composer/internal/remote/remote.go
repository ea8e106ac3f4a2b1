// Package remote runs a step through Crossplane's RunFunction protocol.
package remote

import (
	"context"
	"errors"
	"fmt"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/functions/endpoint"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

type call struct {
	step     pipeline.Step
	at       fieldpath.Path
	name     string
	pkg      string
	endpoint endpoint.Endpoint
}

// Compiler returns the compiler for steps that name the function. The object is nil if there is none.
func Compiler(name string, function *object.Object) pipeline.Compiler {
	return func(step pipeline.Step, found *pipeline.Findings) pipeline.Function {
		c := &call{step: step, at: step.At[:len(step.At)-1], name: name}
		reference := c.at.Child("functionRef", "name")
		var err error
		if function != nil {
			c.pkg = object.String(function, "spec", "package")
			c.endpoint, err = endpoint.Of(function)
		}
		switch exposure := c.endpoint.Exposure(); {
		case err != nil:
			found.Lack(reference, "step %q cannot run: Function %q: %v", step.Name, name, err)
		case c.endpoint.Address == "":
			found.Warn(reference, "step %q cannot run: %s (ignore this if that command is given already)", step.Name, c.homeless())
		case exposure != "":
			found.Warn(reference, "step %q: %s", step.Name, exposure)
		}
		return c.run
	}
}

func (c *call) homeless() string {
	if c.pkg == "" {
		return fmt.Sprintf("%q is not built in, and no Function object has that name; %s", c.name, endpoint.Advice(c.name))
	}
	return fmt.Sprintf("Function %q is the package %s, which is not built in; %s", c.name, c.pkg, endpoint.Advice(c.name))
}

func (c *call) run(ctx context.Context, state *pipeline.State) ([]pipeline.Result, error) {
	response, err := c.converse(ctx, state)
	if err != nil {
		return nil, err
	}
	results, err := adopt(response, state)
	if err != nil {
		return nil, c.problem(err)
	}
	return results, nil
}

// converse calls the function until it has all that it asks for.
func (c *call) converse(ctx context.Context, state *pipeline.State) (response *fnv1.RunFunctionResponse, err error) {
	function := pipeline.Endpoint{Name: c.name, Package: c.pkg, Address: c.endpoint.Address}
	if function.TLS, err = c.certificates(ctx, state); err != nil {
		return nil, err
	}
	carried := state.Context
	err = state.Settle(ctx, func(answers pipeline.Answers) (pipeline.Asks, error) {
		request, err := requestOf(state, c.step.Input, carried, answers)
		if err != nil {
			return pipeline.Asks{}, c.problem(err)
		}
		if response, err = state.Call(ctx, function, request); err != nil {
			return pipeline.Asks{}, c.failedCall(err)
		}
		if err := fatal(response); err != nil {
			return pipeline.Asks{}, c.problem(err)
		}
		carried = fieldsOf(response.GetContext())
		return asksOf(response.GetRequirements()), nil
	})
	if errors.Is(err, pipeline.ErrUnsettled) {
		err = c.problem(err)
	}
	return response, err
}

func (c *call) certificates(ctx context.Context, state *pipeline.State) (map[string][]byte, error) {
	namespace, name := c.endpoint.SecretNamespace, c.endpoint.SecretName
	if name == "" {
		return nil, nil
	}
	found, err := state.Lookup(ctx, pipeline.Selector{APIVersion: "v1", Kind: "Secret", Namespace: namespace, Name: name, Credential: true})
	if err != nil {
		return nil, fmt.Errorf("step %q: read its function's TLS Secret: %w", c.step.Name, err)
	}
	if len(found) == 0 {
		return nil, c.problem(fmt.Errorf("its TLS Secret %s/%s does not exist; apply it", namespace, name))
	}
	return endpoint.Certificates(&object.Object{Object: found[0]}), nil
}

func (c *call) failedCall(err error) error {
	if _, called := errors.AsType[endpoint.CallError](err); called || c.endpoint.Address != "" {
		return failure{c.problem(err), err}
	}
	return failure{model.Problems{{
		Field:   c.at.Child("functionRef", "name").String(),
		Message: fmt.Sprintf("step %q cannot run: %s (%v)", c.step.Name, c.homeless(), err),
	}}, err}
}

func (c *call) problem(err error) model.Problems {
	return model.Problems{{Field: c.at.String(), Message: fmt.Sprintf("step %q: function %s: %v", c.step.Name, c.name, err)}}
}

// failure reads as a problem of the Composition, and still lets the caller find its own error.
type failure struct {
	model.Problems
	cause error
}

func (f failure) Unwrap() []error { return []error{f.Problems, f.cause} }
