package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
)

// maxAttempts is Crossplane's limit on the calls of one step.
const maxAttempts = 6

// Outside is how a step reaches beyond the composite. None of its functions is nil, and what they
// return is only to be read. Their errors are passed on with %w, since the caller tells a fault of
// its own from one of the Composition.
type Outside struct {
	Lookup func(ctx context.Context, wanted Selector) ([]map[string]any, error)
	Schema func(apiVersion, kind string) map[string]any
	Call   func(ctx context.Context, function Endpoint, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error)
}

var nowhere = Outside{
	Lookup: func(context.Context, Selector) ([]map[string]any, error) { return nil, nil },
	Schema: func(string, string) map[string]any { return nil },
	Call: func(context.Context, Endpoint, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		return nil, errors.New("only built-in functions can run here")
	},
}

// Selector is composer.Selector.
type Selector struct {
	APIVersion, Kind string
	Namespace        string
	Name             string
	Labels           map[string]string
	Credential       bool
}

// Endpoint is composer.Function.
type Endpoint struct {
	Name, Package string
	Address       string
	TLS           map[string][]byte
}

// Asks is what a step wants to be given, by names of its own choosing. Extra is the protocol's
// older spelling of Required, and is answered apart.
type Asks struct {
	Extra, Required map[string]Selector
	// Schemas use only a Selector's APIVersion and Kind.
	Schemas map[string]Selector
}

// Answers is what Asks led to. A name that matched nothing has an empty entry.
type Answers struct {
	Extra, Required map[string][]map[string]any
	Schemas         map[string]map[string]any
}

// ErrUnsettled means that a step asked for something else at every attempt.
var ErrUnsettled = fmt.Errorf("it still asked for other resources after %d attempts", maxAttempts)

// Settle repeats an attempt at a step until it asks for just what it was given.
func (s *State) Settle(ctx context.Context, attempt func(Answers) (Asks, error)) error {
	var asked Asks
	answers := Answers{Required: s.Required, Schemas: s.Schemas}
	for range maxAttempts {
		asks, err := attempt(answers)
		if err != nil || asks.equal(asked) {
			return err
		}
		asked = asks
		if answers, err = s.answer(ctx, asks); err != nil {
			return err
		}
	}
	return ErrUnsettled
}

func (a Asks) equal(b Asks) bool {
	same := func(x, y Selector) bool { return reflect.DeepEqual(x, y) }
	return maps.EqualFunc(a.Extra, b.Extra, same) && maps.EqualFunc(a.Required, b.Required, same) && maps.EqualFunc(a.Schemas, b.Schemas, same)
}

func (s *State) answer(ctx context.Context, asks Asks) (answers Answers, err error) {
	if answers.Extra, err = s.LookupAll(ctx, asks.Extra); err != nil {
		return answers, err
	}
	required, err := s.LookupAll(ctx, asks.Required)
	answers.Required = map[string][]map[string]any{}
	maps.Copy(answers.Required, s.Required)
	maps.Copy(answers.Required, required)
	answers.Schemas = map[string]map[string]any{}
	maps.Copy(answers.Schemas, s.Schemas)
	for name, kind := range asks.Schemas {
		answers.Schemas[name] = s.Schema(kind.APIVersion, kind.Kind)
	}
	return answers, err
}

// LookupAll looks up each of the named selectors.
func (s *State) LookupAll(ctx context.Context, wanted map[string]Selector) (found map[string][]map[string]any, err error) {
	found = make(map[string][]map[string]any, len(wanted))
	for name, selector := range wanted {
		if found[name], err = s.Lookup(ctx, selector); err != nil {
			return nil, err
		}
	}
	return found, nil
}
