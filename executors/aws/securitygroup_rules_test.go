package aws

import (
	"context"
	"fmt"
	"testing"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/executors"
)

func tcp(port int32, ranges ...string) rule {
	return rule{Protocol: new("tcp"), FromPort: &port, ToPort: &port, CIDRBlocks: ranges}
}

func TestRulesChangeInASafeOrder(t *testing.T) {
	const inside, world = "10.0.0.0/8", "0.0.0.0/0"
	described := tcp(5432, inside)
	described.Description = new("app")
	for name, c := range map[string]struct {
		want, have []rule
		refusal    string
		calls      []string
	}{
		"an added peer goes alone": {want: []rule{tcp(5432, inside)}, have: []rule{tcp(5432, inside, world)}, calls: []string{"revoke 5432 " + world}},
		"a hole closes first, and a replacement leaves no gap": {
			want: []rule{tcp(5432, inside)}, have: []rule{tcp(22, world), tcp(5432, world)},
			calls: []string{"revoke 22 " + world, "authorize 5432 " + inside, "revoke 5432 " + world},
		},
		"a refused replacement keeps the old rule": {
			want: []rule{tcp(5432, inside)}, have: []rule{tcp(5432, world)}, refusal: "InvalidParameterValue",
			calls: []string{"authorize 5432 " + inside},
		},
		"a full group makes room": {
			want: []rule{tcp(5432, inside)}, have: []rule{tcp(5432, world)}, refusal: "RulesPerSecurityGroupLimitExceeded",
			calls: []string{"authorize 5432 " + inside, "revoke 5432 " + world},
		},
		"a description cuts no traffic":    {want: []rule{described}, have: []rule{tcp(5432, inside)}, calls: []string{"describe 5432 " + inside}},
		"a revoke repeats EC2's spelling":  {have: []rule{tcp(22, "10.1.2.3/8")}, calls: []string{"revoke 22 10.1.2.3/8"}},
		"a mistyped range revokes nothing": {want: []rule{tcp(5432, "10.0.0/8")}, have: []rule{tcp(22, inside)}, refusal: "none is sent"},
	} {
		var calls []string
		noting := func(verb, refusal string) func(context.Context, []ec2types.IpPermission) error {
			return func(_ context.Context, permissions []ec2types.IpPermission) error {
				for _, p := range permissions {
					calls = append(calls, fmt.Sprint(verb, " ", *p.FromPort, " ", *p.IpRanges[0].CidrIp))
				}
				if refusal != "" {
					return &executors.Error{Code: refusal}
				}
				return nil
			}
		}
		group := ruleCalls{authorize: noting("authorize", c.refusal), revoke: noting("revoke", ""), describe: noting("describe", "")}
		if err := group.converge(t.Context(), c.want, c.have); (err != nil) != (c.refusal != "") {
			t.Errorf("%s: error = %v", name, err)
		}
		if diff := cmp.Diff(c.calls, calls); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
