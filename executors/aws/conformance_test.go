//go:build conformance

package aws

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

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
	return filepath.Join(root, "clouds", path)
}

func sharedFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(sharedPath(t, path))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func sharedTable(t *testing.T, path string) [][]string {
	t.Helper()
	return each(strings.Split(strings.TrimSpace(string(sharedFile(t, path))), "\n"), func(line string) []string { return strings.Split(line, "\t") })
}

func TestRecordedEventsDecodeAsIndexed(t *testing.T) {
	provider := Provider()
	rows := where(sharedTable(t, "events/INDEX.tsv"), func(row []string) bool { return strings.HasPrefix(row[0], "aws/") })
	if len(rows) == 0 {
		t.Fatal("the index has no AWS events")
	}
	for _, row := range rows {
		file, operation, outcome, kind, identifier, actor := row[0], row[2], row[3], row[4], row[5], row[6]
		events, err := provider.DecodeEvents(sharedFile(t, "events/"+file))
		if err != nil || len(events) != 1 {
			t.Errorf("%s: %d events, %v", file, len(events), err)
			continue
		}
		resource := strings.Join(strings.Fields(kind)[:2], "/")
		managed := slices.ContainsFunc(provider.Kinds, func(k executors.Kind) bool { return k.Schema.Resource == resource })
		// The index gives the parts of a name, or several names, with spaces between them.
		names := append(strings.Fields(identifier), strings.ReplaceAll(identifier, " ", "_"))
		named := slices.ContainsFunc(events[0].Resources, func(m executors.Mention) bool { return m.Resource == resource && slices.Contains(names, m.Name) })
		event, read := events[0], managed && outcome == "ok" && !strings.HasPrefix(operation, "List")
		if event.Operation != operation || event.Actor != actor || named != managed || event.Read != read || (event.Reason == "") != read {
			t.Errorf("%s: got %+v", file, event)
		}
	}
}

// describes reports whether the path is a field, or the reference or selector of one.
func describes(fields []schemas.Field, path string) bool {
	name, rest, nested := strings.Cut(strings.ReplaceAll(path, "[]", ""), ".")
	return slices.ContainsFunc(fields, func(f schemas.Field) bool {
		if nested {
			return f.Name == name && describes(f.Fields, rest)
		}
		reference := value(f.Reference)
		return f.Name == name || reference.RefField == name || reference.SelectorField == name
	})
}

func checkTable(t *testing.T, kind schemas.Kind, file, prefix string) {
	t.Helper()
	rows := sharedTable(t, "kinds/aws/"+file+".tsv")
	header := rows[0][0]
	_, served, _ := strings.Cut(header, "served: ")
	if !strings.Contains(header, kind.Group+"/"+kind.Versions[0]+" "+kind.Kind+", plural "+kind.Plural+";") ||
		!slices.Equal(strings.Fields(served), sorted(kind.Versions)) {
		t.Errorf("%s: %s in %v does not match %q", file, kind.Plural, kind.Versions, header)
	}
	for _, row := range rows[1:] {
		path, declarable := strings.CutPrefix(row[0], prefix)
		top, _, _ := strings.Cut(strings.ReplaceAll(path, "[]", ""), ".")
		if declarable && describes(kind.Fields, path) == slices.Contains(kind.Unsupported, top) {
			t.Errorf("%s: %s must be either described or unsupported", file, path)
		}
	}
}

func TestEveryUpboundFieldIsDescribedOrRefused(t *testing.T) {
	for _, resource := range slices.Concat(networkTypes(), dataTypes()) {
		checkTable(t, resource.kind.Schema, strings.ReplaceAll(resource.kind.Schema.Resource, "/", "-"), "forProvider.")
	}
	checkTable(t, configKinds()[0], "ProviderConfig", "spec.")
}

// admissions gives the outcome for each manifest of the provider's kinds in the files.
func admissions(t *testing.T, pattern string, outcome func(file string, document manifest.Document, err error)) {
	t.Helper()
	provider := Provider()
	kinds := append(each(provider.Kinds, func(k executors.Kind) schemas.Kind { return k.Schema }), provider.Configs...)
	ours := each(kinds, func(k schemas.Kind) schema.GroupKind { return k.GroupKind() })
	catalog, placeholder := model.NewCatalog(kinds...), regexp.MustCompile(`\$\{(Rand|data)\.[^}]*}`)
	files, err := filepath.Glob(sharedPath(t, pattern))
	if len(files) == 0 {
		t.Fatalf("there are no examples: %v", err)
	}
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		documents, _ := manifest.Parse(file, placeholder.ReplaceAll(content, []byte("x")))
		for _, document := range documents {
			if !slices.Contains(ours, document.Object.GroupVersionKind().GroupKind()) {
				continue
			}
			// A composed resource gets its name and its owner's uid when it is stored.
			document.Object.SetOwnerReferences(nil)
			document.Object.SetName(cmp.Or(document.Object.GetName(), "composed"))
			_, err := catalog.Admit(document.Object)
			outcome(file, document, err)
		}
	}
}

func TestUpboundExamplesValidate(t *testing.T) {
	// A team's ProviderConfig may not name another namespace's Secret.
	refused := map[string]string{"providerconfig-providerconfig-namespaced-v1beta1.yaml": "cannot reach into"}
	admissions(t, "examples/aws/*.yaml", func(file string, document manifest.Document, err error) {
		if reason := refused[filepath.Base(file)]; (err == nil) != (reason == "") || err != nil && !strings.Contains(err.Error(), reason) {
			t.Errorf("%s:%d: got %v, want the refusal %q", file, document.Line, err, reason)
		}
	})
}

func TestRenderedPlatformsValidate(t *testing.T) {
	// These break Upbound's schemas too, though Kubernetes would drop an unknown field in silence.
	refused := map[string]string{
		"public-aws-database Instance":                   "writeConnectionSecretToRef.namespace: is required",
		"public-platform-ref-aws-legacy-sql Instance":    "writeConnectionSecretToRef.namespace: is required",
		"public-awslabs-legacy-aurora SecurityGroupRule": "tags: unknown field",
		"public-awslabs-legacy-aurora Cluster":           "forProvider.writeConnectionSecretToRef: unknown field",
		"public-awslabs-legacy-s3 Bucket":                "tags: is a list",
	}
	for _, cases := range []string{"public-*", "walkthrough-*"} {
		admissions(t, "../conformance/render/"+cases+"/expected.yaml", func(file string, document manifest.Document, err error) {
			name := filepath.Base(filepath.Dir(file)) + " " + document.Object.GetKind()
			if err != nil && (refused[name] == "" || !strings.Contains(err.Error(), refused[name])) {
				t.Errorf("%s, line %d: %v", name, document.Line, err)
			}
		})
	}
}
