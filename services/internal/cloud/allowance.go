package cloud

import (
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// Allowance says how much of a cloud's rate limits kedge may use.
type Allowance struct {
	// Share is the fraction of each.
	Share     float64
	Overrides []Override
}

// Override replaces a documented limit, for an account whose own differs.
type Override struct {
	// Calls is "*", a service, or a service, a slash and an operation.
	Calls string
	drift.Budget
}

// budgetOf returns kedge's part of a limit. The most exact override wins. One that names an
// operation leaves alone a limit which that operation shares with others.
func (a Allowance) budgetOf(request executors.Request, limit executors.Limit) drift.Budget {
	budget, exactness := drift.Budget{Burst: float64(limit.Burst), PerSecond: limit.PerSecond}, 0
	names := []string{"*", request.Service}
	if strings.HasSuffix(limit.Scope, "/"+request.Operation) {
		names = append(names, request.Service+"/"+request.Operation)
	}
	for _, override := range a.Overrides {
		for i, name := range names {
			if strings.EqualFold(override.Calls, name) && i >= exactness {
				budget, exactness = override.Budget, i
			}
		}
	}
	return budget.Share(a.Share)
}
