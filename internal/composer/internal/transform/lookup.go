package transform

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
)

type matchSpec struct {
	Patterns      []patternSpec `json:"patterns"`
	FallbackValue any           `json:"fallbackValue"`
	FallbackTo    string        `json:"fallbackTo"`
}

type patternSpec struct {
	Type    string  `json:"type"`
	Literal *string `json:"literal"`
	Regexp  *string `json:"regexp"`
	Result  any     `json:"result"`
}

func (c *compiler) mapping(pairs map[string]any, at fieldpath.Path) function {
	if len(pairs) == 0 {
		c.found.Fail(at, "is empty; give it at least one key")
	}
	pairs = pipeline.AsFloats(pairs).(map[string]any)
	return func(input any) (any, error) {
		key, ok := input.(string)
		if !ok {
			return nil, wrongInput("map", "a string", input)
		}
		result, found := pairs[key]
		if !found {
			return nil, fmt.Errorf("the value is not a key of the map, which has %.300s", strings.Join(slices.Sorted(maps.Keys(pairs)), ", "))
		}
		return result, nil
	}
}

func (c *compiler) match(spec matchSpec, at fieldpath.Path) function {
	if len(spec.Patterns) == 0 {
		c.found.Fail(at.Child("patterns"), "needs at least one pattern")
	}
	matches, results := make([]func(string) bool, len(spec.Patterns)), make([]any, len(spec.Patterns))
	for i, pattern := range spec.Patterns {
		matches[i], results[i] = c.pattern(pattern, at.Child("patterns").Item(i)), pipeline.AsFloats(pattern.Result)
	}
	fallback := c.fallback(spec, at)
	return func(input any) (any, error) {
		text, ok := input.(string)
		if !ok {
			return nil, wrongInput("match", "a string", input)
		}
		for i := range matches {
			if matches[i](text) {
				return results[i], nil
			}
		}
		return fallback(input)
	}
}

func (c *compiler) pattern(spec patternSpec, at fieldpath.Path) func(string) bool {
	at = at.Child(spec.Type)
	if spec.Type == "literal" {
		literal, _ := pipeline.Need(spec.Literal, at, spec.Type, c.found)
		return func(text string) bool { return text == literal }
	}
	expression, _ := pipeline.Need(spec.Regexp, at, spec.Type, c.found)
	return c.regexp(expression, at).MatchString
}

func (c *compiler) fallback(spec matchSpec, at fieldpath.Path) function {
	switch {
	case spec.FallbackTo != "Input":
		value := pipeline.AsFloats(spec.FallbackValue)
		return func(any) (any, error) { return value, nil }
	case spec.FallbackValue == nil:
		return func(input any) (any, error) { return input, nil }
	}
	// Crossplane objects only once no pattern matches, so Compositions in use may have both.
	c.found.Warn(at.Child("fallbackValue"), "conflicts with fallbackTo: Input, so a value that matches no pattern fails the render; remove one")
	return func(any) (any, error) {
		return nil, errors.New("no pattern matches, and fallbackValue conflicts with fallbackTo: Input; remove one")
	}
}
