// Package pipeline is the contract between the composer and its built-in functions.
package pipeline

import (
	"context"

	"github.com/kedge/kedge/internal/fieldpath"
)

// Step is one step of a Composition, as written.
type Step struct {
	Name string
	// Input is nil if there is none. The function may keep it and change it.
	Input map[string]any
	// At is where the input stands in the Composition.
	At fieldpath.Path
}

// Compiler prepares a function for one step. What it returns is not run if it found errors.
type Compiler func(step Step, found *Findings) Function

// Function runs one step. It must be safe for concurrent use. Neither its warnings nor its error
// may quote a value that it read, since any of them may be a secret.
type Function func(ctx context.Context, state *State) (warnings []string, err error)

// State is what one step leaves for the next.
type State struct {
	// Composite and Observed belong to the caller, and are only to be read.
	Composite map[string]any
	Observed  map[string]Observed

	DesiredComposite map[string]any
	Desired          map[string]*Resource
	// Withheld says why a step left a resource out. It counts only if no step desires the resource.
	Withheld   map[string]string
	Connection map[string][]byte
	Context    map[string]any
}

// Observed is a composed resource that exists.
type Observed struct {
	Fields     map[string]any
	Connection map[string][]byte
}

// Resource is a desired composed resource.
type Resource struct {
	Fields map[string]any
	Ready  bool
}

// NewState returns the state before the first step, with nothing observed yet.
func NewState(composite map[string]any) *State {
	return &State{
		Composite: composite, Observed: map[string]Observed{},
		DesiredComposite: map[string]any{}, Desired: map[string]*Resource{}, Withheld: map[string]string{},
		Connection: map[string][]byte{}, Context: map[string]any{},
	}
}

// Condition returns the status of one of the resource's conditions, which is Unknown if it is absent.
func (o Observed) Condition(conditionType string) string {
	status, _ := o.Fields["status"].(map[string]any)
	conditions, _ := status["conditions"].([]any)
	for _, condition := range conditions {
		if fields, _ := condition.(map[string]any); fields["type"] == conditionType {
			value, _ := fields["status"].(string)
			return value
		}
	}
	return "Unknown"
}
