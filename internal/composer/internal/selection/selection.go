// Package selection picks objects by a reference or a selector, in the notation that
// function-environment-configs and function-extra-resources share.
package selection

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

// Spec is one source of objects, as written.
type Spec struct {
	Type string `json:"type"`
	Ref  *struct {
		Name string `json:"name"`
	} `json:"ref"`
	Selector *selectorSpec `json:"selector"`
}

type selectorSpec struct {
	Mode        string      `json:"mode"`
	MinMatch    int         `json:"minMatch"`
	MaxMatch    *int        `json:"maxMatch"`
	SortBy      string      `json:"sortByFieldPath"`
	MatchLabels []labelSpec `json:"matchLabels"`
}

type labelSpec struct {
	Type   string  `json:"type"`
	Key    string  `json:"key"`
	Value  *string `json:"value"`
	From   *string `json:"valueFromFieldPath"`
	Policy string  `json:"fromFieldPathPolicy"`
}

// Dialect says what the notation allows in one place.
type Dialect struct {
	// Modes gives a selector a mode, which is Single by default.
	Modes bool
	// FromEnvironment lets a label's value come from the environment.
	FromEnvironment bool
	// AnyScalar lets a label's value come from a field that is not a string.
	AnyScalar bool
}

// Requirement is the schema of a policy that says whether something may be missing.
var Requirement = shape.Enum("Required", "Optional")

// Fields returns the schemas of a Spec's fields.
func (d Dialect) Fields() shape.Fields {
	types := []string{"FromCompositeFieldPath", "Value"}
	if d.FromEnvironment {
		types = append(types, "FromEnvironmentFieldPath")
	}
	count := shape.Integer
	count.Minimum = new(0.0)
	selector := shape.Fields{
		"minMatch": count, "maxMatch": count, "sortByFieldPath": shape.String,
		"matchLabels": shape.List(shape.Object(shape.Fields{
			"type": shape.Default(shape.Enum(types...), types[0]), "key": shape.Name,
			"value": shape.String, "valueFromFieldPath": shape.Name, "fromFieldPathPolicy": Requirement,
		}, "key")),
	}
	if d.Modes {
		selector["mode"] = shape.Default(shape.Enum("Single", "Multiple"), "Single")
	}
	return shape.Fields{
		"type":     shape.Default(shape.Enum("Reference", "Selector"), "Reference"),
		"ref":      shape.Object(shape.Fields{"name": shape.Name}, "name"),
		"selector": shape.Object(selector),
	}
}

// Source is a compiled Spec.
type Source struct {
	At fieldpath.Path
	// Base is the kind and namespace, and the name if the source is a reference.
	Base pipeline.Selector
	// Optional lets a reference lead nowhere.
	Optional bool

	dialect  Dialect
	selector selectorSpec
	sortBy   fieldpath.Path
	// from has a path for each label that has no fixed value.
	from []fieldpath.Path
}

// Compile completes a source that has its exported fields.
func (d Dialect) Compile(spec Spec, s Source, found *pipeline.Findings) Source {
	s.dialect = d
	if spec.Type == "Reference" {
		ref, _ := pipeline.Need(spec.Ref, s.At.Child("ref"), spec.Type, found)
		s.Base.Name = ref.Name
		return s
	}
	at := s.At.Child("selector")
	s.selector, _ = pipeline.Need(spec.Selector, at, spec.Type, found)
	s.sortBy = found.Path(cmp.Or(s.selector.SortBy, "metadata.name"), at.Child("sortByFieldPath"))
	s.from = make([]fieldpath.Path, len(s.selector.MatchLabels))
	for i, label := range s.selector.MatchLabels {
		at := at.Child("matchLabels").Item(i)
		if label.Type == "Value" {
			pipeline.Need(label.Value, at.Child("value"), label.Type, found)
		} else if text, ok := pipeline.Need(label.From, at.Child("valueFromFieldPath"), label.Type, found); ok {
			s.from[i] = found.Path(text, at.Child("valueFromFieldPath"))
		}
	}
	return s
}

// Wanted returns what to look up. A selector that is left with no labels wants nothing.
func (s Source) Wanted(state *pipeline.State) (wanted pipeline.Selector, wants bool, err error) {
	if wanted = s.Base; wanted.Name != "" {
		return wanted, true, nil
	}
	wanted.Labels = map[string]string{}
	for i, label := range s.selector.MatchLabels {
		var root any = state.Composite
		party := "the composite"
		switch label.Type {
		case "Value":
			wanted.Labels[label.Key] = *label.Value
			continue
		case "FromEnvironmentFieldPath":
			root, party = state.Context[pipeline.EnvironmentKey], "the environment"
		}
		value, found, _ := s.from[i].Get(root)
		switch _, isText := value.(string); {
		case isText || found && s.dialect.AnyScalar:
			wanted.Labels[label.Key] = fmt.Sprint(value)
		case label.Policy == "Optional":
		case found:
			return wanted, false, fmt.Errorf("the label %q needs a string, and %s of %s is %s", label.Key, s.from[i], party, shape.TypeOf(value))
		default:
			return wanted, false, fmt.Errorf("the label %q needs %s of %s, which is not set; set it, or make fromFieldPathPolicy Optional", label.Key, s.from[i], party)
		}
	}
	return wanted, len(wanted.Labels) > 0, nil
}

// Pick returns those of the objects found that count, in order.
func (s Source) Pick(found []map[string]any) ([]map[string]any, error) {
	switch {
	case s.Base.Name != "" && len(found) == 0 && !s.Optional:
		return nil, fmt.Errorf("%s %q does not exist; create it, or make policy.resolution Optional", s.Base.Kind, s.Base.Name)
	case s.Base.Name != "":
		return found, nil
	case s.selector.Mode == "Single" && len(found) != 1:
		return nil, fmt.Errorf("the selector must match exactly one %s, and matches %d; change the labels, or make its mode Multiple", s.Base.Kind, len(found))
	case s.selector.Mode == "Single":
		return found, nil
	case len(found) < s.selector.MinMatch:
		return nil, fmt.Errorf("the selector must match at least %d of kind %s, and matches %d", s.selector.MinMatch, s.Base.Kind, len(found))
	}
	sorted, err := sortedBy(s.sortBy, found)
	if err != nil {
		return nil, fmt.Errorf("cannot sort by %s: %w", s.sortBy, err)
	}
	if most := s.selector.MaxMatch; most != nil {
		sorted = sorted[:min(*most, len(sorted))]
	}
	return sorted, nil
}

// sortedBy counts a missing value as "" or 0.
func sortedBy(path fieldpath.Path, objects []map[string]any) ([]map[string]any, error) {
	type entry struct {
		text   string
		number float64
		object map[string]any
	}
	entries := make([]entry, len(objects))
	var texts, numbers, others bool
	for i, object := range objects {
		value, _, err := path.Get(object)
		if err != nil {
			return nil, err
		}
		entries[i].object = object
		switch typed := pipeline.AsFloats(value).(type) {
		case nil:
		case string:
			entries[i].text, texts = typed, true
		case float64:
			entries[i].number, numbers = typed, true
		default:
			others = true
		}
	}
	if len(objects) > 1 && (others || texts && numbers) {
		return nil, errors.New("its values must all be strings, or all numbers")
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.text, b.text), cmp.Compare(a.number, b.number)) })
	sorted := make([]map[string]any, len(entries))
	for i, entry := range entries {
		sorted[i] = entry.object
	}
	return sorted, nil
}
