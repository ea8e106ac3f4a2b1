package cli

import (
	"strings"
	"testing"
)

func TestValidateAccepts(t *testing.T) {
	renamed := strings.Replace(offlineComposition, "function-patch-and-transform", "patcher", 1)
	for name, c := range map[string]struct {
		files    map[string]string
		stdout   string
		warnings []string
	}{
		"a claim before its XRD": {
			files:  map[string]string{"a.yaml": offlineClaim, "b.yaml": offlineComposition, "c.yaml": offlineXRD},
			stdout: "3 objects are valid\n",
		},
		"a cloud's kind": {
			files:  map[string]string{"a.yaml": "{apiVersion: s3.aws.upbound.io/v1beta1, kind: Bucket, metadata: {name: b}, spec: {forProvider: {region: eu-west-1}}}"},
			stdout: "1 object is valid\n",
		},
		"a kind of any other Terraform provider": {
			files:  map[string]string{"a.yaml": "{apiVersion: random.terraform.kedge.io/v1alpha1, kind: Pet, metadata: {name: p}}"},
			stdout: "1 object is valid\n", warnings: []string{"a.yaml:1: Pet p: kind: is not checked"},
		},
		"a function under a name of its own": {
			files:  map[string]string{"a.yaml": renamed, "b.yaml": offlineFunction},
			stdout: "2 objects are valid\n",
		},
		"a function that is not built in": {
			files: map[string]string{"a.yaml": renamed}, stdout: "1 object is valid\n",
			warnings: []string{`warning: a.yaml:8: Composition stores: spec.pipeline[0].functionRef.name: step "compose" cannot run: "patcher" is not built in`},
		},
		"a hold that is over": {
			files: map[string]string{"a.yaml": "{apiVersion: kedge.io/v1alpha1, kind: Hold, metadata: {name: h}, " +
				"spec: {target: {group: s3.aws.upbound.io, kind: Bucket, name: b}, until: '2020-01-01T00:00:00Z', reason: r}}"},
			stdout: "1 object is valid\n", warnings: []string{"spec.until: is in the past"},
		},
		"an object given twice": {
			files:    map[string]string{"a.yaml": offlineClaim, "b.yaml": strings.Replace(offlineClaim, "logs", "logs, namespace: default", 1), "c.yaml": offlineXRD},
			stdout:   "3 objects are valid\n",
			warnings: []string{"warning: b.yaml:1: Store logs: replaces the object of the same name at a.yaml:1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			enterFolder(t, c.files)
			got := runOffline(t, "", "validate", "-f", ".")
			if got.status != 0 || got.stdout != c.stdout {
				t.Errorf("exit status %d and output %q, want 0 and %q", got.status, got.stdout, c.stdout)
			}
			got.wantStderr(t, c.warnings...)
		})
	}
}

func TestValidateRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		stdin string
		want  []string
	}{
		"a value out of bounds": {
			strings.Replace(offlineClaim, "7", "0", 1) + "---\n" + offlineXRD,
			[]string{"<stdin>:5: Store logs: spec.days: 0 is below the minimum of 1", "error: found problems in 1 of 2 objects"},
		},
		"a claim without its XRD": {offlineClaim, []string{`<stdin>:2: Store logs: kind: unknown kind "Store"`}},
		"a policy with a namespace, and a kind as the command line spells it": {
			"{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: p, namespace: shop}, spec: {selector: {kinds: [instance.rds.aws]}}}",
			[]string{"use spec.selector.namespaces", "did you mean Instance.rds.aws.upbound.io?"},
		},
		"a claim whose XRD is broken": {
			offlineClaim + "---\n" + strings.Replace(offlineXRD, "served", "serve", 1),
			[]string{"Store logs: cannot be checked until its XRD xstores.example.org is valid", "did you mean served?"},
		},
		"a slip in a patch": {
			strings.Replace(offlineComposition, "toFieldPath", "toFeldPath", 1),
			[]string{"<stdin>:15: Composition stores: spec.pipeline[0].input.resources[0].patches[0].toFeldPath: unknown field; did you mean toFieldPath?"},
		},
		"a reference into another namespace": {
			offlineClaim + "  writeConnectionSecretToRef: {name: s, namespace: other}\n---\n" + offlineXRD,
			[]string{`an object in namespace "default" cannot reach into "other"`},
		},
		"broken YAML beside a valid object":    {offlineXRD + "---\na: [", []string{"error: <stdin>:20: "}},
		"broken YAML beside an invalid object": {offlineClaim + "---\na: [", []string{"<stdin>:7: ", "unknown kind"}},
		"nothing":                              {"# empty\n", []string{"there are no objects in -"}},
	} {
		t.Run(name, func(t *testing.T) {
			runOffline(t, c.stdin, "validate", "-f", "-").wantFailure(t, c.want...)
		})
	}
}
