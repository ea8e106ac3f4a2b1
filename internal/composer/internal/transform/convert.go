package transform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"
)

type convertSpec struct {
	ToType string `json:"toType"`
	Format string `json:"format"`
}

// conversion is a pair of types, and the format of the one that is text.
type conversion struct{ from, to, format string }

var conversions = map[conversion]function{
	{"string", "int64", "none"}:       parsing("a whole number", func(text string) (any, error) { return strconv.ParseInt(text, 10, 64) }),
	{"string", "bool", "none"}:        parsing("true or false", func(text string) (any, error) { return strconv.ParseBool(text) }),
	{"string", "float64", "none"}:     parsing("a number", parseFloat),
	{"string", "float64", "quantity"}: parsing("a quantity such as 512Mi", parseQuantity),
	{"string", "object", "json"}:      parsing("a JSON object", parseJSON[map[string]any]),
	{"string", "array", "json"}:       parsing("a JSON array", parseJSON[[]any]),

	{"int64", "string", "none"}:  always(func(number int64) string { return strconv.FormatInt(number, 10) }),
	{"int64", "bool", "none"}:    always(func(number int64) bool { return number == 1 }),
	{"int64", "float64", "none"}: always(func(number int64) float64 { return float64(number) }),

	{"float64", "string", "none"}: always(func(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }),
	{"float64", "bool", "none"}:   always(func(number float64) bool { return number == 1 }),
	{"float64", "int64", "none"}:  func(input any) (any, error) { return truncate(input.(float64)) },

	{"bool", "string", "none"}:  always(strconv.FormatBool),
	{"bool", "int64", "none"}:   always(oneIf[int64]),
	{"bool", "float64", "none"}: always(oneIf[float64]),
}

func (s convertSpec) apply(input any) (any, error) {
	wanted := conversion{to: s.ToType, format: cmp.Or(s.Format, "none")}
	if wanted.to == "int" {
		wanted.to = "int64"
	}
	switch input.(type) {
	case string, bool, int64, float64:
		wanted.from = fmt.Sprintf("%T", input)
	default:
		return nil, wrongInput("convert", "a string, a number or a boolean", input)
	}
	if wanted.from == wanted.to {
		return input, nil
	}
	convert, known := conversions[wanted]
	if !known {
		return nil, fmt.Errorf("convert cannot turn %s into %s with format %s", wanted.from, wanted.to, wanted.format)
	}
	return convert(input)
}

func always[From, To any](convert func(From) To) function {
	return func(input any) (any, error) { return convert(input.(From)), nil }
}

// parsing drops the parser's own error, which quotes the text.
func parsing(wanted string, parse func(string) (any, error)) function {
	return func(input any) (any, error) {
		value, err := parse(input.(string))
		if err != nil {
			return nil, errors.New("the value is not " + wanted)
		}
		return value, nil
	}
}

func oneIf[Number int64 | float64](truth bool) Number {
	if truth {
		return 1
	}
	return 0
}

func parseFloat(text string) (any, error) {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, err
	}
	return finite(number)
}

// hugeExponent finds the quantities that would take the parser minutes, such as 1e-999999999.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

func parseQuantity(text string) (any, error) {
	if hugeExponent.MatchString(text) {
		return nil, errOutOfRange
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return nil, err
	}
	return finite(quantity.AsApproximateFloat64())
}

func parseJSON[T map[string]any | []any](text string) (any, error) {
	var value T
	if err := json.Unmarshal([]byte(text), &value); err != nil || value == nil {
		return nil, err
	}
	return value, nil
}
