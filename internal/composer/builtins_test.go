package composer_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
)

const environmentKey = "apiextensions.crossplane.io/environment"

func builtIn(function, input string) string {
	return fmt.Sprintf("{step: %s, functionRef: {name: function-%[1]s}, input: {%s}}", function, input)
}

func steps(each ...string) string { return "pipeline: [" + strings.Join(each, ", ") + "]" }

// among lets a render look up those objects.
func among(t *testing.T, in composer.Input, objects ...string) composer.Input {
	in.Lookup = func(_ context.Context, wanted composer.Selector) (found []*object.Object, _ error) {
		for _, fields := range objects {
			o := parse(t, fields)
			if o.GetKind() == wanted.Kind && (o.GetName() == wanted.Name || wanted.Name == "" && maps.Equal(o.GetLabels(), wanted.Labels)) {
				found = append(found, o)
			}
		}
		return found, nil
	}
	return in
}

func withConfigs(t *testing.T, spec string) composer.Input {
	return among(t, given(t, spec),
		"kind: EnvironmentConfig, metadata: {name: base}, data: {tier: gold, net: {a: 1, b: 1}}",
		"kind: EnvironmentConfig, metadata: {name: g1, labels: {tier: gold}}, data: {rank: 10, net: {b: 2}}",
		"kind: EnvironmentConfig, metadata: {name: g2, labels: {tier: gold}}, data: {rank: 9, net: {b: 3}}",
		"kind: EnvironmentConfig, metadata: {name: one, labels: {tier: '1'}}, data: {rank: 1}",
	)
}

func environmentOf(out composer.Output) map[string]any {
	environment, _ := out.Context[environmentKey].(map[string]any)
	delete(environment, "apiVersion")
	delete(environment, "kind")
	return environment
}

func TestEnvironmentConfigs(t *testing.T) {
	const byTier = "matchLabels: [{key: tier, valueFromFieldPath: spec.tier}]"
	selector := func(fields string) string {
		return "environmentConfigs: [{type: Selector, selector: {" + fields + "}}]"
	}
	for spec, want := range map[string]string{
		"defaultData: {tier: tin, size: 1}, environmentConfigs: [{ref: {name: base}}]":                   "tier: gold, size: 1, net: {a: 1, b: 1}",
		"environmentConfigs: [{ref: {name: g1}, toFieldPath: x.z}]":                                      "x: {z: {rank: 10, net: {b: 2}}}",
		"defaultData: {a: 1}, policy: {resolution: Optional}, environmentConfigs: [{ref: {name: none}}]": "a: 1",
		selector("mode: Multiple, " + byTier):                                                            "rank: 9, net: {b: 3}",
		selector("mode: Multiple, maxMatch: 1, sortByFieldPath: data.rank, " + byTier):                   "rank: 9, net: {b: 3}",
		`environmentConfigs: [{ref: {name: base}}, {type: Selector, selector: {mode: Multiple, matchLabels: [
			{type: FromEnvironmentFieldPath, key: tier, valueFromFieldPath: tier, fromFieldPathPolicy: Optional}]}}]`: "tier: gold, rank: 9, net: {a: 1, b: 3}",
	} {
		wantFields(t, environmentOf(render(t, steps(builtIn("environment-configs", "spec: {"+spec+"}")), withConfigs(t, "tier: gold"))), want)
	}
	for spec, want := range map[string]string{
		"environmentConfigs: [{ref: {name: none}}]":                     `EnvironmentConfig "none" does not exist`,
		"environmentConfigs: [{type: Selector}]":                        "selector: is required for type Selector",
		selector(byTier):                                                "exactly one EnvironmentConfig, and matches 2",
		selector("mode: Multiple, minMatch: 3, " + byTier):              "at least 3",
		selector("matchLabels: [{key: a, valueFromFieldPath: spec.a}]"): "needs spec.a of the composite, which is not set",
	} {
		wantText(t, failureOf(t, steps(builtIn("environment-configs", "spec: {"+spec+"}")), withConfigs(t, "tier: gold")), want)
		wantText(t, failureOf(t, "environment: {"+spec+"}, "+oneResource(""), withConfigs(t, "tier: gold")), want)
	}
	wantFields(t, environmentOf(render(t, "environment: {"+selector(byTier)+"}, "+oneResource(""), withConfigs(t, "tier: 1"))), "rank: 1")
}

