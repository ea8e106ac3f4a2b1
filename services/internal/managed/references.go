package managed

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

// Ask is a field that takes its value from other objects.
type Ask struct {
	// ID stands for the field together with how it names them.
	ID    string
	Field schemas.Field
	// TopField is the top-level field that it is, or is in.
	TopField string
	// Refs name them. Where there are none, Selector picks them.
	Refs     []Ref
	Selector *Selector
	// Initial says that it is in spec.initProvider.
	Initial bool
}

// Section names the part of the spec that the ask is in.
func (a Ask) Section() string {
	if a.Initial {
		return "spec.initProvider"
	}
	return "spec.forProvider"
}

// Ref is the value of a …Ref field, or one item of a …Refs field.
type Ref struct {
	Name   string `json:"name"`
	Policy Policy `json:"policy,omitzero"`
}

// Selector is the value of a …Selector field.
type Selector struct {
	MatchLabels        map[string]string `json:"matchLabels,omitempty"`
	MatchControllerRef bool              `json:"matchControllerRef,omitempty"`
	Policy             Policy            `json:"policy,omitzero"`
}

// Policy says how a reference is resolved.
type Policy struct {
	Resolve    string `json:"resolve,omitempty"`
	Resolution string `json:"resolution,omitempty"`
}

// Always reports whether the reference overrides a value, and a selector is never settled.
func (p Policy) Always() bool { return p.Resolve == "Always" }

// Optional reports whether the object may go ahead without the reference.
func (p Policy) Optional() bool { return p.Resolution == "Optional" }

// Link is the objects that an Ask led to, in order.
type Link []Target

// Target is one object that a reference led to, and the value taken from it.
type Target struct {
	Key   store.Key `json:"key"`
	Value string    `json:"value"`
}

// Asks returns the references that the spec needs resolved.
func (s *Subject) Asks() []Ask {
	enforced := s.asksIn(s.enforced())
	if !s.hasInitial() {
		return enforced
	}
	asks := s.asksIn(s.whole())
	for i, ask := range asks {
		asks[i].Initial = !slices.ContainsFunc(enforced, func(other Ask) bool { return other.ID == ask.ID })
	}
	return asks
}

func (s *Subject) asksIn(parameters executors.Fields) []Ask {
	var asks []Ask
	for i, top := range s.Kind.Schema.Fields {
		eachReference(s.Kind.Schema.Fields[i:i+1], parameters, func(field schemas.Field, holder map[string]any) {
			if ask, asked := askOf(field, holder); asked {
				ask.TopField = top.Name
				asks = append(asks, ask)
			}
		})
	}
	return asks
}

// Declared returns what the spec asks of the cloud at present, with each reference replaced by
// what it last resolved to.
func (s *Subject) Declared() executors.Fields { return s.resolved(s.inForce()) }

// Enforced is Declared without spec.initProvider.
func (s *Subject) Enforced() executors.Fields { return s.resolved(s.enforced()) }

func (s *Subject) resolved(declared executors.Fields) executors.Fields {
	eachReference(s.Kind.Schema.Fields, declared, func(field schemas.Field, holder map[string]any) {
		if ask, asked := askOf(field, holder); asked && len(s.State.Links[ask.ID]) > 0 {
			holder[field.Name] = s.State.Links[ask.ID].value(field)
		}
		delete(holder, field.Reference.RefField)
		delete(holder, field.Reference.SelectorField)
	})
	for name, value := range s.State.Frozen {
		if declared[name] = value; value == nil {
			delete(declared, name)
		}
	}
	return declared
}

// Literals visits each value that the spec gives directly for a field that could be a reference.
func (s *Subject) Literals(visit func(reference *schemas.Reference, value string)) {
	eachReference(s.Kind.Schema.Fields, s.whole(), func(field schemas.Field, holder map[string]any) {
		for _, item := range jsonvalue.Items(holder[field.Name]) {
			if text, _ := item.(string); text != "" {
				visit(field.Reference, text)
			}
		}
	})
}

func (l Link) value(field schemas.Field) any {
	if !field.List {
		return l[0].Value
	}
	values := make([]any, len(l))
	for i, target := range l {
		values[i] = target.Value
	}
	return values
}

func askOf(field schemas.Field, holder map[string]any) (ask Ask, asked bool) {
	ask.Field = field
	for _, item := range jsonvalue.Items(holder[field.Reference.RefField]) {
		ask.Refs = append(ask.Refs, decode[Ref](item))
	}
	always := slices.ContainsFunc(ask.Refs, func(ref Ref) bool { return ref.Policy.Always() })
	if written := holder[field.Reference.SelectorField]; written != nil {
		// A reference beside a selector is what that once chose, unless it is to choose every time.
		if selector := decode[Selector](written); len(ask.Refs) == 0 || selector.Policy.Always() {
			ask.Refs, ask.Selector, always = nil, &selector, selector.Policy.Always()
		}
	}
	ask.ID = digest.Of(field.Name, ask.Refs, ask.Selector)
	given := slices.ContainsFunc(jsonvalue.Items(holder[field.Name]), func(item any) bool { return item != "" })
	return ask, (len(ask.Refs) > 0 || ask.Selector != nil) && (always || !given)
}

func eachReference(fields []schemas.Field, values map[string]any, visit func(field schemas.Field, holder map[string]any)) {
	for _, field := range fields {
		if field.Reference != nil {
			visit(field, values)
		}
		for _, item := range jsonvalue.Items(values[field.Name]) {
			if inner, isObject := item.(map[string]any); isObject {
				eachReference(field.Fields, inner, visit)
			}
		}
	}
}

// decode cannot fail, since admission has checked the shape.
func decode[T any](value any) T {
	var typed T
	fields, _ := value.(map[string]any)
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &typed)
	return typed
}
