//go:build conformance

package azure

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

func sharedPath(t *testing.T, path string) string {
	t.Helper()
	root := os.Getenv("KEDGE_SHARED")
	if root == "" {
		t.Fatal("KEDGE_SHARED must name the folder of reference material")
	}
	return filepath.Join(root, path)
}

func sharedTable(t *testing.T, path string) [][]string {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile(sharedPath(t, path))))), "\n")
	return each(lines, func(line string) []string { return strings.Split(line, "\t") })
}

func TestRecordedEventsDecodeAsIndexed(t *testing.T) {
	rows := slices.DeleteFunc(sharedTable(t, "clouds/events/INDEX.tsv"), func(row []string) bool { return !strings.HasPrefix(row[0], "azure/") })
	if len(rows) == 0 {
		t.Fatal("the index has no Azure events")
	}
	for _, row := range rows {
		file, operation, kind, id, actor, reread := row[0], row[2], row[4], row[5], strings.TrimPrefix(row[6], "-"), row[7]
		events, err := Provider().DecodeEvents(must(os.ReadFile(sharedPath(t, "clouds/events/"+file))))
		if err != nil || len(events) != 1 || len(events[0].Resources) != 1 {
			t.Errorf("%s: %+v, %v", file, events, err)
			continue
		}
		event, mention := events[0], events[0].Resources[0]
		if event.Operation != operation || event.Actor != actor || event.Read != (reread == "yes") || event.Time.IsZero() ||
			!strings.HasSuffix(mention.Resource, strings.ReplaceAll(kind, " ", "/")) || "/subscriptions/"+event.Account+"/"+mention.Name != strings.ToLower(id) {
			t.Errorf("%s: got %+v", file, event)
		}
	}
}

func TestEveryUpboundFieldIsDescribedOrRefused(t *testing.T) {
	for _, resource := range resourceTypes() {
		kind := resource.kind.Schema
		rows := sharedTable(t, "clouds/kinds/azure/"+strings.TrimPrefix(strings.ReplaceAll(kind.Resource, "/", "-"), "resources-")+".tsv")
		if header := "# " + kind.Group + "/" + kind.Versions[0] + " " + kind.Kind + ", plural " + kind.Plural + "; served: " +
			strings.Join(slices.Sorted(slices.Values(kind.Versions)), " "); rows[0][0] != header {
			t.Errorf("got %q, want %q", header, rows[0][0])
		}
		for _, row := range rows[1:] {
			path, declarable := strings.CutPrefix(row[0], "forProvider.")
			top, _, _ := strings.Cut(strings.ReplaceAll(path, "[]", ""), ".")
			described := slices.ContainsFunc(kind.Fields, func(f schemas.Field) bool {
				return f.Name == top || value(f.Reference).RefField == top || value(f.Reference).SelectorField == top
			})
			if declarable && described == slices.Contains(kind.Unsupported, top) {
				t.Errorf("%s: %s must be either described or unsupported", kind.Kind, top)
			}
		}
	}
}

func TestUpboundExamplesAndRenderedResourcesValidate(t *testing.T) {
	provider := Provider()
	kinds := append(each(provider.Kinds, func(k executors.Kind) schemas.Kind { return k.Schema }), provider.Configs...)
	catalog, placeholder, admitted := model.NewCatalog(kinds...), regexp.MustCompile(`\$\{(Rand|data)\.[^}]*}`), map[string]bool{}
	for _, pattern := range []string{"clouds/examples/azure/*.yaml", "conformance/render/public-*/expected.yaml", "conformance/render/walkthrough-*/expected.yaml"} {
		for _, file := range must(filepath.Glob(sharedPath(t, pattern))) {
			for _, document := range must(manifest.Parse(file, placeholder.ReplaceAll(must(os.ReadFile(file)), []byte("x")))) {
				o := document.Object
				if !slices.ContainsFunc(kinds, func(k schemas.Kind) bool { return k.GroupKind() == o.GroupVersionKind().GroupKind() }) {
					continue
				}
				if _, err := catalog.Admit(o); err != nil {
					t.Errorf("%s:%d: %v", file, document.Line, err)
				}
				admitted[o.GetKind()] = true
			}
		}
	}
	for _, kind := range kinds {
		if !admitted[kind.Kind] {
			t.Errorf("there is no example of %s", kind.Kind)
		}
	}
}
