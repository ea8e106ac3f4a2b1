package model

import (
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

func TestSlipsInSteeringAnnotationsAreWarnedOf(t *testing.T) {
	for _, test := range []struct{ section, key, want string }{
		{"annotations", "crossplane.io/externalName", "did you mean crossplane.io/external-name"},
		{"annotations", "crossplane.com/pause", "did you mean crossplane.io/paused"},
		{"labels", "crossplane.io/external-name", "no effect as a label"},
		{"annotations", "crossplane.io/external-name", ""},
		{"annotations", "example.org/paused", ""},
		{"labels", "crossplane.io/claim-name", ""},
	} {
		o := &object.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
		o.SetName("a")
		object.Set(o, "x", "metadata", test.section, test.key)
		warnings, err := NewCatalog().Admit(o)
		if err != nil || !strings.Contains(warnings.Error(), test.want) || (test.want == "") != (len(warnings) == 0) {
			t.Errorf("%s %s: got %q and %v, want %q", test.section, test.key, warnings, err, test.want)
		}
	}
}

func TestAClaimsNameMustFitInALabel(t *testing.T) {
	for length, refusals := range map[int]int{63: 0, 64: 1} {
		o := &object.Object{}
		o.SetName(strings.Repeat("a", length))
		var found findings
		if checkMetadata(&schemas.Kind{Class: schemas.Claim}, o, &found); len(found.errors) != refusals {
			t.Errorf("%d characters: got %v", length, found.errors)
		}
	}
}