func TestLegacyPatchesReachTheCompositesSpec(t *testing.T) {
	input := `environment: {patches: [
		{fromFieldPath: metadata.name, toFieldPath: zone}, {type: ToCompositeFieldPath, fromFieldPath: zone, toFieldPath: "spec.zones[1]"}]}, ` +
		oneResource(`patches: [{fromFieldPath: spec.zones},
		{type: ToCompositeFieldPath, fromFieldPath: id, toFieldPath: metadata.labels.id},
		{type: ToCompositeFieldPath, fromFieldPath: missing, toFieldPath: spec.size}]`)
	in := given(t, "zones: [a], size: 1", "id: db")
	out := render(t, legacy(input), in)
	wantFields(t, out.Patched, "spec: {zones: [a, shop]}, metadata: {labels: {id: db}}")
	wantFields(t, out.Resources[0].Object.Object["spec"], "zones: [a, shop]")
	wantFields(t, in.Composite.Object["spec"], "zones: [a], size: 1")
	if out := render(t, pipeline(input), in); out.Patched != nil {
		t.Errorf("Pipeline mode patched %v", out.Patched)
	}
}

func TestExtraResources(t *testing.T) {
	const kind = "apiVersion: a/v1, kind: EnvironmentConfig, "
	out := render(t, steps(builtIn("extra-resources", `spec: {context: {key: found}, policy: {resolution: Optional}, extraResources: [
		{`+kind+`into: absent, ref: {name: none}},
		{`+kind+`into: best, type: Selector, selector: {maxMatch: 1, sortByFieldPath: data.rank, matchLabels: [{type: Value, key: tier, value: gold}]}}]}`,
	)), withConfigs(t, ""))
	wantFields(t, out.Context, "found: {best: [{kind: EnvironmentConfig, metadata: {name: g2, labels: {tier: gold}}, data: {rank: 9, net: {b: 3}}}]}")
}

func things(names ...string) string {
	for i, name := range names {
		names[i] = "{name: " + name + ", " + thing + "}"
	}
	return step("things", "resources: ["+strings.Join(names, ", ")+"]")
}

func namesOf(out composer.Output) (names []string) {
	for _, resource := range out.Resources {
		names = append(names, resource.Name)
	}
	return names
}

func TestSequencer(t *testing.T) {
	const rule = "rules: [{sequence: [net, db-.*]"
	for _, c := range []struct{ input, net, want string }{
		{rule + "}]", "", "[db-old net] [db-new]"},
		{rule + "}]", isReady, "[db-new db-old net] []"},
		{rule + ", deleteOnly: true}]", "", "[db-new db-old net] []"},
		{rule + ", condition: 'observed.composite.resource.spec.size > 2'}]", "", "[db-new db-old net] []"},
		{"rules: [{sequence: [none, db-new]}]", isReady, "[db-old net] [db-new]"},
		{rule + "}], enableDeletionSequencing: true", "", "[db-old db-old-net-usage net] [db-new]"},
		{rule + ", createOnly: true}], enableDeletionSequencing: true", "", "[db-old net] [db-new]"},
	} {
		in := given(t, "size: 2")
		in.Observed = map[string]composer.Observed{
			"net":    {Object: parse(t, "apiVersion: a/v1, kind: Net, metadata: {name: n1}, "+c.net)},
			"db-old": {Object: parse(t, "apiVersion: a/v1, kind: DB, metadata: {name: d1}")},
		}
		out := render(t, steps(things("net", "db-old", "db-new"), builtIn("sequencer", c.input)), in)
		wantText(t, fmt.Sprint(namesOf(out), slices.Sorted(maps.Keys(out.Withheld))), c.want)
		if strings.Contains(c.want, "usage") {
			wantFields(t, out.Resources[1].Object.Object, `apiVersion: protection.crossplane.io/v1beta1, kind: ClusterUsage, metadata: {name: db-d1-net-n1-62678b-dependency},
				spec: {of: {apiVersion: a/v1, kind: Net, resourceRef: {name: n1}}, by: {apiVersion: a/v1, kind: DB, resourceRef: {name: d1}}, reason: dependency, replayDeletion: false}`)
		}
	}
}

func TestCELFilter(t *testing.T) {
	filtered := func(expression string) string {
		return steps(things("a1", "a2", "b"), builtIn("cel-filter", fmt.Sprintf("filters: [{name: a., expression: %q}]", expression)))
	}
	wantText(t, namesOf(render(t, filtered("observed.composite.resource.spec.size > 2"), given(t, "size: 2"))), "[b]")
	wantText(t, namesOf(render(t, filtered(`"b" in desired.resources && !("x" in context)`), given(t, ""))), "[a1 a2 b]")
	wantText(t, failureOf(t, filtered("1 + 1"), given(t, "")), "filters[0].expression: must give true or false")
	wantText(t, failureOf(t, filtered("observed.composite.resource.spec.size > 2"), given(t, "")), "no such key: size")
	runaway := strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 9) + "true" + strings.Repeat(")", 9)
	wantText(t, failureOf(t, filtered(runaway), given(t, "")), "costs more than the limit")
}

