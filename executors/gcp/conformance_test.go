//go:build conformance

package gcp

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

func sharedFiles(t *testing.T, pattern string) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("KEDGE_SHARED"), pattern))
	if len(paths) == 0 {
		t.Fatalf("KEDGE_SHARED must name the folder of reference material, with %s in it", pattern)
	}
	files := map[string]string{}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[path] = string(content)
	}
	return files
}

func sharedFile(t *testing.T, path string) (content string) {
	t.Helper()
	for _, content = range sharedFiles(t, "clouds/"+path) {
		break
	}
	return content
}

func TestRecordedEventsDecodeAsIndexed(t *testing.T) {
	decoded := 0
	for line := range strings.Lines(sharedFile(t, "events/INDEX.tsv")) {
		row := strings.Split(line, "\t")
		if !strings.HasPrefix(row[0], "gcp/") {
			continue
		}
		decoded++
		events, err := Provider().DecodeEvents([]byte(sharedFile(t, "events/"+row[0])))
		if err != nil || len(events) != 1 || len(events[0].Resources) != 1 {
			t.Errorf("%s: got %+v, %v", row[0], events, err)
			continue
		}
		// Cloud SQL's entries give no full name, so the index has none either.
		event, name := events[0], row[5]
		if strings.HasPrefix(row[4], "sql ") {
			name = "projects/my-project/instances/" + strings.TrimPrefix(name, "my-project:")
		}
		if mention := event.Resources[0]; event.Operation != row[2] || mention.Resource != strings.Replace(row[4], " ", "/", 1) || mention.Name != name ||
			event.Actor != strings.TrimPrefix(row[6], "-") || event.Read != (row[7] == "yes") || event.Account == "" {
			t.Errorf("%s: got %+v", row[0], event)
		}
	}
	if recorded := len(sharedFiles(t, "clouds/events/gcp/*")); decoded != recorded {
		t.Errorf("the index has %d of %d events", decoded, recorded)
	}
}

func TestEveryTopLevelFieldIsDescribedOrRefused(t *testing.T) {
	for _, resource := range resourceTypes() {
		kind := resource.kind.Schema
		header, table, _ := strings.Cut(sharedFile(t, "kinds/gcp/"+strings.Replace(kind.Resource, "/", "-", 1)+".tsv"), "\n")
		if !strings.Contains(header, kind.Group+"/"+kind.Versions[0]+" "+kind.Kind+", plural "+kind.Plural+";") {
			t.Errorf("%s in %v does not match %q", kind.Plural, kind.Versions, header)
		}
		for _, match := range regexp.MustCompile(`(?m)^forProvider\.(\w+)`).FindAllStringSubmatch(table, -1) {
			described := slices.ContainsFunc(model.WrittenFields(&kind), func(f schemas.Field) bool {
				return slices.Contains([]string{f.Name, value(f.Reference).RefField, value(f.Reference).SelectorField}, match[1])
			})
			if described == slices.Contains(kind.Unsupported, match[1]) {
				t.Errorf("%s: %s must be either described or unsupported", kind.Resource, match[1])
			}
		}
	}
}

func TestUpboundManifestsValidate(t *testing.T) {
	kinds := Provider().Configs
	for _, kind := range Provider().Kinds {
		kinds = append(kinds, kind.Schema)
	}
	catalog, placeholder := model.NewCatalog(kinds...), regexp.MustCompile(`\$\{[^}]*}`)
	for _, pattern := range []string{"clouds/examples/gcp/*.yaml", "conformance/render/*/expected.yaml", "conformance/walkthroughs/two-clouds/*.yaml"} {
		admitted := 0
		for file, content := range sharedFiles(t, pattern) {
			documents, _ := manifest.Parse(file, []byte(placeholder.ReplaceAllString(content, "x")))
			for _, document := range documents {
				o := document.Object
				if !slices.ContainsFunc(kinds, func(k schemas.Kind) bool { return k.GroupKind() == o.GroupVersionKind().GroupKind() }) {
					continue
				}
				if o.GetName() == "" {
					o.SetName("rendered")
					o.SetOwnerReferences(nil)
				}
				if _, err := catalog.Admit(o); err != nil {
					t.Errorf("%s:%d: %v", file, document.Line, err)
				}
				admitted++
			}
		}
		if admitted == 0 {
			t.Errorf("%s has nothing of GCP's", pattern)
		}
	}
}
