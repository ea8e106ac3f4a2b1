package model

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/object"
)

func TestPoliciesAndHoldsAreChecked(t *testing.T) {
	const target = "target: {group: a, kind: B, name: c}, reason: d, "
	for _, test := range []struct{ kind, spec, want string }{
		{"DriftPolicy", "gracePeriod: 0s, maxStaleness: 100ms, ignoreFields: [alias.name, tags, tags.platform_*]", "<nil>"},
		{"DriftPolicy", "gracePeriod: 2 days", `spec.gracePeriod: "2 days" is not a duration`},
		{"DriftPolicy", "gracePeriod: -1s", "spec.gracePeriod: must be at least 0s"},
		{"DriftPolicy", "maxStaleness: 10ms", "spec.maxStaleness: must be at least 100ms"},
		{"DriftPolicy", "ignoreFields: [spec.forProvider.size]", `spec.ignoreFields[0]: is a path under spec.forProvider; write "size"`},
		{"DriftPolicy", "ignoreFields: [size, instance*]", "spec.ignoreFields[1]: may have a * only"},
		{"DriftPolicy", "ignoreFields: ['ingress[0]']", "cannot reach into a list"},
		{"Hold", target + "until: '2030-01-02T15:04:05Z'", "<nil>"},
		{"Hold", target + "until: tomorrow", `spec.until: "tomorrow" is not a time`},
	} {
		o := &object.Object{}
		if err := yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: kedge.io/v1alpha1, kind: %s, metadata: {name: a}, spec: {%s}}", test.kind, test.spec), &o.Object); err != nil {
			t.Fatal(err)
		}
		if _, err := NewCatalog().Admit(o); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %s", test.spec, err, test.want)
		}
	}
}
