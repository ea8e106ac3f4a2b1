package object

import (
	"errors"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The annotations of a Composition that stage its edits.
const (
	// CanaryAnnotation holds what ParseCanary reads.
	CanaryAnnotation = "kedge.io/canary"
	// PromoteAnnotation and StopAnnotation hold the number of the revision on trial.
	PromoteAnnotation = "kedge.io/promote"
	StopAnnotation    = "kedge.io/stop"
)

// The annotations that pass a composed resource from one owner to another.
const (
	// DetachAnnotation, on a Composition, composite or claim, lists resources to let go of.
	DetachAnnotation = "kedge.io/detach"
	// AdoptAnnotation, on a composite or claim, lists RESOURCE=OBJECT for detached objects to take.
	AdoptAnnotation = "kedge.io/adopt"
	// MovedFromAnnotation, on a resource in a Composition, is the path at which it used to be composed.
	MovedFromAnnotation = "kedge.io/moved-from"
)

// CompositionNameLabel is on each revision of a Composition.
const CompositionNameLabel = "crossplane.io/composition-name"

// Canary says which composites try an edit first: those that the Selector matches or, without
// one, so many of them.
type Canary struct {
	Count    int
	Selector labels.Selector
}

// maxCanaries keeps the list of them well inside one stored object.
const maxCanaries = 1000

// ParseCanary reads a number or a label selector.
func ParseCanary(text string) (Canary, error) {
	text = strings.TrimSpace(text)
	if count, err := strconv.Atoi(text); err == nil && count >= 0 && count <= maxCanaries {
		return Canary{Count: count}, nil
	}
	// A lone word would parse, as a label that must exist, and is more likely a slip.
	if !strings.ContainsAny(text, "=(") {
		return Canary{}, errors.New("neither a count nor a selector")
	}
	selector, err := labels.Parse(text)
	return Canary{Selector: selector}, err
}

// Rollout is the status of a Composition.
type Rollout struct {
	// Released is the latest revision that any composite may use.
	Released Revision `json:"released"`
	// Trial is a later one, which only canaries use, and none once it is Stopped.
	Trial   *Revision `json:"trial,omitempty"`
	Stopped bool      `json:"stopped,omitempty"`
}

// Revision names a CompositionRevision.
type Revision struct {
	Number int64  `json:"number"`
	Name   string `json:"name"`
}

// ComposedBy returns the kind of composite that a Composition, or a revision of one, is for.
func ComposedBy(composition *Object) schema.GroupVersionKind {
	return schema.FromAPIVersionAndKind(String(composition, "spec", "compositeTypeRef", "apiVersion"), String(composition, "spec", "compositeTypeRef", "kind"))
}
