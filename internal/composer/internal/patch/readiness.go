package patch

import (
	"errors"
	"fmt"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/shape"
)

type checkSpec struct {
	Type           string         `json:"type"`
	FieldPath      *string        `json:"fieldPath"`
	MatchString    *string        `json:"matchString"`
	MatchInteger   *int64         `json:"matchInteger"`
	MatchCondition *conditionSpec `json:"matchCondition"`
}

type conditionSpec struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

func checkSchema(legacy bool) shape.Schema {
	condition := shape.Fields{"type": shape.Name, "status": shape.Name}
	if legacy {
		condition = shape.Fields{"type": shape.Default(shape.Name, object.Ready), "status": shape.Default(shape.Name, "True")}
	}
	return shape.Object(shape.Fields{
		"type":      shape.Enum("MatchString", "MatchInteger", "MatchTrue", "MatchFalse", "MatchCondition", "NonEmpty", "None"),
		"fieldPath": shape.String, "matchString": shape.String, "matchInteger": shape.Integer,
		"matchCondition": shape.Object(condition, "type", "status"),
	}, "type")
}

// check is one thing that must hold of a resource for it to be ready.
type check func(pipeline.Observed) (bool, error)

var errIntegerCheck = errors.New("MatchInteger never passes in Pipeline mode, as in Crossplane, since every number is a float there; use another type of check")

func (c *compiler) checks(specs []checkSpec, at fieldpath.Path) []check {
	if len(specs) == 0 {
		return []check{conditionSpec{Type: object.Ready, Status: "True"}.holds}
	}
	checks := make([]check, len(specs))
	for i, spec := range specs {
		checks[i] = c.check(spec, at.Item(i))
	}
	return checks
}

func (c *compiler) check(spec checkSpec, at fieldpath.Path) check {
	switch spec.Type {
	case "None":
		return func(pipeline.Observed) (bool, error) { return true, nil }
	case "MatchCondition":
		condition, _ := pipeline.Need(spec.MatchCondition, at.Child("matchCondition"), spec.Type, c.found)
		return condition.holds
	}
	path, accepts := c.neededPath(spec.FieldPath, at.Child("fieldPath"), spec.Type), c.valueCheck(spec, at)
	return func(observed pipeline.Observed) (bool, error) {
		value, found, err := path.Get(observed.Fields)
		if !found {
			return false, err
		}
		return accepts(value)
	}
}

func (c *compiler) valueCheck(spec checkSpec, at fieldpath.Path) func(any) (bool, error) {
	switch spec.Type {
	case "MatchString":
		wanted, _ := pipeline.Need(spec.MatchString, at.Child("matchString"), spec.Type, c.found)
		return equals(wanted, "a string")
	case "MatchInteger":
		wanted, _ := pipeline.Need(spec.MatchInteger, at.Child("matchInteger"), spec.Type, c.found)
		if c.legacy {
			return equals(wanted, "a whole number")
		}
		c.found.Warn(at.Child("type"), "%v", errIntegerCheck)
		return func(any) (bool, error) { return false, errIntegerCheck }
	case "MatchTrue", "MatchFalse":
		return equals(spec.Type == "MatchTrue", "a boolean")
	default:
		// NonEmpty asks only that the field exist.
		return func(any) (bool, error) { return true, nil }
	}
}

func equals[T comparable](wanted T, typeName string) func(any) (bool, error) {
	return func(value any) (bool, error) {
		typed, ok := value.(T)
		if !ok {
			return false, fmt.Errorf("the field is %s, not %s", shape.TypeOf(value), typeName)
		}
		return typed == wanted, nil
	}
}

func (s conditionSpec) holds(observed pipeline.Observed) (bool, error) {
	return observed.Condition(s.Type) == s.Status, nil
}

func (r *pass) isReady(t *template, observed pipeline.Observed) bool {
	for i, check := range t.checks {
		passed, err := check(observed)
		if err != nil {
			r.warn(t, "cannot pass the check at %s: %v", t.at.Child("readinessChecks").Item(i), err)
		}
		if !passed {
			return false
		}
	}
	return true
}
