package kubernetes

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

func parse[T any](text string) (parsed T) {
	must(0, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

func parseObject(text string) *object.Object { return &object.Object{Object: parse[document](text)} }

func TestAdmission(t *testing.T) {
	var kinds []schemas.Kind
	for _, kind := range Provider().Kinds {
		kinds = append(kinds, kind.Schema)
	}
	catalog := model.NewCatalog(append(kinds, Provider().Configs...)...)
	const (
		anObject  = "kubernetes.crossplane.io/v1alpha1, kind: Object"
		aRelease  = "helm.crossplane.io/v1beta1, kind: Release"
		aConfig   = "helm.crossplane.io/v1beta1, kind: ProviderConfig"
		namespace = "manifest: {apiVersion: v1, kind: Namespace}"
	)
	for _, c := range [][3]string{
		{anObject, "watch: true, managementPolicy: Observe, forProvider: {" + namespace + "}", ""},
		{anObject, "managementPolicy: Observe, managementPolicies: ['*'], forProvider: {" + namespace + "}", "spec.managementPolicy: is an older way"},
		{anObject, "forProvider: {readiness: {}, " + namespace + "}", "move it to spec.readiness"},
		{anObject, "readiness: {policy: Soon}, forProvider: {" + namespace + "}", "spec.readiness.policy"},
		{anObject, "references: [{patchesFrom: {name: a}}], forProvider: {" + namespace + "}", "spec.references[0].patchesFrom.fieldPath"},
		{anObject, "forProvider: {}", "spec.forProvider.manifest: is required"},
		{anObject, "forProvider: {manifest: 'kind: Namespace'}", "must be one Kubernetes object"},
		{anObject, "forProvider: {manifest: {apiVersion: v1}}", "manifest.kind: is required"},
		{anObject, "forProvider: {manifest: {apiVersion: v1, kind: List, items: []}}", "is a list"},
		{anObject, "forProvider: {manifest: {apiVersion: v1, kind: Pod, metadata: {name: 7}}}", "must be text"},
		{anObject, "forProvider: {manifest: {apiVersion: v1, kind: Pod, metadata: {generateName: a-}}}", "generateName"},
		{anObject, "forProvider: {manifest: {apiVersion: v1, kind: Secret, metadata: {namespace: ''}}}", "the Secret has no name"},
		{aRelease, "rollbackLimit: 3, forProvider: {namespace: a, chart: {name: a, pullSecretRef: {name: '', namespace: ''}}}", ""},
		{aRelease, "forProvider: {chart: {name: a}}", "spec.forProvider.namespace: is required"},
		{aRelease, "forProvider: {namespace: a, chart: {name: a}, valuesFrom: [{configMapKeyRef: {name: a}}]}", "valuesFrom[0].configMapKeyRef"},
		{aConfig, "credentials: {source: Filesystem}", "spec.credentials.source"},
	} {
		_, err := catalog.Admit(parseObject(fmt.Sprintf("{apiVersion: %s, metadata: {name: a}, spec: {%s}}", c[0], c[1])))
		if c[2] != "" {
			expectError(t, err, c[2])
		} else if err != nil {
			t.Errorf("%s: %v", c[1], err)
		}
	}
}

func TestDriftIsToldFromEdits(t *testing.T) {
	const last = `{apiVersion: v1, kind: ConfigMap, metadata: {labels: {a.b/c: x}}, data: {edited: old, drifted: ours, left: theirs}}`
	live := parseObject(`{apiVersion: v1, kind: ConfigMap, metadata: {labels: {a.b/c: z}, resourceVersion: "9"}, data: {edited: old, drifted: theirs, left: theirs}, status: {a: 1}}`)
	predicted := parseObject(`{apiVersion: v1, kind: ConfigMap, metadata: {labels: {a.b/c: x}}, data: {edited: new, drifted: ours, left: ours}}`)
	var got []string
	for _, d := range explain(hiddenIn(live), predicted, live, parseObject(last)) {
		got = append(got, fmt.Sprintf("%s %t", d.Field, d.Moved && !d.Edited))
	}
	expect(t, "differences, and whether each is new drift", got, "[manifest.data.drifted true manifest.data.edited false manifest.data.left false manifest.metadata.labels true]")
}

func TestAValuePatchedFromASecretIsHidden(t *testing.T) {
	fields := parse[objectFields](`{references: [{patchesFrom: {apiVersion: v1, kind: Secret, name: a, fieldPath: data.key}, toFieldPath: "spec.env[0].value"}],
  manifest: {apiVersion: example.org/v1, kind: App, spec: {size: 1}}}`)
	manifest := must(manifestOf(executors.Resource[objectFields]{Name: "a", Want: fields, Inputs: map[executors.Input]any{fields.inputs(objectGroup)[0]: "cHJpdmF0ZQ=="}}))
	expect(t, "the spec", encode(manifest.Object["spec"]), `{"env":[{"value":"cHJpdmF0ZQ=="}],"size":1}`)
	secret := hiddenOf(fields, manifest)
	expect(t, "the status", encode(secret.shown(manifest).Object["spec"]), `{"size":1}`)
	expect(t, "the differences", explain(secret, manifest, parseObject(`{apiVersion: example.org/v1, kind: App, metadata: {name: a}, spec: {size: 1}}`), nil),
		"[{manifest.spec.env [hidden] <nil> false false true}]")
	expect(t, "an error", secret.secretsOf(manifest).hideIn(refusedf("cHJpdmF0ZQ== is private")), "[redacted] is [redacted]")
}

func TestALargeObjectIsShownInPart(t *testing.T) {
	large := parseObject(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: ` + strings.Repeat("x", maxShownBytes) + `}}`)
	expect(t, "the status", encode(hiddenIn(large).shown(large).Object), `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}`)
}

func TestAGuessAllowsForDefaults(t *testing.T) {
	const live = `{spec: {containers: [{name: a, cpu: 500m, pull: Always}], replicas: 2}}`
	for declared, want := range map[string]string{
		`{spec: {containers: [{name: a, cpu: 0.5}], paused: false, selector: {}}}`: "[]",
		`{spec: {containers: [{name: b}], replicas: 3}}`:                           "[spec.containers spec.replicas]",
	} {
		guess := &object.Object{Object: laidOver(parseObject(live).Object, parseObject(declared).Object).(map[string]any)}
		expect(t, declared, differing(guess, parseObject(live)), want)
	}
}

func TestReadiness(t *testing.T) {
	mixed := parseObject(`{status: {phase: Bound, conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False"}]}}`)
	for _, c := range []struct {
		readiness
		of   *object.Object
		want string
	}{
		{readiness{}, parseObject("{}"), ""},
		{readiness{Policy: "DeriveFromObject"}, mixed, ""},
		{readiness{Policy: "DeriveFromObject"}, parseObject("{}"), `"Ready" is not True`},
		{readiness{Policy: "AllTrue"}, mixed, `"Synced" is not True`},
		{readiness{Policy: "AllTrue"}, parseObject("{}"), "no conditions"},
		{readiness{"DeriveFromCelQuery", `object.status.phase == "Bound"`}, mixed, ""},
		{readiness{"DeriveFromCelQuery", `object.status.phase == "Bound"`}, parseObject("{}"), "no such key"},
		{readiness{"DeriveFromCelQuery", `object.status`}, mixed, "is not true"},
	} {
		if got := c.obstacle(t.Context(), c.of); !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%v: got %q, want %q", c.readiness, got, c.want)
		}
	}
}

func TestWhichChangesAreNews(t *testing.T) {
	earlier, later := time.Unix(1, 0), time.Unix(2, 0)
	ours := share{managerPrefix + "a", "Apply", earlier, 50}
	before := sighting{"1", "a", []share{ours}}
	for what, c := range map[string]struct {
		whole bool
		now   sighting
		want  string
	}{
		"another's write, in the same second": {true, sighting{"2", "b", []share{{ours.manager, "Apply", earlier, 40}, {"kubectl-edit", "Update", earlier, 10}}}, "true true kubectl-edit"},
		"a removal":                           {true, sighting{"2", "b", []share{{ours.manager, "Apply", earlier, 40}}}, "true true "},
		"our own write":                       {true, sighting{"2", "b", []share{{ours.manager, "Apply", later, 50}}}, "false false "},
		"an Object's status":                  {true, sighting{"2", "a", []share{ours}}, "true false "},
		"the status of a release's object":    {false, sighting{"2", "a", []share{ours}}, "false false "},
	} {
		event, matters := newsOf(schema.GroupKind{Kind: "Service"}, followed{sighting: before, whole: c.whole}, c.now, false)
		expect(t, what, fmt.Sprintf("%t %t %s", matters, event.ID != "", event.Actor), c.want)
	}
	_, matters := newsOf(object.SecretKind, followed{sighting: before, whole: true}, sighting{"2", "b", before.shares}, false)
	expect(t, "our second write to a release's record within a second", matters, false)
}

func TestAnySpellingOfASecretsFieldIsHidden(t *testing.T) {
	for field, want := range map[string]string{"[data][key]": "[spec.a]", "data": "[spec.a]", "metadata.annotations.copy": "[spec.a]", "metadata": "[spec.a]", "metadata.name": "[]"} {
		expect(t, field, parse[objectFields](`{references: [{patchesFrom: {apiVersion: v1, kind: Secret, name: a, fieldPath: "`+field+`"}, toFieldPath: spec.a}]}`).fromSecrets(), want)
	}
}

func TestAFieldStaysHiddenUntilItsSecretHasGone(t *testing.T) {
	live, due := parseObject(`{data: {a.b: private}}`), []executors.Difference{{Field: "manifest.data"}}
	r := executors.Resource[objectFields]{Want: parse[objectFields](`{references: [{patchesFrom: {apiVersion: v1, kind: Secret, name: a, fieldPath: "data[a.b]"}}]}`)}
	read := func(differences []executors.Difference) string {
		r.Last = &objectFields{Withheld: withheldOf(r, live).after(differences, r.Want.fromSecrets())}
		return encode(r.Last.Withheld.hiddenIn(live).shown(live).Object["data"])
	}
	expect(t, "while its value changes", read(due)+read(nil), "{}{}")
	r.Want.References = nil
	expect(t, "while another manager keeps it", read(nil)+read(nil), "{}{}")
	expect(t, "while an update is due", read(due)+read(due), "{}{}")
	live = parseObject(`{data: {a.b: public}}`)
	expect(t, "once overwritten", read(nil), `{"a.b":"public"}`)
}

func TestAClusterScopedReferentHasNoNamespace(t *testing.T) {
	to := referent{Name: "a", Namespace: "default"}
	expect(t, "a cluster-scoped Object's", to.input(objectGroup, "").Namespace, "")
	expect(t, "a namespaced Object's", to.input(namespacedGroup(objectGroup), "").Namespace, "default")
}