func TestCELHealthChecks(t *testing.T) {
	const inline = "celHealthCheckCustomization: {example.org_v1_Thing: 'object.size == 2'}"
	for _, c := range []struct{ input, observed, want string }{
		{inline, "size: 2", "true 0"},
		{inline, "size: 3", "false 0"},
		{inline, "", "false 1"},
		{"celHealthCheckCustomizationFrom: '[a.b/c].checks'", "size: 3", "true 0"},
		{"celHealthCheckCustomizationFrom: '[a.b/c].checks', " + inline, "size: 3", "false 0"},
	} {
		in := given(t, "", "apiVersion: example.org/v1, kind: Thing, "+c.observed)
		in.Context = parse(t, "a.b/c: {checks: {example_org_v1_Thing: 'object.size > 2'}}").Object
		out := render(t, steps(things("it"), builtIn("auto-ready", c.input)), in)
		wantText(t, fmt.Sprint(out.Ready, len(out.Results)), c.want)
	}
}

func needing(needs, text string) string {
	return strings.Replace(templateStep("first", text), "{", "{"+needs+", ", 1)
}

const (
	login       = "apiVersion: v1, kind: Secret, metadata: {name: login}, data: {password: aHVudGVyMg==}"
	credentials = "credentials: [{name: db, source: Secret, secretRef: {name: login, namespace: a}}]"
)

func TestAStepGetsOnlyItsOwnNeeds(t *testing.T) {
	const needs = credentials + ", requirements: {requiredResources: [{requirementName: r, apiVersion: v1, kind: Secret, name: login}]}"
	show := func(key string) string {
		return statusIs + key + `: {{ hasKey . "credentials" }}-{{ hasKey . "requiredResources" }}`
	}
	out := render(t, steps(needing(needs, show("a")), templateStep("second", show("b"))), among(t, given(t, ""), login))
	wantFields(t, out.Status, "a: true-true, b: false-false")

	for needs, want := range map[string]string{
		credentials: `credentials[0].secretRef: step "first": credential "db" needs the Secret a/login, which does not exist`,
		"credentials: [{name: db, source: Secret}]": "secretRef: is required",
		"requirements: {requiredResource: []}":      "did you mean requiredResources?",
		"requirements: {requiredResources: [{requirementName: r, apiVersion: v1, kind: K, name: a, matchLabels: {a: b}}]}": "has both name and matchLabels",
	} {
		wantText(t, failureOf(t, steps(needing(needs, "#")), given(t, "")), want)
	}
}

func TestSecretsAreMasked(t *testing.T) {
	const said = `{{ $p := (getCredentialData . "db").password }}{{ $said := cat (toString $p) (toString $p | b64enc) $p }}`
	in := among(t, given(t, ""), login)
	wantText(t, failureOf(t, steps(needing(credentials, said+"{{ fail $said }}")), in), "fail: (secret) (secret) (secret)")
	out := render(t, steps(needing(credentials, said+metaKind+"ClaimConditions\nconditions: [{type: A, message: '{{ $said }}'}]")), in)
	wantText(t, out.Conditions[0].Message, "(secret) (secret) (secret)")
}

func TestFaultsOfTheCallerStayItsOwn(t *testing.T) {
	program, in := compile(t, steps(needing(credentials, "#"))), given(t, "", "")
	fault := errors.New("no store for " + secret)
	in.Lookup = func(context.Context, composer.Selector) ([]*object.Object, error) { return nil, fault }
	_, err := program.Render(t.Context(), in)
	wantText(t, err, `step "first": no store for (secret)`)
	if !errors.Is(err, fault) {
		t.Error("the cause is lost")
	}
	in.Lookup = func(context.Context, composer.Selector) ([]*object.Object, error) { panic("broken") }
	_, err = program.Render(t.Context(), in)
	wantText(t, err, "which is a bug: broken")
}

func TestAStepThatNeverSettlesFails(t *testing.T) {
	const growing = metaKind + "ExtraResources\nrequirements: {r{{ .extraResources | default dict | keys | join `` }}: {apiVersion: v1, kind: K}}"
	wantText(t, failureOf(t, templated(growing), given(t, "")), "still asked for other resources after 6 attempts")
}
