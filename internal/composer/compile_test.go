package composer_test

import (
	"errors"
	"testing"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
)

func patched(patch string) string { return oneResource("patches: [{" + patch + "}]") }

func transformed(transforms string) string {
	return patched("fromFieldPath: spec.in, toFieldPath: spec.out, transforms: [" + transforms + "]")
}

func TestCompileRefuses(t *testing.T) {
	const combine = "type: CombineFromComposite, combine: {strategy: string, string: {fmt: '%s'}, variables: "
	for _, c := range []struct{ spec, want string }{
		{"mode: Pipeline", "spec.pipeline: needs at least one entry"},
		{"pipeline: [{step: a, functionRef: {name: function-patch-and-transform}}]", "spec.pipeline[0].input: is required"},
		{"pipeline: [{step: a, functionRef: {name: function-auto-ready}, input: {celHealthCheckCustomization: {_v1_Pod: 'object.'}}}]", "_v1_Pod: is not valid CEL"},
		{pipeline(""), "input: does nothing"},
		{pipeline("resource: []"), "spec.pipeline[0].input.resource: unknown field; did you mean resources?"},
		{pipeline("resources: [{" + thing + "}]"), "resources[0].name: is required"},
		{pipeline("resources: [{name: a, base: {kind: Thing}}]"), "resources[0].base.apiVersion: is required"},
		{pipeline(oneResource("patches: {fromFieldPath: a}")), "patches: is an object, but must be a list"},
		{pipeline(patched("type: FromCompositePath")), "patches[0].type: \"FromCompositePath\" is not allowed"},
		{pipeline(patched("toFieldPath: a")), "patches[0].fromFieldPath: is required for type FromCompositeFieldPath"},
		{pipeline(patched("fromFieldPath: a..b")), "patches[0].fromFieldPath: \"a..b\" is not a field path"},
		{pipeline(patched("fromFieldPath: a, toFieldPath: 'a[9999]'")), "toFieldPath: has an index above the limit"},
		{pipeline(patched("fromFieldPath: a, policy: {mergeOptions: {}}")), "mergeOptions: belongs to spec.resources mode"},
		{pipeline(patched("type: CombineFromComposite, toFieldPath: a")), "patches[0].combine: is required"},
		{pipeline(patched(combine + "[{fromFieldPath: a}]}")), "patches[0].toFieldPath: is required"},
		{pipeline(patched(combine + "[]}, toFieldPath: a")), "variables: needs at least one"},
		{pipeline("patchSets: [{name: common}], " + patched("type: PatchSet, patchSetName: comon")), `patchSetName: there is no patch set "comon"; did you mean common?`},
		{pipeline(patched("type: PatchSet, patchSetName: common")), "add it to patchSets"},
		{pipeline("patchSets: [{name: a, patches: [{type: PatchSet, patchSetName: a}]}], " + oneResource("")), "patchSets[0].patches[0].type: a patch set cannot hold another"},
		{pipeline("environment: {patches: [{type: CombineToEnvironment}]}"), "environment.patches[0].type: "},
		{pipeline("writeConnectionSecretToRef: {patches: [{fromFieldPath: a}]}, " + oneResource("")), "toFieldPath: must be name or namespace"},
		{pipeline(transformed("{type: strng}")), "transforms[0].type: \"strng\" is not allowed; did you mean string?"},
		{pipeline(transformed("{type: convert}, {type: string, string: {type: Format}}")), "transforms[0].convert: is required for type convert"},
		{pipeline(transformed("{type: map, map: {}}")), "transforms[0].map: is empty"},
		{pipeline(transformed("{type: math, math: {multiply: 2}}")), "math.type: is required"},
		{pipeline(transformed("{type: math, math: {type: ClampMin, clampMax: 2}}")), "math.clampMin: is required for type ClampMin"},
		{pipeline(transformed("{type: match, match: {patterns: [{type: regexp, regexp: '('}]}}")), "patterns[0].regexp: is not a regular expression"},
		{pipeline(transformed("{type: string, string: {type: Regexp, regexp: {match: a, group: 1}}}")), "group: the expression has no group 1"},
		{pipeline(oneResource("readinessChecks: [{type: MatchString, fieldPath: a}]")), "readinessChecks[0].matchString: is required"},
		{pipeline(oneResource("connectionDetails: [{name: a, value: b}]")), "connectionDetails[0].type: is required"},
		{legacy("resources: [{name: a}]"), "spec.resources[0].base: is required"},
		{legacy("resources: [{name: resource-1, " + thing + "}, {" + thing + "}]"), `spec.resources[1].name: an earlier resource is also called "resource-1"`},
		{legacy(patched("fromFieldPath: a, policy: {toFieldPath: MergeObjects}")), "belongs to Pipeline mode"},
		{legacy(oneResource("connectionDetails: [{value: b}]")), "connectionDetails[0].name: is required"},
	} {
		_, err := composer.Compile(composition(t, c.spec), nil)
		if _, ok := errors.AsType[model.Problems](err); !ok {
			t.Errorf("%s: the error is a %T", c.spec, err)
		}
		wantText(t, err, c.want)
	}
}

