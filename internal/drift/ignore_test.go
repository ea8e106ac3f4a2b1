package drift

import "testing"

func TestIgnoredFields(t *testing.T) {
	policy := Policy{IgnoreFields: []string{"size", "alias", "tags.platform_*", "tags.app", "tags.k*"}}
	for field, want := range map[string]bool{
		"size": true, "sizeLimit": false, "alias.name": true, "tags.platform_cost": true, "tags.team": false,
		"tags.app": true, "tags.app.example.org/name": false, "tags.kind": true, "tags.kedge.io/owner": false,
	} {
		if got := policy.Ignores(field); got != want {
			t.Errorf("%s: ignored is %t", field, got)
		}
	}
}
