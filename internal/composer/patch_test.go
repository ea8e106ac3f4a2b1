package composer_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/kedge/kedge/internal/object"
)

func combined(patchType, to string, from ...any) string {
	return fmt.Sprintf("{type: "+patchType+", toFieldPath: "+to+
		", combine: {strategy: string, string: {fmt: '%%s+%%s'}, variables: [{fromFieldPath: %s}, {fromFieldPath: %s}]}}", from...)
}

func TestEveryPatchType(t *testing.T) {
	input := `environment: {patches: [
			{fromFieldPath: spec.a, toFieldPath: a}, {type: ToEnvironmentFieldPath, fromFieldPath: spec.b, toFieldPath: b},
			` + combined("CombineFromComposite", "ab", "spec.a", "spec.b") + `,
			{type: ToCompositeFieldPath, fromFieldPath: ab, toFieldPath: status.ab}, ` + combined("CombineToComposite", "status.ba", "b", "a") + `]},
		patchSets: [{name: shared, patches: [{fromFieldPath: spec.a}, {fromFieldPath: spec.absent}]}], ` +
		oneResource(`patches: [
			{type: PatchSet, patchSetName: shared},
			{type: ToCompositeFieldPath, fromFieldPath: status.id},
			{type: ToCompositeFieldPath, fromFieldPath: status.conditions},
			{fromFieldPath: status.id, toFieldPath: spec.notUntilTheNextPass},
			{type: ToEnvironmentFieldPath, fromFieldPath: status.id, toFieldPath: id},
			{type: FromEnvironmentFieldPath, fromFieldPath: id, toFieldPath: spec.id},
			`+combined("CombineToEnvironment", "twice", "status.id", "status.id")+`,
			`+combined("CombineFromEnvironment", "spec.fromEnvironment", "twice", "ab")+`,
			`+combined("CombineFromComposite", "spec.fromComposite", "spec.b", "spec.a")+`,
			`+combined("CombineFromComposite", "spec.skipped", "spec.b", "spec.absent")+`,
			`+combined("CombineToComposite", "status.twice", "status.id", "status.id")+`]`)
	for _, mode := range []mode{pipeline, legacy} {
		out := render(t, mode(input), given(t, "a: A, b: B", "status: {id: I, conditions: []}"))
		wantFields(t, out.Resources[0].Object.Object["spec"], "a: A, id: I, fromEnvironment: I+I+A+B, fromComposite: B+A")
		wantFields(t, out.Status, "ab: A+B, ba: B+A, id: I, twice: I+I")
		wantFields(t, out.Context["apiextensions.crossplane.io/environment"],
			"apiVersion: internal.crossplane.io/v1alpha1, kind: Environment, a: A, b: B, ab: A+B, id: I, twice: I+I")
	}
}

func TestLegacyDefaultData(t *testing.T) {
	out := render(t, "environment: {defaultData: {size: 2}}, "+patched("type: FromEnvironmentFieldPath, fromFieldPath: size, toFieldPath: spec.size"), given(t, ""))
	wantFields(t, out.Resources[0].Object.Object["spec"], "size: 2")
}

func writing(base, patch string) string {
	return "resources: [{name: it, base: {apiVersion: v1, kind: Thing, spec: {out: " + base + "}}, patches: [{fromFieldPath: spec.in, " + patch + "}]}]"
}

func TestMergePolicies(t *testing.T) {
	const base, in = "{kept: a, zero: 0, cleared: a, list: [1], deep: {a: a}}", "{kept: b, zero: 1, cleared: '', list: [1, 2], deep: {b: b}}"
	for _, c := range []struct {
		mode                  mode
		policy, base, in, out string
	}{
		{pipeline, "toFieldPath: Replace", base, in, in},
		{pipeline, "toFieldPath: MergeObjects", base, in, "{kept: a, zero: 1, cleared: a, list: [1], deep: {a: a, b: b}}"},
		{pipeline, "toFieldPath: MergeObjectsAppendArrays", base, in, "{kept: a, zero: 1, cleared: a, list: [1, 1, 2], deep: {a: a, b: b}}"},
		{pipeline, "toFieldPath: ForceMergeObjects", base, in, "{kept: b, zero: 1, cleared: '', list: [1, 2], deep: {a: a, b: b}}"},
		{pipeline, "toFieldPath: ForceMergeObjectsAppendArrays", "[1, {a: a}]", "[{a: a}, 2, 1]", "[1, {a: a}, 2]"},
		{pipeline, "toFieldPath: AppendArray", "null", "[a]", "[a]"},
		{pipeline, "toFieldPath: MergeObject", "a", "b", "a"},
		{legacy, "mergeOptions: {}", "{a: a, b: a}", "{b: b}", "{a: a, b: b}"},
		{legacy, "mergeOptions: {keepMapValues: true, appendSlice: true}", "{a: a, b: [a]}", "{a: b, b: [b]}", "{a: a, b: [a, b]}"},
	} {
		t.Run(c.policy, func(t *testing.T) {
			out := render(t, c.mode(writing(c.base, "toFieldPath: spec.out, policy: {"+c.policy+"}")), given(t, "in: "+c.in))
			wantFields(t, out.Resources[0].Object.Object["spec"], "out: "+c.out)
		})
	}
}

