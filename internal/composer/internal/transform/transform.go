// Package transform changes the value that a patch carries. No error here quotes that value.
package transform

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kedge/kedge/internal/composer/internal/pipeline"
	"github.com/kedge/kedge/internal/fieldpath"
	"github.com/kedge/kedge/internal/shape"
)

// Spec is one transform, as written.
type Spec struct {
	Type    string          `json:"type"`
	Map     *map[string]any `json:"map"`
	Match   *matchSpec      `json:"match"`
	Math    *mathSpec       `json:"math"`
	String  *stringSpec     `json:"string"`
	Convert *convertSpec    `json:"convert"`
}

// Schema describes a Spec. In spec.resources mode, which legacy selects, inner types have defaults.
func Schema(legacy bool) shape.Schema {
	typed := func(types []string, fields shape.Fields) shape.Schema {
		fields["type"] = shape.Enum(types...)
		if legacy {
			fields["type"] = shape.Default(fields["type"], types[0])
		}
		return shape.Object(fields, "type")
	}
	pattern := typed([]string{"literal", "regexp"}, shape.Fields{"literal": shape.String, "regexp": shape.String, "result": shape.Any})
	return shape.Object(shape.Fields{
		"type": shape.Enum("map", "match", "math", "string", "convert"),
		"map":  shape.AnyObject,
		"match": shape.Object(shape.Fields{
			"patterns": shape.List(pattern), "fallbackValue": shape.Any, "fallbackTo": shape.Enum("Value", "Input"),
		}),
		"math": typed([]string{"Multiply", "ClampMin", "ClampMax"}, shape.Fields{
			"multiply": shape.Integer, "clampMin": shape.Integer, "clampMax": shape.Integer,
		}),
		"string": typed([]string{"Format", "Convert", "TrimPrefix", "TrimSuffix", "Regexp", "Join", "Replace"}, shape.Fields{
			"fmt": shape.String, "trim": shape.String, "convert": shape.Enum(conversionNames()...),
			"regexp":  shape.Object(shape.Fields{"match": shape.Name, "group": shape.Integer}, "match"),
			"join":    shape.Object(shape.Fields{"separator": shape.String}),
			"replace": shape.Object(shape.Fields{"search": shape.Name, "replace": shape.String}, "search"),
		}),
		"convert": shape.Object(shape.Fields{
			"toType": shape.Enum("string", "int", "int64", "bool", "float64", "object", "array"),
			"format": shape.Enum("none", "quantity", "json"),
		}, "toType"),
	}, "type")
}

// function must not change its input. Its result may share memory with that, or with the Spec.
type function func(input any) (any, error)

// Chain is a patch's transforms, ready to run.
type Chain []function

// Apply passes a value through each transform. The result must be copied before it is changed.
func (c Chain) Apply(value any) (any, error) {
	for i, apply := range c {
		var err error
		if value, err = apply(value); err == nil {
			err = checkLength(value)
		}
		if err != nil {
			return nil, fmt.Errorf("transforms[%d]: %w", i, err)
		}
	}
	return value, nil
}

type compiler struct {
	legacy bool
	found  *pipeline.Findings
	// integer says whether the value can be an int64 at this point of the chain.
	integer bool
}

// Compile prepares the transforms listed at the path. The chain is usable only if nothing failed.
func Compile(specs []Spec, at fieldpath.Path, legacy bool, found *pipeline.Findings) Chain {
	c := compiler{legacy: legacy, found: found, integer: legacy}
	chain := make(Chain, len(specs))
	for i, spec := range specs {
		chain[i] = c.compile(spec, at.Item(i).Child(spec.Type))
		if spec.Type != "math" {
			c.integer = spec.Type == "convert" && spec.Convert != nil && strings.HasPrefix(spec.Convert.ToType, "int")
		}
	}
	return chain
}

func (c *compiler) compile(spec Spec, at fieldpath.Path) function {
	switch {
	case spec.Type == "map" && spec.Map != nil:
		return c.mapping(*spec.Map, at)
	case spec.Type == "match" && spec.Match != nil:
		return c.match(*spec.Match, at)
	case spec.Type == "math" && spec.Math != nil:
		return c.math(*spec.Math, at)
	case spec.Type == "string" && spec.String != nil:
		return c.text(*spec.String, at)
	case spec.Type == "convert" && spec.Convert != nil:
		return spec.Convert.apply
	}
	c.found.Fail(at, "is required for type %s; add it", spec.Type)
	return nil
}

func (c *compiler) regexp(expression string, at fieldpath.Path) *regexp.Regexp {
	compiled, err := regexp.Compile(expression)
	if err != nil {
		c.found.Fail(at, "is not a regular expression: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return compiled
}

func wrongInput(transform, wanted string, input any) error {
	return fmt.Errorf("%s takes %s, but the value is %s", transform, wanted, shape.TypeOf(input))
}
