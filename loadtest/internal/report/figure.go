package report

import (
	"math"
	"strconv"
	"strings"
)

// Figure is one measured number.
type Figure struct {
	Name   string  `json:"name"`
	Value  float64 `json:"value"`
	Unit   string  `json:"unit,omitempty"`
	Target *Target `json:"target,omitempty"`
}

// Target is a bound on a figure, in the figure's unit.
type Target struct {
	Relation Relation `json:"relation"`
	Value    float64  `json:"value"`
}

// Relation is how a figure must compare with its target.
type Relation string

// The relations.
const (
	atMost  Relation = "≤"
	atLeast Relation = "≥"
	below   Relation = "<"
)

// Of returns a figure that has no target.
func Of[N int | float64](name string, value N, unit string) Figure {
	return Figure{Name: name, Value: float64(value), Unit: unit}
}

// AtMost returns the figure with that target.
func (f Figure) AtMost(limit float64) Figure { return f.aiming(atMost, limit) }

// AtLeast returns the figure with that target.
func (f Figure) AtLeast(limit float64) Figure { return f.aiming(atLeast, limit) }

// Below returns the figure with that target.
func (f Figure) Below(limit float64) Figure { return f.aiming(below, limit) }

func (f Figure) aiming(relation Relation, limit float64) Figure {
	f.Target = &Target{relation, limit}
	return f
}

// Misses reports whether the figure has a target and is off it.
func (f Figure) Misses() bool {
	switch {
	case f.Target == nil:
		return false
	case f.Target.Relation == atLeast:
		return f.Value < f.Target.Value
	case f.Target.Relation == below:
		return f.Value >= f.Target.Value
	}
	return f.Value > f.Target.Value
}

func (f Figure) measured() string { return withUnit(f.Value, f.Unit) }

func (f Figure) target() string {
	if f.Target == nil {
		return ""
	}
	return string(f.Target.Relation) + " " + withUnit(f.Target.Value, f.Unit)
}

// withUnit keeps three significant digits, or all of a whole part that has more.
func withUnit(value float64, unit string) string {
	number := strconv.FormatFloat(value, 'g', 3, 64)
	if math.Abs(value) >= 100 {
		number = strconv.FormatFloat(value, 'f', 0, 64)
	}
	if unit == "×" || unit == "%" {
		return number + unit
	}
	return strings.TrimSpace(number + " " + unit)
}