func TestWildcards(t *testing.T) {
	spec := pipeline(writing("[{tags: {a: a}}, {}, {tags: {b: b}}]", "toFieldPath: 'spec.out[*].tags', policy: {toFieldPath: MergeObjects}"))
	out := render(t, spec, given(t, "in: {c: c}"))
	wantFields(t, out.Resources[0].Object.Object["spec"], "out: [{tags: {a: a, c: c}}, {}, {tags: {b: b, c: c}}]")

	_, err := compile(t, pipeline(writing("[{}]", "toFieldPath: 'spec.out[*].tags'"))).Render(t.Context(), given(t, "in: a"))
	wantText(t, err, "cannot write spec.out[*].tags: [*] reaches only fields that exist")
}

func TestPatchesThatCannotBeApplied(t *testing.T) {
	const (
		required  = "{fromFieldPath: spec.absent, policy: {fromFieldPath: Required}}"
		outward   = "{type: ToCompositeFieldPath, fromFieldPath: status.absent, policy: {fromFieldPath: Required}}"
		failing   = "{fromFieldPath: spec.in.below}"
		reporting = "{type: ToCompositeFieldPath, fromFieldPath: status.conditions.type, toFieldPath: status.x}"
	)
	for name, c := range map[string]struct {
		mode                    mode
		patch                   string
		exists, withheld, ready bool
		warning                 string
	}{
		"a new resource waits for its source":     {pipeline, required, false, true, false, "is withheld: spec.absent of the composite is not set"},
		"an existing one goes on":                 {pipeline, required, true, false, true, "goes without a patch: spec.absent"},
		"a new one has nothing to report yet":     {pipeline, outward, false, false, false, ""},
		"an existing one lacks what it reports":   {pipeline, outward, true, false, true, "status.absent of the observed resource is not set"},
		"legacy leaves an existing one alone":     {legacy, required, true, true, false, "is withheld"},
		"legacy withholds where a patch fails":    {legacy, failing, false, true, false, "the patch at spec.resources[0].patches[0] cannot read spec.in.below"},
		"legacy is unready while a report lacks":  {legacy, outward, true, false, false, "goes without a patch"},
		"legacy is unready while a report breaks": {legacy, reporting, true, false, false, "status.conditions is not an object"},
	} {
		t.Run(name, func(t *testing.T) {
			in := given(t, "in: "+secret, "metadata: {name: it-1}, "+isReady)
			if !c.exists {
				in.Observed = nil
			}
			out := render(t, c.mode(oneResource("patches: ["+c.patch+", {type: ToCompositeFieldPath, fromFieldPath: metadata.name, toFieldPath: status.name}]")), in)
			if (out.Withheld["it"] != "") != c.withheld || (len(out.Resources) == 0) != c.withheld {
				t.Errorf("withheld %v and desired %v", out.Withheld, out.Resources)
			}
			if out.Ready != c.ready || slices.Contains(out.Unready, "it") == c.ready || (len(out.Results) == 0) != (c.warning == "") {
				t.Errorf("ready %v, unready %v, results %v", out.Ready, out.Unready, out.Results)
			}
			wantText(t, out.Results, c.warning)
			if c.exists {
				wantFields(t, out.Status, "name: it-1")
			}
		})
	}
}

func TestRequiredEnvironmentPatchIsFatal(t *testing.T) {
	_, err := compile(t, pipeline("environment: {patches: [{fromFieldPath: spec.a, policy: {fromFieldPath: Required}}]}")).Render(t.Context(), given(t, ""))
	wantText(t, err, `environment.patches[0]: step "first": spec.a of the composite is not set`)
}

func TestLaterStepsBuildOnEarlierOnes(t *testing.T) {
	first := step("first", patched("fromFieldPath: spec.a, policy: {fromFieldPath: Required}"))
	steps := func(second string) string { return "pipeline: [" + first + ", " + step("second", second) + "]" }
	const amending = "resources: [{name: it, patches: [{fromFieldPath: spec.b}]}]"

	wantFields(t, render(t, steps(amending), given(t, "a: A, b: B")).Resources[0].Object.Object["spec"], "a: A, b: B")
	if out := render(t, steps(amending), given(t, "b: B")); len(out.Resources) > 0 || out.Withheld["it"] == "" {
		t.Errorf("a withheld resource did not stay so: %+v", out)
	}
	out := render(t, steps(patched("fromFieldPath: spec.b")), given(t, "b: B"))
	if len(out.Withheld) > 0 || object.String(out.Resources[0].Object, "spec", "b") != "B" {
		t.Errorf("a base did not replace the withheld resource: %+v", out)
	}
	_, err := compile(t, steps("resources: [{name: other}]")).Render(t.Context(), given(t, ""))
	wantText(t, err, `step "second": resource "other" has no base`)
}
