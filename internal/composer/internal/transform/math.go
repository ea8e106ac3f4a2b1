package transform

import (
	"errors"
	"math"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
)

type mathSpec struct {
	Type     string `json:"type"`
	Multiply *int64 `json:"multiply"`
	ClampMin *int64 `json:"clampMin"`
	ClampMax *int64 `json:"clampMax"`
}

var errOutOfRange = errors.New("the result is not a number that can be stored")

func (c *compiler) math(spec mathSpec, at fieldpath.Path) function {
	switch spec.Type {
	case "ClampMin":
		least, _ := pipeline.Need(spec.ClampMin, at.Child("clampMin"), spec.Type, c.found)
		return clamp(least, math.MaxInt64)
	case "ClampMax":
		most, _ := pipeline.Need(spec.ClampMax, at.Child("clampMax"), spec.Type, c.found)
		return clamp(math.MinInt64, most)
	default:
		factor, _ := pipeline.Need(spec.Multiply, at.Child("multiply"), spec.Type, c.found)
		return multiply(factor)
	}
}

func multiply(factor int64) function {
	return func(input any) (any, error) {
		switch number := input.(type) {
		case int64:
			if _, err := truncate(float64(number) * float64(factor)); err != nil {
				return nil, err
			}
			return number * factor, nil
		case float64:
			return finite(number * float64(factor))
		default:
			return nil, wrongInput("math", "a number", input)
		}
	}
}

// clamp compares the input without its fraction, and leaves one that is in range as it is.
func clamp(least, most int64) function {
	return func(input any) (any, error) {
		var whole float64
		switch number := input.(type) {
		case int64:
			return min(max(number, least), most), nil
		case float64:
			whole = math.Trunc(number)
		default:
			return nil, wrongInput("math", "a number", input)
		}
		switch {
		case whole < float64(least):
			return least, nil
		case whole > float64(most):
			return most, nil
		default:
			return input, nil
		}
	}
}

func finite(number float64) (any, error) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, errOutOfRange
	}
	return number, nil
}

func truncate(number float64) (any, error) {
	if math.Abs(number) >= 1<<63 {
		return nil, errOutOfRange
	}
	return int64(number), nil
}
