package composer

import (
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
)

// Output is what a composite should become. It shares no memory with the Input or the Program.
type Output struct {
	// Status is the composite's desired status, without conditions. It may be nil.
	Status map[string]any
	// Patched holds what spec.resources mode wrote to the composite's spec and metadata.
	Patched map[string]any
	// Conditions are those that steps set on the composite, beside Ready and Synced.
	Conditions []Condition
	// Resources are in order of name.
	Resources []Desired
	// Withheld says, by name, why a resource cannot be rendered yet. Such a resource must not be
	// created, changed or deleted.
	Withheld map[string]string
	// Ready says that every resource is ready and that none had to wait, unless a step decided
	// the composite's readiness itself.
	Ready bool
	// ReadinessSet says that a step decided Ready, or withheld a resource for want of a value.
	ReadinessSet bool
	// Unready names the resources that are not ready, withheld ones included, in order.
	Unready []string
	// Connection holds the composite's connection details. A composite with spec.crossplane has
	// none: its details are a Secret among the Resources.
	Connection map[string][]byte
	Results    []Result
	// Context is what the steps passed to each other, as the last one left it.
	Context map[string]any
	// RefreshAfter is how soon a function that is not built in wants to be asked again, or zero.
	RefreshAfter time.Duration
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

const (
	// Warning is something that went wrong without stopping the render.
	Warning Severity = "Warning"
	// Normal is a remark.
	Normal Severity = "Normal"
)

// Result is something that a step has to say. The secrets that the render was given are masked in it.
type Result struct {
	Severity Severity
	Step     string
	Message  string
}

// Condition is a status condition that a step sets.
type Condition struct {
	Type            string
	Status          metav1.ConditionStatus
	Reason, Message string
	// OnClaim says that the composite's claim shows it too.
	OnClaim bool
}

func outputOf(state *pipeline.State, results []Result) Output {
	out := Output{Withheld: state.Withheld, Connection: state.Connection, Context: state.Context, Results: results, RefreshAfter: state.RefreshAfter}
	out.Patched, out.ReadinessSet = state.Patched, state.Readiness != pipeline.Undecided
	if spec, _ := state.Composite["spec"].(map[string]any); spec["crossplane"] != nil {
		out.Connection = map[string][]byte{}
	}
	out.Status, _ = state.DesiredComposite["status"].(map[string]any)
	delete(out.Status, "conditions")
	for _, condition := range state.Conditions {
		out.Conditions = append(out.Conditions, Condition(condition))
	}
	for _, name := range slices.Sorted(maps.Keys(state.Desired)) {
		resource := state.Desired[name]
		ready := resource.Readiness == pipeline.Ready
		out.Resources = append(out.Resources, Desired{Name: name, Object: &unstructured.Unstructured{Object: resource.Fields}, Ready: ready})
		delete(out.Withheld, name)
		if !ready {
			out.Unready = append(out.Unready, name)
		}
	}
	for name := range out.Withheld {
		out.Unready = append(out.Unready, name)
		out.ReadinessSet = out.ReadinessSet || !state.Queued[name]
	}
	slices.Sort(out.Unready)
	out.Ready = state.Readiness == pipeline.Ready || state.Readiness == pipeline.Undecided && len(out.Unready) == 0
	return out
}
