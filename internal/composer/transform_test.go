package composer_test

import (
	"strings"
	"testing"
)

func text(fields string) string { return "{type: string, string: {" + fields + "}}" }

func convert(fields string) string { return "{type: convert, convert: {toType: " + fields + "}}" }

func math(fields string) string { return "{type: math, math: {" + fields + "}}" }

func match(fields string) string {
	return "{type: match, match: {patterns: [{type: literal, literal: ab, result: 1}, {type: regexp, regexp: b, result: [two]}], " + fields + "}}"
}

func TestTransforms(t *testing.T) {
	for _, c := range []struct {
		mode                mode
		in, transforms, out string
	}{
		{pipeline, "a", "{type: map, map: {a: {size: 2}, b: 3}}", "{size: 2}"},
		{pipeline, "a", "{type: map, map: {a: null}}", "null"},
		{legacy, "a", "{type: map, map: {a: 2}}, " + text("fmt: '%d'"), "'%!d(float64=2)'"},
		{pipeline, "ab", match(""), "1"},
		{pipeline, "cbc", match(""), "[two]"},
		{pipeline, "c", match(""), "null"},
		{pipeline, "c", match("fallbackValue: false"), "false"},
		{pipeline, "c", match("fallbackTo: Input"), "c"},
		{legacy, "a", "{type: match, match: {patterns: [{literal: a, result: b}]}}", "b"},

		{pipeline, "1.5", math("type: Multiply, multiply: 3"), "4.5"},
		{legacy, "3", math("multiply: 2") + ", " + text("fmt: '%d'"), "'6'"},
		{pipeline, "2.9", math("type: ClampMax, clampMax: 2"), "2.9"},
		{pipeline, "3", math("type: ClampMax, clampMax: 2"), "2"},
		{pipeline, "1.9", math("type: ClampMin, clampMin: 2"), "2"},
		{legacy, "1", math("type: ClampMin, clampMin: 2"), "2"},

		{pipeline, "8080", text("type: Format, fmt: '%d'"), "'%!d(float64=8080)'"},
		{pipeline, "1000000", text("type: Format, fmt: '%v'"), "'1e+06'"},
		{legacy, "1000000", text("fmt: '%v'"), "'1000000'"},
		{pipeline, "1000000", convert("string"), "'1000000'"},
		{pipeline, "aB", text("type: Convert, convert: ToUpper"), "AB"},
		{pipeline, "aB", text("type: Convert, convert: ToLower"), "ab"},
		{pipeline, "true", text("type: Convert, convert: ToBase64"), "dHJ1ZQ=="},
		{pipeline, "Yf8=", text("type: Convert, convert: FromBase64"), `"a\uFFFD"`},
		{pipeline, "{b: 1, a: <}", text("type: Convert, convert: ToJson"), `'{"a":"\u003c","b":1}'`},
		{pipeline, "abc", text("type: Convert, convert: ToSha1"), "a9993e364706816aba3e25717850c26c9cd0d89d"},
		{pipeline, "abc", text("type: Convert, convert: ToAdler32"), "'38600999'"},
		{pipeline, "aab", text("type: TrimPrefix, trim: a"), "ab"},
		{pipeline, "abb", text("type: TrimSuffix, trim: b"), "ab"},
		{pipeline, "a.b.c", text("type: Replace, replace: {search: ., replace: ''}"), "abc"},
		{pipeline, "a1b2", text("type: Regexp, regexp: {match: '([a-z])[0-9]', group: 1}"), "a"},
		{pipeline, "[a, 1]", text("type: Join, join: {separator: ', '}"), "'a, 1,'"},
		{legacy, "[a, 1]", text("type: Join, join: {separator: ', '}"), "'a, 1'"},
		{pipeline, "[]", text("type: Join, join: {separator: ', '}"), "''"},

		{pipeline, "-7.9", convert("int"), "-7"},
		{pipeline, "'010'", convert("int64"), "10"},
		{pipeline, "2", convert("bool"), "false"},
		{legacy, "1", convert("bool"), "true"},
		{pipeline, "true", convert("float64"), "1"},
		{pipeline, "1Ki", convert("float64, format: quantity"), "1024"},
		{pipeline, `'{"a": [1]}'`, convert("object, format: json"), "{a: [1]}"},
	} {
		t.Run(c.transforms, func(t *testing.T) {
			out := render(t, c.mode(transformed(c.transforms)), given(t, "in: "+c.in))
			if len(out.Resources) != 1 {
				t.Fatal(out.Results)
			}
			wantFields(t, out.Resources[0].Object.Object["spec"], "out: "+c.out)
		})
	}
}

func TestTransformsFailWithoutQuotingTheValue(t *testing.T) {
	for _, c := range []struct{ in, transforms, want string }{
		{secret, "{type: map, map: {b: 1, a: 2}}", "transforms[0]: the value is not a key of the map, which has a, b"},
		{"1", "{type: map, map: {'1': 1}}", "map takes a string, but the value is a number"},
		{"[" + secret + "]", match(""), "match takes a string, but the value is a list"},
		{secret, match("fallbackTo: Input, fallbackValue: 1"), "no pattern matches"},
		{secret, math("type: Multiply, multiply: 2"), "math takes a number"},
		{secret, math("type: ClampMin, clampMin: 2"), "math takes a number"},
		{"1.0e+308", math("type: Multiply, multiply: 10"), "not a number that can be stored"},
		{"'9000000000000000000'", convert("int") + ", " + math("type: Multiply, multiply: 2"), "transforms[1]: the result is not a number"},
		{secret, text("type: Convert, convert: FromBase64"), "not base64"},
		{secret, text("type: Regexp, regexp: {match: ^x}"), `does not match "^x"`},
		{secret, text("type: Join, join: {}"), "Join takes a list"},
		{"a", strings.Repeat(text("type: Replace, replace: {search: a, replace: aaaaaaaaaa}")+", ", 12), "longer than 1 MiB"},
		{"a", strings.Repeat(text("type: Format, fmt: '%[1]s%[1]s%[1]s%[1]s'")+", ", 20), "longer than 1 MiB"},
		{secret, convert("int"), "not a whole number"},
		{secret, convert("bool"), "not true or false"},
		{"NaN", convert("float64"), "not a number"},
		{"'1e-999999999'", convert("float64, format: quantity"), "not a quantity"},
		{secret, convert("array, format: json"), "not a JSON array"},
		{secret, convert("object"), "cannot turn string into object with format none"},
		{"null", convert("string"), "but the value is null"},
	} {
		_, err := compile(t, pipeline(transformed(c.transforms))).Render(t.Context(), given(t, "in: "+c.in))
		wantText(t, err, `spec.pipeline[0].input.resources[0].patches[0]: step "first": resource "it": cannot transform spec.in of the composite`)
		wantText(t, err, c.want)
	}
}
