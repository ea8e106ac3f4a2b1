package model_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/jsonpath"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/schemas"
)

func TestEarlierKindWinsAClash(t *testing.T) {
	first, sameKind, samePlural := server("a.test", false), server("a.test", true), server("a.test", true)
	sameKind.Plural, samePlural.Kind = "others", "Other"
	catalog := model.NewCatalog(first, sameKind, samePlural)
	if added := catalog.Kinds()[len(model.NewCatalog().Kinds()):]; len(added) != 1 || added[0].Namespaced {
		t.Errorf("kinds added = %+v, want only the first", added)
	}
}

func TestFromXRD(t *testing.T) {
	kinds, err := model.FromXRD(parse(t, xrdText))
	if err != nil {
		t.Fatal(err)
	}
	composite, claim := kinds[0], kinds[1]
	if composite.Class != schemas.Composite || composite.Namespaced || !composite.Definition.Legacy || !slices.Equal(composite.Versions, []string{"v1", "v0"}) {
		t.Errorf("composite = %+v", composite)
	}
	if claim.Class != schemas.Claim || !claim.Namespaced || claim.Kind != composite.Definition.ClaimKind {
		t.Errorf("claim = %+v", claim)
	}
}

func TestXRDKeepsItsScopeInStorage(t *testing.T) {
	xrd := parse(t, strings.NewReplacer("crossplane.io/v1", "crossplane.io/v2", "claimNames", "#").Replace(xrdText))
	kind := model.NewCatalog().Kind(xrd.GroupVersionKind().GroupKind())
	model.Convert(kind, xrd, kind.Storage().Version)
	kinds, err := model.FromXRD(xrd)
	if err != nil || !kinds[0].Namespaced || kinds[0].Definition.Legacy {
		t.Fatalf("got %+v and %v, want a namespaced composite", kinds, err)
	}
	_, err = model.NewCatalog(kinds...).Admit(parse(t, of("example.org/v1", "XCache")("spec: {memoryGB: 2, compositionRef: {name: a}}")))
	if err == nil || !strings.Contains(err.Error(), "belongs at spec.crossplane.compositionRef") {
		t.Errorf("error = %v, want it to point under spec.crossplane", err)
	}
}

func TestConvert(t *testing.T) {
	kind := server("cloud.test", false)
	v1 := of("cloud.test/v1", "Server")(with("backup: [{days: 1}]") + ", status: {atProvider: {backup: [{days: 2}]}}")
	v2 := cluster(with("backup: {days: 1}") + ", status: {atProvider: {backup: {days: 2}}}")
	for version, want := range map[string]string{"v1": v1, "v2": v2} {
		for _, from := range []string{v1, v2} {
			o := parse(t, from)
			model.Convert(&kind, o, version)
			if diff := cmp.Diff(parse(t, want), o); diff != "" {
				t.Errorf("to %s: %s", version, diff)
			}
		}
	}
}

func TestParametersAreACopyUnderTheUsualNames(t *testing.T) {
	kind, text := server("cloud.test", false), cluster("spec: {forProvider: {masterUsername: a, backup: [{days: 1}], networkIdSelector: {}}}")
	o := parse(t, text)
	got := model.Parameters(&kind, o)
	want := map[string]any{"username": "a", "backup": map[string]any{"days": int64(1)}, "networkIdSelector": map[string]any{}}
	if diff := cmp.Diff(want, got) + cmp.Diff(parse(t, text), o) + cmp.Diff([]string{"size"}, model.MissingFields(&kind, got)); diff != "" {
		t.Error(diff)
	}
}

func TestColumnsFindTheirCells(t *testing.T) {
	o := parse(t, `{apiVersion: cloud.test/v2, kind: Server, metadata: {annotations: {crossplane.io/external-name: id}},
		status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False", message: denied}]}}`)
	var cells strings.Builder
	for _, column := range model.Columns(testCatalog(t).Kind(schema.GroupKind{Group: "cloud.test", Kind: "Server"})) {
		path := jsonpath.New(column.Name)
		if err := path.Parse(column.Name + "={" + column.JSONPath + "} "); err != nil {
			t.Fatal(err)
		}
		if err := path.Execute(&cells, o.Object); err != nil {
			t.Fatal(err)
		}
	}
	if want := "READY=True SYNCED=False EXTERNAL-NAME=id DRIFT= HELD= MESSAGE=denied "; cells.String() != want {
		t.Errorf("cells = %q, want %q", cells.String(), want)
	}
}
