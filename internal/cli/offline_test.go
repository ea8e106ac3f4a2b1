package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
)

const (
	offlineXRD = `apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xstores.example.org}
spec:
  group: example.org
  names: {kind: XStore, plural: xstores}
  claimNames: {kind: Store, plural: stores}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        properties:
          spec:
            properties:
              region: {type: string, default: eu-west-1}
              days: {type: integer, minimum: 1}
`
	offlineComposition = `apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: stores}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: XStore}
  pipeline:
  - step: compose
    functionRef: {name: function-patch-and-transform}
    input:
      resources:
      - name: bucket
        base: {apiVersion: s3.aws.upbound.io/v1beta1, kind: Bucket}
        patches:
        - fromFieldPath: spec.region
          toFieldPath: spec.forProvider.region
          policy: {fromFieldPath: Required}
        - type: ToCompositeFieldPath
          fromFieldPath: status.atProvider.arn
          toFieldPath: status.arn
`
	offlineComposite = "apiVersion: example.org/v1\nkind: XStore\nmetadata: {name: logs}\nspec:\n  days: 7\n"
	offlineClaim     = "apiVersion: example.org/v1\nkind: Store\nmetadata: {name: logs}\nspec:\n  days: 7\n"
	offlineFunction  = "apiVersion: pkg.crossplane.io/v1\nkind: Function\nmetadata: {name: patcher}\nspec: {package: example.org/mirror/function-patch-and-transform:v1}\n"
)

// enterFolder makes the test run in a new folder that holds the files.
func enterFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

type offlineRun struct {
	status         int
	stdout, stderr string
}

func runOffline(t *testing.T, stdin string, args ...string) offlineRun {
	var stdout, stderr strings.Builder
	status := Run(t.Context(), args, Streams{In: strings.NewReader(stdin), Out: &stdout, Err: &stderr})
	return offlineRun{status, stdout.String(), stderr.String()}
}

func (r offlineRun) wantFailure(t *testing.T, fragments ...string) {
	t.Helper()
	if r.status != 1 || r.stdout != "" {
		t.Errorf("exit status %d and output %q, want 1 and none", r.status, r.stdout)
	}
	r.wantStderr(t, fragments...)
}

func (r offlineRun) wantStderr(t *testing.T, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(r.stderr, fragment) {
			t.Errorf("standard error lacks %q:\n%s", fragment, r.stderr)
		}
	}
	if len(fragments) == 0 && r.stderr != "" {
		t.Errorf("standard error is not empty:\n%s", r.stderr)
	}
}

func parseObjects(t *testing.T, text string) []*object.Object {
	t.Helper()
	documents, err := manifest.Parse("output", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	objects := make([]*object.Object, len(documents))
	for i, document := range documents {
		objects[i] = document.Object
	}
	return objects
}
