//go:build conformance

package cli

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// beyondBuiltIns finds what a case may need and kedge does not have.
var beyondBuiltIns = regexp.MustCompile(`name: \S*function-(go-templating|environment-configs|extra-resources|sequencer|cel-filter)|(?m)^    environmentConfigs:`)

// sameCause gives kedge's words for the failures in the corpus, whose own wording is not binding.
var sameCause = map[string]string{
	"error-pt-map-key-missing":     `patches[0]: step "patch-and-transform": resource "settings": cannot transform spec.size of the composite: transforms[0]: the value is not a key of the map`,
	"error-pt-string-type-missing": "spec.pipeline[0].input.resources[0].patches[0].transforms[0].string.type: is required",
}

func TestRenderCorpus(t *testing.T) {
	compositions, _ := filepath.Glob(filepath.Join(os.Getenv("KEDGE_SHARED"), "conformance", "render", "*", "composition.yaml"))
	if len(compositions) == 0 {
		t.Fatal("KEDGE_SHARED must name the folder of reference material, with cases in conformance/render")
	}
	for _, composition := range compositions {
		folder := filepath.Dir(composition)
		t.Run(filepath.Base(folder), func(t *testing.T) { checkRenderCase(t, folder) })
	}
}

func checkRenderCase(t *testing.T, folder string) {
	path := func(name string) string { return filepath.Join(folder, name) }
	read := func(name string) string {
		text, _ := os.ReadFile(path(name))
		return string(text)
	}
	args := []string{"render", path("xr.yaml"), path("composition.yaml"), "--include-function-results", "--include-context"}
	for flag, name := range map[string]string{"--xrd": "xrd.yaml", "--observed-resources": "observed.yaml"} {
		if read(name) != "" {
			args = append(args, flag, path(name))
		}
	}
	got := runOffline(t, "", args...)
	switch {
	case beyondBuiltIns.MatchString(read("composition.yaml")):
		t.Log("needs what is not built in")
		got.wantFailure(t, "is not built in")
	case read("expected-error.txt") != "":
		got.wantFailure(t, cmp.Or(sameCause[filepath.Base(folder)], "a cause that sameCause does not list yet"))
	case got.status != 0:
		t.Errorf("render failed:\n%s", got.stderr)
	default:
		if diff := gocmp.Diff(withoutWording(t, read("expected.yaml")), withoutWording(t, got.stdout)); diff != "" {
			t.Errorf("(-crossplane +kedge):\n%s", diff)
		}
	}
}

// withoutWording parses an output, less the wording of its results.
func withoutWording(t *testing.T, output string) []map[string]any {
	var documents []map[string]any
	for _, o := range parseObjects(t, output) {
		if o.GetKind() == "Result" && strings.HasPrefix(o.GetAPIVersion(), "render.") {
			unstructured.RemoveNestedField(o.Object, "message")
		}
		documents = append(documents, o.Object)
	}
	return documents
}
