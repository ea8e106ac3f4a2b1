package composer_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/model"
)

// scribble changes every part of a value that can be changed in place.
func scribble(value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			scribble(child)
		}
		if value != nil {
			value["scribbled"] = true
		}
	case []any:
		for i, child := range value {
			scribble(child)
			value[i] = "scribbled"
		}
	}
}

func TestRendersShareNothing(t *testing.T) {
	input := `resources: [{name: it, base: {apiVersion: v1, kind: Thing, spec: {list: [a]}},
		connectionDetails: [{name: password, type: FromConnectionSecretKey, fromConnectionSecretKey: password}],
		patches: [{fromFieldPath: spec.tags}, {fromFieldPath: spec.size, transforms: [{type: map, map: {big: {cpus: [1]}}}]},
			{type: ToCompositeFieldPath, fromFieldPath: status.seen}, {type: ToEnvironmentFieldPath, fromFieldPath: status.seen}]}]`
	for _, mode := range []mode{pipeline, legacy} {
		newInput := func() composer.Input { return given(t, "tags: {a: [b]}, size: big", "status: {seen: {a: [b]}}") }
		program, in, want := compile(t, mode(input)), newInput(), render(t, mode(input), newInput())
		var renders sync.WaitGroup
		for range 4 {
			renders.Go(func() {
				for range 2 {
					got, err := program.Render(t.Context(), in)
					if diff := cmp.Diff(want, got); err != nil || diff != "" {
						t.Errorf("%v\n%s", err, diff)
						return
					}
					scribble([]any{got.Status, got.Context, got.Resources[0].Object.Object})
					clear(got.Connection["password"])
				}
			})
		}
		renders.Wait()
		if diff := cmp.Diff(newInput(), in); diff != "" {
			t.Errorf("the input changed:\n%s", diff)
		}
	}
}

func TestRenderStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := compile(t, oneResource("")).Render(ctx, given(t, "")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func flowValues(depth int) *rapid.Generator[string] {
	scalars := rapid.SampledFrom([]string{"null", "0", "1", "1.5", "true", "''", secret, "[]", "{}"})
	if depth == 0 {
		return scalars
	}
	inner := flowValues(depth - 1)
	return rapid.OneOf(scalars,
		rapid.Map(inner, func(value string) string { return "[" + value + "]" }),
		rapid.Map(inner, func(value string) string { return "{a: " + value + "}" }))
}

func TestAnyPatchRendersOrNamesItsFault(t *testing.T) {
	paths := rapid.SampledFrom([]string{"spec.out", "spec.out", "spec.out.a", "'spec.out[1]'", "'spec.out[*]'", "'spec.out[*].a'", "spec..out"})
	policies := rapid.SampledFrom([]string{"Replace", "MergeObjects", "MergeObjectsAppendArrays", "ForceMergeObjects", "ForceMergeObjectsAppendArrays"})
	transforms := rapid.SliceOfN(rapid.SampledFrom([]string{
		match("fallbackTo: Input"), math("type: ClampMax, clampMax: 0"), math("type: Multiply"), convert("int"), convert("object, format: json"),
		text("type: Convert, convert: ToJson"), text("type: Join, join: {separator: é}"), text("type: Regexp"), "{type: map}",
	}), 0, 1)
	rapid.Check(t, func(r *rapid.T) {
		spec := pipeline(writing(flowValues(2).Draw(r, "base"), fmt.Sprintf("toFieldPath: %s, policy: {toFieldPath: %s}, transforms: [%s]",
			paths.Draw(r, "path"), policies.Draw(r, "policy"), strings.Join(transforms.Draw(r, "transforms"), ", "))))
		program, err := composer.Compile(composition(t, spec), nil)
		if err == nil {
			_, err = program.Render(t.Context(), given(t, "in: "+flowValues(2).Draw(r, "in")))
		}
		if err == nil {
			return
		}
		problems, _ := errors.AsType[model.Problems](err)
		if len(problems) == 0 || !strings.HasPrefix(problems[0].Field, "spec.pipeline[0].input.resources[0].patches[0]") || strings.Contains(err.Error(), secret) {
			r.Fatalf("%#v", err)
		}
	})
}

func BenchmarkRenderTenResources(b *testing.B) {
	var resources []string
	in := given(b, "region: eu-west-1, size: small, storage: 20, tags: {team: retail, cost: low}")
	in.Observed = map[string]composer.Observed{}
	for i := range 10 {
		name := fmt.Sprint("resource-", i)
		in.Observed[name] = composer.Observed{Object: parse(b, `status: {id: db-1, conditions: [{type: Ready, status: "True"}]}`)}
		resources = append(resources, `{name: `+name+`,
			base: {apiVersion: example.org/v1, kind: Thing, spec: {forProvider: {engine: postgres, ports: [80, 443], tags: {by: kedge}}}},
			connectionDetails: [{name: id, type: FromFieldPath, fromFieldPath: status.id}],
			patches: [
				{fromFieldPath: spec.region, toFieldPath: spec.forProvider.region},
				{fromFieldPath: spec.size, toFieldPath: spec.forProvider.class, transforms: [{type: map, map: {small: t4g.micro}}]},
				{fromFieldPath: spec.storage, toFieldPath: spec.forProvider.storage, transforms: [`+math("type: Multiply, multiply: 2")+`]},
				{fromFieldPath: spec.tags, toFieldPath: spec.forProvider.tags, policy: {toFieldPath: MergeObjects}},
				`+combined("CombineFromComposite", "spec.forProvider.name", "metadata.name", "spec.region")+`,
				{type: ToCompositeFieldPath, fromFieldPath: status.id, toFieldPath: status.`+name+`}]}`)
	}
	program := compile(b, pipeline("resources: ["+strings.Join(resources, ", ")+"]"))
	b.ReportAllocs()
	for b.Loop() {
		if out, err := program.Render(b.Context(), in); err != nil || !out.Ready || len(out.Resources) != 10 {
			b.Fatal(out, err)
		}
	}
}
