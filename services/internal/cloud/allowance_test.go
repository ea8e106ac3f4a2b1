package cloud

import (
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

func TestTheMostExactOverrideWins(t *testing.T) {
	rate := func(calls string, perSecond float64) Override {
		return Override{calls, drift.Budget{PerSecond: perSecond}}
	}
	allowance := Allowance{Share: 0.5, Overrides: []Override{rate("EC2/CreateVpc", 8), rate("rds/Modify", 80), rate("ec2", 6), rate("*", 4)}}
	for _, test := range []struct {
		service, operation, scope string
		want                      float64
	}{
		{"ec2", "CreateVpc", "ec2/CreateVpc", 4},
		{"ec2", "DeleteVpc", "ec2/DeleteVpc", 3},
		{"rds", "Modify", "rds", 2}, // all of RDS shares one limit
	} {
		got := allowance.budgetOf(executors.Request{Service: test.service, Operation: test.operation}, executors.Limit{Scope: test.scope, PerSecond: 100})
		if got.PerSecond != test.want {
			t.Errorf("%s %s: got %v a second, want %v", test.service, test.operation, got.PerSecond, test.want)
		}
	}
}
