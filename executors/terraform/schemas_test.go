//go:build conformance

package terraform

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/executors/azure"
	"github.com/kedge/kedge/executors/gcp"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/schemas"
)

// maxDescription keeps a kind's registration well inside one stored value.
const maxDescription = 512 << 10

func TestEveryKindInTheTableGetsASchema(t *testing.T) {
	host := NewHost(Options{Dir: os.Getenv("KEDGE_TEST_PROVIDERS"), CacheDir: t.TempDir()})
	// The others' providers are large too, and are tried where the mirror has them.
	for _, native := range []executors.Provider{aws.Provider(), gcp.Provider(), azure.Provider()} {
		b := host.Extend(native).Bridge.(*bridge)
		if err := b.open(t.Context()); err != nil && native.Name == "aws" {
			t.Fatalf("KEDGE_TEST_PROVIDERS must name a mirror with the AWS provider (.ci/run installs one): %v", err)
		} else if err == nil {
			checkKinds(t, native, b)
		}
	}
}

func checkKinds(t *testing.T, native executors.Provider, b *bridge) {
	types, _ := b.catalog.Types()
	kinds := slices.DeleteFunc(upbound.Kinds(native.Name), func(kind upbound.Kind) bool { return !slices.Contains(types, kind.Type) })
	if all := len(upbound.Kinds(native.Name)); len(kinds) < all*9/10 {
		t.Errorf("the provider has only %d of the %d kinds of %s", len(kinds), all, native.Name)
	}
	described := map[schema.GroupKind]schemas.Kind{}
	for _, row := range kinds {
		kind, err := b.Describe(t.Context(), row.GroupKind())
		if err != nil {
			t.Errorf("%s: %v", row.Type, err)
			continue
		}
		delete(b.described, row.GroupKind())
		described[row.GroupKind()] = kind.Schema
		if encoded, _ := json.Marshal(kind.Schema); len(encoded) > maxDescription {
			t.Errorf("%s: its description takes %d bytes", row.Type, len(encoded))
		}
		if row.NameArgument != "" && kind.ID == nil && row.Type != "aws_glue_catalog_table_optimizer" { // which has no name
			t.Errorf("%s has no argument %s", row.Type, row.NameArgument)
		}
		stub := manifestOf(kind.Schema)
		if _, err := model.NewCatalog(kind.Schema).Admit(stub); err != nil {
			t.Errorf("%s: an object that only observes is refused: %v", row.Type, err)
		}
		os.Expand(importTemplates[row.Type], func(variable string) string {
			if !slices.Contains([]string{"name", "account", "region", "partition"}, variable) && kind.Schema.Field(strings.TrimPrefix(variable, ":")) == nil {
				t.Errorf("%s: its import id needs %s, which it does not have", row.Type, variable)
			}
			return ""
		})
	}
	t.Logf("%s: described %d kinds", native.Name, len(described))
	checkReferences(t, described)
}

// checkReferences holds the descriptions to Upbound's list, for the fields that this provider has.
func checkReferences(t *testing.T, described map[schema.GroupKind]schemas.Kind) {
	table, err := os.ReadFile(os.Getenv("KEDGE_SHARED") + "/clouds/kinds/references.tsv")
	if err != nil {
		t.Fatalf("KEDGE_SHARED must name the reference material: %v", err)
	}
	listed, found := 0, 0
	for line := range strings.Lines(string(table)) {
		row := strings.Split(line, "\t")
		kind, known := described[schema.GroupKind{Group: row[0], Kind: row[1]}]
		if !known {
			continue
		}
		listed++
		field := fieldAt(model.WrittenFields(&kind), row[2])
		if field == nil || field.Output || field.Type != schemas.String || strings.HasPrefix(row[7], "other") && field.Reference == nil {
			continue
		}
		if found++; field.Reference == nil || field.Reference.RefField != row[3] || field.Reference.Target.Kind != row[6] {
			t.Errorf("%s %s: got %+v, want %s to name a %s", kind.GroupKind(), row[2], field.Reference, row[3], row[6])
		}
	}
	if t.Logf("%d of %d references are on fields that the provider has", found, listed); found < listed*95/100 {
		t.Error("that is too few")
	}
}

func fieldAt(fields []schemas.Field, path string) *schemas.Field {
	name, rest, nested := strings.Cut(path, ".")
	at := slices.IndexFunc(fields, func(field schemas.Field) bool { return field.Name == name })
	switch {
	case at < 0:
		return nil
	case nested:
		return fieldAt(fields[at].Fields, rest)
	}
	return &fields[at]
}

func manifestOf(kind schemas.Kind) *object.Object {
	o := &object.Object{Object: map[string]any{"spec": map[string]any{"managementPolicies": []any{"Observe"}}}}
	o.SetGroupVersionKind(kind.Storage())
	o.SetName("x")
	return o
}

// The bridged twin of a native kind must take what Upbound's own examples give it.
func TestUpboundsExamplesFitTheBridgedKinds(t *testing.T) {
	b := NewHost(Options{Dir: os.Getenv("KEDGE_TEST_PROVIDERS"), CacheDir: t.TempDir()}).Extend(aws.Provider()).Bridge
	files, _ := filepath.Glob(os.Getenv("KEDGE_SHARED") + "/clouds/examples/aws/*.yaml")
	admitted := 0
	for _, file := range files {
		content, _ := os.ReadFile(file)
		documents, err := manifest.Parse(file, regexp.MustCompile(`\$\{[^}]*\}`).ReplaceAll(content, []byte("x")))
		if err != nil {
			t.Fatal(err)
		}
		for _, document := range documents {
			o := document.Object
			if _, bridged := b.Outline(o.GroupVersionKind().GroupKind()); !bridged {
				continue
			}
			kind, err := b.Describe(t.Context(), o.GroupVersionKind().GroupKind())
			if err != nil {
				t.Fatal(err)
			}
			// Upbound's providers make these passwords up themselves, as kedge's native kinds do.
			maps.DeleteFunc(object.Map(o, "spec", "forProvider"), func(name string, _ any) bool { return strings.HasPrefix(name, "autoGenerate") })
			if _, err := model.NewCatalog(kind.Schema).Admit(o); err != nil {
				t.Errorf("%s, %s: %v", filepath.Base(file), o.GetKind(), err)
			}
			admitted++
		}
	}
	if admitted < 100 {
		t.Errorf("only %d examples were found", admitted)
	}
}
