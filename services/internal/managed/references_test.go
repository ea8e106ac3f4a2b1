package managed

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

var kind = &executors.Kind{Schema: schemas.Kind{Fields: schemas.FieldsOf[struct {
	VPC     string   `json:"vpcId" ref:"ec2/VPC"`
	Subnets []string `json:"subnetIds" ref:"ec2/Subnet" refas:"subnetId"`
	Rules   []struct {
		Group string `json:"group" ref:"ec2/Group"`
	} `json:"rules"`
}]()}}

func parse(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

func subject(t *testing.T, spec string) *Subject {
	t.Helper()
	return &Subject{Kind: kind, Record: &store.Record{Object: &object.Object{Object: parse(t, "spec: {"+spec+"}")}}}
}

// resolve gives each named object its name as a value, and has each selector pick one.
func resolve(s *Subject) {
	s.State.Links = map[string]Link{}
	for _, ask := range s.Asks() {
		for _, ref := range ask.Refs {
			s.State.Links[ask.ID] = append(s.State.Links[ask.ID], Target{Value: ref.Name})
		}
		if ask.Selector != nil {
			s.State.Links[ask.ID] = Link{{Value: "picked"}}
		}
	}
}

func TestDeclared(t *testing.T) {
	for given, want := range map[string]string{
		"vpcIdRef: {name: a}":                    "vpcId: a",
		"vpcIdSelector: {}":                      "vpcId: picked",
		"vpcIdRef: {name: a}, vpcIdSelector: {}": "vpcId: a",
		"vpcId: v, vpcIdRef: {name: a}":          "vpcId: v",
		"vpcId: '', vpcIdRef: {name: a}":         "vpcId: a",

		"vpcId: v, vpcIdRef: {name: a, policy: {resolve: Always}}": "vpcId: a",
		"vpcId: v, vpcIdSelector: {policy: {resolve: Always}}":     "vpcId: picked",

		"subnetIds: [], subnetIdRefs: [{name: b}, {name: a}]":               "subnetIds: [b, a]",
		"subnetIds: [], subnetIdRefs: []":                                   "subnetIds: []",
		"rules: [{groupRef: {name: a}}, {group: g}, {groupRef: {name: b}}]": "rules: [{group: a}, {group: g}, {group: b}]",
	} {
		s := subject(t, "forProvider: {"+given+"}")
		resolve(s)
		if diff := cmp.Diff(parse(t, want), s.Declared()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", given, diff)
		}
		if !cmp.Equal(object.Map(s.Record.Object, "spec", "forProvider"), parse(t, given)) {
			t.Errorf("%s: the spec itself was changed", given)
		}
	}
}

func TestAnEditedReferenceDoesNotKeepItsOldValue(t *testing.T) {
	for before, after := range map[string]string{
		"vpcIdRef: {name: a}":                  "vpcIdRef: {name: b}",
		"vpcIdSelector: {matchLabels: {a: b}}": "vpcIdSelector: {matchLabels: {a: c}}",
	} {
		old, edited := subject(t, "forProvider: {"+before+"}"), subject(t, "forProvider: {"+after+"}")
		resolve(old)
		if edited.State = old.State; len(edited.Declared()) != 0 {
			t.Errorf("%s declares %v", after, edited.Declared())
		}
	}
}

func TestLiterals(t *testing.T) {
	var got []string
	subject(t, "forProvider: {vpcIdRef: {name: v}, subnetIds: [a, '', b], rules: [{group: g}]}").Literals(func(reference *schemas.Reference, value string) {
		got = append(got, reference.Target.Kind+" "+value)
	})
	if want := []string{"Subnet a", "Subnet b", "Group g"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
