// Package pipeline is the contract between the composer and its built-in functions.
package pipeline

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// Function runs one step. It must be safe for concurrent use. kedge's own wording of a result or
// an error never quotes a value that it read, since any of them may be a secret.
type Function func(ctx context.Context, state *State) ([]Result, error)

// Result is something that a step has to say, short of failing.
type Result struct{ Severity, Message string }

// The severities of a Result.
const (
	Warning = "Warning"
	Normal  = "Normal"
)

// State is what one step leaves for the next.
type State struct {
	// These belong to the caller, and are only to be read.
	Composite          map[string]any
	ObservedConnection map[string][]byte
	Observed           map[string]Observed
	Now                time.Time
	Seed               []byte
	Outside

	// Credentials and Required are what the Composition gives the present step, by name.
	Credentials map[string]map[string][]byte
	Required    map[string][]map[string]any
	Schemas     map[string]map[string]any

	DesiredComposite map[string]any
	// Readiness is the composite's own. Undecided leaves it to the resources.
	Readiness  Readiness
	Conditions []Condition
	Desired    map[string]*Resource
	// Withheld says why a step left a resource out. It counts only if no step desires the resource.
	Withheld     map[string]string
	Connection   map[string][]byte
	Context      map[string]any
	RefreshAfter time.Duration

	// Queued marks the withheld resources that lack nothing, and only wait their turn.
	Queued map[string]bool
	// Patched is what spec.resources mode wrote to the composite's spec and metadata.
	Patched map[string]any
	Spent   Spent
}

// Spent is how much the templates of one render have used of what they share.
type Spent struct{ Operations, Bytes, Keys int }

// Observed is a composed resource that exists.
type Observed struct {
	Fields     map[string]any
	Connection map[string][]byte
}

// Resource is a desired composed resource.
type Resource struct {
	Fields    map[string]any
	Readiness Readiness
}

// Readiness is what the steps so far have said of a resource.
type Readiness int

// A later step may settle what is Undecided, but leaves NotReady alone.
const (
	Undecided Readiness = iota
	Ready
	NotReady
)

// Condition is a status condition for the composite.
type Condition struct {
	Type            string
	Status          metav1.ConditionStatus
	Reason, Message string
	OnClaim         bool
}

// NewState returns the state before the first step, with nothing observed and nothing outside.
func NewState(composite map[string]any) *State {
	return &State{
		Composite: composite, Observed: map[string]Observed{}, Outside: nowhere,
		DesiredComposite: map[string]any{}, Desired: map[string]*Resource{}, Withheld: map[string]string{},
		Connection: map[string][]byte{}, Context: map[string]any{}, Queued: map[string]bool{},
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
