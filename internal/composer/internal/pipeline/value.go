package pipeline

import (
	"math"
	"unicode/utf8"

	"github.com/kedge/kedge/internal/jsonvalue"
)

// AsStored returns a deep copy of a JSON value as it would come back from the store: whole
// numbers are int64 and strings are valid UTF-8. So an unchanged render compares as equal.
func AsStored(value any) any {
	return jsonvalue.MapLeaves(value, func(scalar any) any {
		switch typed := scalar.(type) {
		case float64:
			if typed == math.Trunc(typed) && math.Abs(typed) < 1<<63 {
				return int64(typed)
			}
		case string:
			if !utf8.ValidString(typed) {
				return string([]rune(typed))
			}
		}
		return scalar
	})
}

// AsFloats returns a deep copy of a JSON value as a Crossplane function receives it over
// protobuf, in which every number is a float64.
func AsFloats(value any) any {
	return jsonvalue.MapLeaves(value, func(scalar any) any {
		if whole, ok := scalar.(int64); ok {
			return float64(whole)
		}
		return scalar
	})
}
