package mapping

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/internal/jsonvalue"
)

// Changes reports whether a plan gives a value another. What only the apply will tell is no change,
// and nor is an empty value in place of none.
func Changes(prior, planned cty.Value) bool {
	switch {
	case planned != cty.NilVal && !planned.IsKnown():
		return false
	case !present(prior) || !present(planned):
		return !isZero(prior) || !isZero(planned)
	case prior.RawEquals(planned):
		return false
	case !prior.CanIterateElements() || !planned.CanIterateElements() || prior.LengthInt() != planned.LengthInt() || isKeyed(prior) != isKeyed(planned):
		return true
	case isKeyed(planned):
		before := prior.AsValueMap()
		for key, value := range planned.AsValueMap() {
			if old, existed := before[key]; !existed || Changes(old, value) {
				return true
			}
		}
		return false
	case planned.Type().IsSetType():
		return !paired(planned.AsValueSlice(), prior.AsValueSlice(), func(next, old cty.Value) bool { return !Changes(old, next) })
	}
	return !slices.EqualFunc(prior.AsValueSlice(), planned.AsValueSlice(), func(old, next cty.Value) bool { return !Changes(old, next) })
}

func isKeyed(value cty.Value) bool { return value.Type().IsObjectType() || value.Type().IsMapType() }

func isZero(value cty.Value) bool {
	if !present(value) {
		return true
	}
	if value.CanIterateElements() {
		return !value.Type().IsObjectType() && value.LengthInt() == 0
	}
	return value.RawEquals(cty.StringVal("")) || value.RawEquals(cty.False) || value.RawEquals(cty.Zero)
}

// paired reports whether each item of one list has a match of its own in the other.
func paired[T any](some, others []T, match func(one, other T) bool) bool {
	others = slices.Clone(others)
	for _, one := range some {
		at := slices.IndexFunc(others, func(other T) bool { return match(one, other) })
		if at < 0 {
			return false
		}
		others = slices.Delete(others, at, at+1)
	}
	return len(others) == 0
}

// Satisfies guesses, with no provider to ask, whether an observed value is as declared.
func Satisfies(declared, observed any) bool {
	switch declared := declared.(type) {
	case map[string]any:
		have, _ := observed.(map[string]any)
		for name, value := range declared {
			if !Satisfies(value, have[name]) && !strings.HasSuffix(name, secretSuffix) {
				return false
			}
		}
		return len(declared) > 0 || len(have) == 0
	case []any:
		return paired(declared, jsonvalue.Items(observed), Satisfies)
	case string:
		have, _ := observed.(string)
		var wantDocument, haveDocument any
		return declared == have || json.Unmarshal([]byte(declared), &wantDocument) == nil && json.Unmarshal([]byte(have), &haveDocument) == nil && reflect.DeepEqual(wantDocument, haveDocument)
	}
	return number(declared) == number(observed) || fmt.Sprint(declared) == observed
}

func number(value any) float64 {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case float64:
		return value
	case bool:
		if value {
			return 1
		}
	}
	return 0
}
