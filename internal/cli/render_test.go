package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/internal/object"
)

const observedBucket = `apiVersion: s3.aws.upbound.io/v1beta1
kind: Bucket
metadata:
  name: logs-1
  annotations: {crossplane.io/composition-resource-name: bucket}
status:
  atProvider: {arn: "arn:logs"}
  conditions: [{type: Ready, status: "True"}]
`

func enterRenderFolder(t *testing.T) {
	enterFolder(t, map[string]string{
		"xr.yaml": offlineComposite, "claim.yaml": offlineClaim, "xrd.yaml": offlineXRD,
		"composition.yaml": offlineComposition, "functions.yaml": offlineFunction, "observed.yaml": observedBucket,
	})
}

func TestRenderPrintsWhatCrossplaneDoes(t *testing.T) {
	enterRenderFolder(t)
	const want = `---
apiVersion: example.org/v1
kind: XStore
metadata:
  name: logs
status:
  conditions:
  - lastTransitionTime: "2024-01-01T00:00:00Z"
    message: 'Unready resources: bucket'
    reason: Creating
    status: "False"
    type: Ready
---
apiVersion: s3.aws.upbound.io/v1beta1
kind: Bucket
metadata:
  annotations:
    crossplane.io/composition-resource-name: bucket
  generateName: logs-
  labels:
    crossplane.io/composite: logs
  ownerReferences:
  - apiVersion: example.org/v1
    blockOwnerDeletion: true
    controller: true
    kind: XStore
    name: logs
    uid: ""
spec:
  forProvider:
    region: eu-west-1
`
	renamed := strings.Replace(offlineComposition, "function-patch-and-transform", "patcher", 1)
	for _, args := range [][]string{
		{"render", "xr.yaml", "composition.yaml", "--xrd", "xrd.yaml"},
		{"render", "xr.yaml", "-", "functions.yaml", "--xrd", "xrd.yaml"},
		{"render", ".", ".", ".", "--xrd", "."},
	} {
		got := runOffline(t, renamed, args...)
		got.wantStderr(t)
		if diff := cmp.Diff(want, got.stdout); diff != "" {
			t.Errorf("%v (-want +got):\n%s", args, diff)
		}
	}
}

func TestRenderFlags(t *testing.T) {
	enterRenderFolder(t)
	for name, c := range map[string]struct {
		flags    []string
		stdin    string
		document int
		field    []string
		want     any
		warnings []string
	}{
		"observed status reaches the XR":      {flags: []string{"--xrd=.", "-o", "observed.yaml"}, field: []string{"status", "arn"}, want: "arn:logs"},
		"an observed resource keeps its name": {flags: []string{"--xrd=.", "-o", "observed.yaml"}, document: 1, field: []string{"metadata", "name"}, want: "logs-1"},
		"the full XR has its defaults":        {flags: []string{"--xrd=.", "-x"}, field: []string{"spec", "region"}, want: "eu-west-1"},
		"results are objects":                 {flags: []string{"-r"}, document: 1, field: []string{"severity"}, want: "SEVERITY_WARNING"},
		"the context comes last":              {flags: []string{"-r", "-c"}, document: 2, field: []string{"kind"}, want: "Context"},
		"results are otherwise warnings": {
			field: []string{"kind"}, want: "XStore",
			warnings: []string{`warning: step "compose": resource "bucket" is withheld: spec.region of the composite is not set`},
		},
		"an observed object without a resource name": {
			flags: []string{"--xrd=.", "-o", "-"}, stdin: offlineComposite, document: 1, field: []string{"metadata", "generateName"}, want: "logs-",
			warnings: []string{"composition-resource-name]: is not set, so this object is left out"},
		},
		"an XR that breaks its XRD's rules": {
			flags: []string{"--xrd", "-"}, stdin: strings.Replace(offlineXRD, "minimum: 1", "minimum: 30", 1),
			document: 1, field: []string{"spec", "forProvider", "region"}, want: "eu-west-1",
			warnings: []string{"warning: xr.yaml:5: XStore logs: spec.days: 7 is below the minimum of 30"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := runOffline(t, c.stdin, append([]string{"render", "xr.yaml", "composition.yaml"}, c.flags...)...)
			got.wantStderr(t, c.warnings...)
			objects := parseObjects(t, got.stdout)
			if len(objects) <= c.document || object.Value(objects[c.document], c.field...) != c.want {
				t.Errorf("document %d lacks %v: %v\n%s", c.document, c.field, c.want, got.stdout)
			}
		})
	}
}

func TestRenderRefuses(t *testing.T) {
	enterRenderFolder(t)
	for name, c := range map[string]struct{ args, stdin, want string }{
		"one argument":       {"xr.yaml", "", "see `kedge render --help`"},
		"swapped arguments":  {"composition.yaml xr.yaml", "", "name the XR first and the Composition second"},
		"a claim":            {"claim.yaml composition.yaml", "", "claim.yaml:2: Store logs: kind: is not the XStore.example.org that the Composition composes"},
		"a missing file":     {"nowhere.yaml composition.yaml", "", "nowhere.yaml: no such file"},
		"an empty file":      {"xr.yaml -", "", "-: holds 0 objects, and no Composition"},
		"stdin twice":        {"- -", "", "only one path can be -"},
		"two XRs":            {"- composition.yaml", offlineComposite + "---\n" + offlineComposite, "<stdin>:7: XStore logs: is a second XStore.example.org that the Composition composes, after <stdin>:1"},
		"an XR with no name": {"- composition.yaml", "{apiVersion: example.org/v1, kind: XStore}", "metadata.name: is required"},
		"another kind's XRD": {"xr.yaml composition.yaml --xrd -", strings.Replace(offlineXRD, "XStore", "XShop", 1), "is not the XRD of XStore.example.org"},
		"a broken XRD":       {"xr.yaml composition.yaml --xrd -", strings.Replace(offlineXRD, "served", "serve", 1), "did you mean served?"},
		"a resource twice":   {"xr.yaml composition.yaml -o -", observedBucket + "---\n" + observedBucket, `an earlier object is also called "bucket"`},
		"an unknown function": {
			"xr.yaml -", strings.Replace(offlineComposition, "patch-and-transform", "kcl", 1), `<stdin>:8: Composition stores: spec.pipeline[0].functionRef.name: step "compose" cannot run`,
		},
		"a failing patch": {
			"xr.yaml -", strings.Replace(offlineComposition, "spec.region", "spec.days.x", 1),
			`<stdin>:14: Composition stores: spec.pipeline[0].input.resources[0].patches[0]: step "compose": resource "bucket": cannot read spec.days.x of the composite: spec.days is not an object`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			runOffline(t, c.stdin, strings.Fields("render "+c.args)...).wantFailure(t, c.want)
		})
	}
}