func TestCompileWarns(t *testing.T) {
	format := func(text string) string { return "{type: string, string: {type: Format, fmt: '" + text + "'}}" }
	for _, c := range []struct{ spec, want string }{
		{pipeline(transformed(format("%05d"))), "string.fmt: %d prints %!d(float64=…)"},
		{pipeline(transformed("{type: convert, convert: {toType: int}}, {type: math, math: {type: Multiply, multiply: 2}}, " + format("%d"))), ""},
		{legacy(transformed(format("%d%%!"))), ""},
		{legacy(transformed(format("%s-%s"))), "does not fit the 1 value(s)"},
		{pipeline(transformed("{type: string, string: {type: Join, join: {separator: ', '}}}")), `leaves "," at the end`},
		{pipeline(transformed("{type: match, match: {patterns: [{type: literal, literal: a}], fallbackTo: Input, fallbackValue: 1}}")), "conflicts with fallbackTo"},
		{pipeline(oneResource("readinessChecks: [{type: MatchInteger, fieldPath: a, matchInteger: 1}]")), "MatchInteger never passes"},
		{pipeline("resources: [{name: a, " + thing + "}, {name: a, " + thing + "}]"), "replaces an earlier resource"},
		{legacy(patched("type: ToCompositeFieldPath, fromFieldPath: metadata.name")), "status, spec, labels and annotations are saved"},
		{pipeline(patched("type: ToCompositeFieldPath, fromFieldPath: spec.size")), "only the composite's status is saved"},
		{steps(builtIn("environment-configs", "spec: {defaultData: {a: 1}}")), "defaultData: has no effect without environmentConfigs"},
		{legacy("resources: [{" + thing + "}]"), "known by its position, as resource-0"},
	} {
		warnings := compile(t, c.spec).Warnings()
		if c.want == "" && len(warnings) > 0 {
			t.Errorf("%s: %v", c.spec, warnings)
		}
		wantText(t, warnings, c.want)
	}
}

func TestFunctionsAreKnownByPackageThenByName(t *testing.T) {
	functions := []*object.Object{
		parse(t, "metadata: {name: mine}, spec: {package: 'example.org:5000/x/function-auto-ready:v1@sha256:ab'}"),
		parse(t, "metadata: {name: function-auto-ready}, spec: {package: 'example.org/function-kcl:v1'}"),
	}
	for name, want := range map[string]string{
		"mine":                                   "",
		"crossplane-contrib-function-auto-ready": "",
		"function-auto-ready":                    "is the package example.org/function-kcl:v1, which is not built in",
		"function-python":                        `"function-python" is not built in`,
	} {
		program, err := composer.Compile(composition(t, "pipeline: [{step: a, functionRef: {name: "+name+"}}]"), functions)
		if err != nil {
			t.Fatal(err)
		}
		wantText(t, program.Warnings(), want)
		_, err = program.Render(t.Context(), given(t, ""))
		if (err == nil) != (want == "") {
			t.Errorf("%s: Render gave %v", name, err)
		}
		wantText(t, err, want)
	}
}

func TestBuiltIn(t *testing.T) {
	for pkg, want := range map[string]bool{
		"example.org/contrib/function-patch-and-transform:v0.9.0": true,
		"function-auto-ready":                        true,
		"example.org/function-auto-ready@sha256:abc": true,
		"example.org/function-auto-ready/other:v1":   false,
		"example.org/function-auto-ready-2:v1":       false,
		"":                                           false,
	} {
		if composer.BuiltIn(pkg) != want {
			t.Errorf("BuiltIn(%q) is not %v", pkg, want)
		}
	}
}
