package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

// templating is a Composition of the example's composite that runs the steps, a template and auto-ready.
func templating(template string, steps ...string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: composing}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1, kind: XDatabase}
  pipeline: [%s
    {step: render, functionRef: {name: function-go-templating}, input: {apiVersion: gotemplating.fn.crossplane.io/v1beta1, kind: GoTemplate, source: Inline, inline: {template: %q}}},
    {step: ready, functionRef: {name: function-auto-ready}}]`, strings.Join(append(steps, ""), ","), template)
}

func templated(name, apiVersion, kind, body string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n  annotations:\n    gotemplating.fn.crossplane.io/composition-resource-name: %s\n%s\n", apiVersion, kind, name, body)
}

func templatedQueue(name, delay string) string {
	return templated(name, "sqs.aws.upbound.io/v1beta1", "Queue", "spec:\n  forProvider:\n    delaySeconds: "+delay)
}

func TestAnEnvironmentConfigReachesResourcesAndItsLossChangesNothing(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	environment := func(delay int) string {
		return fmt.Sprintf("apiVersion: apiextensions.crossplane.io/v1beta1\nkind: EnvironmentConfig\nmetadata: {name: shared}\ndata: {delay: %d}", delay)
	}
	s.apply(example("definition"), example("claim"), templating(
		templatedQueue("q", `{{ (index .context "apiextensions.crossplane.io/environment").delay }}`),
		`{step: env, functionRef: {name: function-environment-configs}, input: {apiVersion: environmentconfigs.fn.crossplane.io/v1beta1, kind: Input,
		  spec: {environmentConfigs: [{type: Reference, ref: {name: shared}}]}}}`))
	expect(t, "stalled while it may yet come", object.Holds(s.shows(orders, "shared"), object.Stalled), false)
	s.apply(environment(1))
	s.delays(map[int64]int{1: 1})
	output, _ := s.diff(environment(2))
	expectText(t, output, "~ spec.forProvider.delaySeconds: 1 -> 2")
	s.apply(environment(2))
	s.delays(map[int64]int{2: 1})

	// Rendering cannot go on, and teardown needs none.
	s.delete("environmentconfig/shared")
	s.shows(orders, "shared")
	s.delays(map[int64]int{2: 1})
	s.delete(orders)
	c.wantCalls("sqs:DeleteQueue", 1)
}

func TestAFailingOrRunawayTemplateChangesNothingAndHarmsNoOtherClaim(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), claim("name: bad", ""), claim("name: good", ""), templating(templatedQueue("q", "1")))
	s.delays(map[int64]int{1: 2})
	s.apply(templating(`{{ if eq .observed.composite.resource.spec.claimRef.name "bad" }}` + "\n{{ range 1000000 }}{{ range 1000000 }}{{ end }}{{ end }}{{ end }}\n" + templatedQueue("other", "2")))
	expectText(t, object.FindCondition(s.shows("database/default/bad", `step "render"`), object.Synced).Message, "line 2")
	s.delays(map[int64]int{1: 1, 2: 1})
	c.wantCalls("sqs:DeleteQueue", 1)
}

func TestARandomPasswordOutlastsARestartAndAnEdit(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(example("definition"), example("claim"), templating(
		templated("login", "v1", "Secret", "  name: login\n  namespace: default\nstringData:\n  password: {{ randAlphaNum 24 | quote }}")))
	s.settled(orders)
	kinds := []string{"composition", "compositionrevision"}
	login, before := s.get("secret/default/login"), s.versions(kinds...)
	s.stop()
	s.start()
	output, status := s.diff(example("claim"), example("definition"))
	expect(t, "a diff", []any{output, status}, []any{"", 0})
	s.apply(strings.Replace(example("claim"), "small", "large", 1))
	s.settled(orders)
	expect(t, "the Secret", s.get("secret/default/login").GetResourceVersion(), login.GetResourceVersion())
	expect(t, "the Composition and its revision", s.versions(kinds...), before)
}

func TestAnEditThatChangesNoResourceWritesNone(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	s.apply(example("definition"), example("claim"), composing(delayed("q", 1)))
	s.settled(orders)
	versions := func() []string { return append(s.versions("queue"), s.get(orders).GetResourceVersion()) }
	composite, before := s.only("xdatabase", ofOrders), versions()
	revision := object.String(s.get(composite), "spec", "compositionRevisionRef", "name")
	s.apply(templating(templatedQueue("q", "1")))
	s.await(composite, "to take the edit", func(o *object.Object) bool {
		return object.String(o, "spec", "compositionRevisionRef", "name") != revision
	})
	expect(t, "the resource and the claim", versions(), before)
}

func TestARenderThatNeverSettlesIsSlowed(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), templating(templatedQueue("q", `{{ add1 (dig "resources" "q" "resource" "spec" "forProvider" "delaySeconds" 0 .observed) }}`)))
	s.shows(orders, "once a minute at most")
	if writes := c.calls("sqs:SetQueueAttributes"); writes > 21 {
		t.Errorf("it was updated %d times", writes)
	}
}

func TestStepConditionsReachTheClaimOnlyIfAskedAndGoWhenUnset(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), templating(`
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ClaimConditions
conditions:
  - {type: Backed, status: "False", reason: NoBackup, message: none yet, target: CompositeAndClaim}
  - {type: Private, status: "True", reason: Hidden, target: Composite}`))
	shown := s.settled(orders)
	expect(t, "on the claim", []string{object.FindCondition(shown, "Backed").Message, object.FindCondition(shown, "Private").Type}, []string{"none yet", ""})
	expect(t, "on the composite", object.Holds(s.get(s.only("xdatabase", ofOrders)), "Private"), true)
	s.apply(templating(templatedQueue("q", "1")))
	s.await(orders, "to lose the condition", func(o *object.Object) bool { return object.FindCondition(o, "Backed").Type == "" })
}

func TestAClaimWithConditionalStepsIsNotReadyBetweenThem(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), templating(templatedQueue("first", "1")+`---
apiVersion: platform.example.org/v1
kind: XDatabase
status:
  host: {{ (getResourceCondition "Ready" (dig "resources" "first" (dict) .observed)).Status | quote }}
{{ if eq (dig "status" "host" "" .observed.composite.resource) "True" }}
`+templatedQueue("second", "2")+"{{ end }}"))
	if output, ok := s.try(example("claim"), "apply", "-f", "-", "--wait"); !ok {
		t.Fatal(output)
	}
	c.wantCalls("sqs:CreateQueue", 2)
}

func TestWhatIsTakenOutOfAClaimOrACompositionLeavesTheResource(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	definition := strings.Replace(example("definition"), "size: {", "ranges: {type: array, items: {type: string}}\n                size: {", 1)
	appending := func(tags string) string {
		return composing(composed("g", "ec2", "SecurityGroup", "forProvider: {tags: {"+tags+"}, ingress: [{protocol: tcp, fromPort: 1, toPort: 1, cidrBlocks: [10.0.0.0/8]}]}") +
			", patches: [{fromFieldPath: spec.ranges, toFieldPath: 'spec.forProvider.ingress[0].cidrBlocks', policy: {mergeOptions: {appendSlice: true}}}]")
	}
	declares := func(want string) {
		t.Helper()
		s.await(s.only("securitygroup", ofOrders), "to declare "+want, func(o *object.Object) bool {
			declared := object.Map(o, "spec", "forProvider")
			return object.Settled(o) && fmt.Sprint(declared["tags"], declared["ingress"].([]any)[0].(map[string]any)["cidrBlocks"]) == want
		})
	}
	s.apply(definition, appending("a: x, b: z"), claim("name: orders", "ranges: [1.1.1.1/32, 2.2.2.2/32]"))
	declares("map[a:x b:z] [10.0.0.0/8 1.1.1.1/32 2.2.2.2/32]")
	s.apply(appending("a: x"), claim("name: orders", "ranges: [2.2.2.2/32]"))
	declares("map[a:x] [10.0.0.0/8 2.2.2.2/32]")
}

func TestALegacyPatchToTheCompositeIsSavedButNeverOverAUsersValue(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), example("claim"), composing(delayed("q", 30)+`, patches: [
		{type: ToCompositeFieldPath, fromFieldPath: metadata.name, toFieldPath: metadata.labels.queue},
		{type: ToCompositeFieldPath, fromFieldPath: spec.forProvider.delaySeconds, toFieldPath: spec.storageGB}]`))
	s.settled(orders)
	composite := s.get(s.only("xdatabase", ofOrders))
	expect(t, "the label", "queue/"+composite.GetLabels()["queue"], s.only("queue", ofOrders))
	expect(t, "the user's value", object.Value(composite, "spec", "storageGB"), 50)
	expectText(t, object.FindCondition(composite, "FunctionResults").Message, "spec.storageGB is not saved")
}

func TestABackgroundClaimGoesBeforeItsResources(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(example("definition"), composing(movable("db", "")), claim("name: orders", "compositeDeletePolicy: Background"), claim("name: patient", "compositeDeletePolicy: Foreground"))
	s.allSettled("instance", 2)
	c.refuse("DeleteDBInstance", 400, "InvalidDBInstanceState", saying("not now"))
	s.requestDeletion("database/default/patient")
	s.delete(orders)
	s.shows("database/default/patient", "Instance")
	expect(t, "databases", len(s.list("instance")), 2)
	c.front.Store(nil)
	s.gone("database/default/patient")
	eventually(t, "the composites to go", func() error { return equal(len(s.list("xdatabase")), 0) })
	expect(t, "databases", len(c.databases()), 0)
}

func TestACompositionOfSeveralOfItsOwnKindStopsShortOfMillions(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	var selves []string
	for i := range 5 {
		selves = append(selves, fmt.Sprintf("name: self%d, base: {apiVersion: platform.example.org/v1, kind: XDatabase}", i))
	}
	s.apply(example("definition"), example("claim"), composing(selves...))
	s.shows(orders, "composes its own kind")
	// The index trails each worker's last write.
	if made := len(s.list("xdatabase")); made > 300 {
		t.Errorf("it made %d composites", made)
	}
	s.delete(orders)
}

func TestANamespacedCompositeGathersItsConnectionDetails(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	s.apply(`
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: apps.platform.example.org}
spec:
  group: platform.example.org
  names: {kind: App, plural: apps}
  defaultCompositionUpdatePolicy: Manual
  versions: [{name: v1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object}}}]`, `
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1, kind: App}
  pipeline:
    - step: patch
      functionRef: {name: function-patch-and-transform}
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources:
          - name: token
            base: {apiVersion: v1, kind: Secret, stringData: {a: b}}
            readinessChecks: [{type: None}]
            connectionDetails: [{name: where, type: FromFieldPath, fromFieldPath: metadata.namespace}]`,
		"apiVersion: platform.example.org/v1\nkind: App\nmetadata: {name: shop, namespace: team}")
	s.connect() // Until the kinds are read again, "app" is short for Argo CD's Application.
	app := s.settled("app/team/shop")
	expect(t, "the detail", s.secret("team/shop-connection", "where"), "team")
	expectText(t, object.String(app, "spec", "crossplane", "compositionRevisionRef", "name"), "app-")
	s.delete("app/team/shop")
	expect(t, "the Secret", s.get("secret/team/shop-connection") == nil, true)
}
