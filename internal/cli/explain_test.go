package cli

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/client"
)

func TestExplainPrefersAClaimToACloudsNamesake(t *testing.T) {
	database := func(group, class string, namespaced bool) *client.Resource {
		return &client.Resource{GroupVersionKind: schema.GroupVersionKind{Group: group, Kind: "Database"}, Categories: []string{class}, Namespaced: namespaced}
	}
	cloud, twin, claim := database("sql.gcp.upbound.io", "managed", false), database("sql.gcp.m.upbound.io", "managed", true), database("example.org", "claim", true)
	for _, c := range []struct {
		served   client.Resources
		argument string
		want     *client.Resource
	}{
		{client.Resources{cloud, twin, claim}, "database.spec", claim},
		{client.Resources{cloud, twin, claim}, "database.sql.spec", cloud},
		{client.Resources{twin, cloud}, "database.spec", cloud},
	} {
		if got, path, err := splitFieldPath(c.served, c.argument); got != c.want || path != "spec" || err != nil {
			t.Errorf("%s is %v and %q, with %v; want %v", c.argument, got, path, err, c.want)
		}
	}
}
