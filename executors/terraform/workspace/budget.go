package workspace

import (
	"context"

	"github.com/kedge/kedge/executors"
)

// The operations that are charged.
const (
	planning   = "Plan"
	applying   = "Apply"
	destroying = "Destroy"
)

const (
	// A provider's calls cannot be seen, so these are estimates for each resource.
	callsToPlan, callsToApply = 3, 6

	burst, perSecond = 2000, 40
	maxCost          = burst / 10
)

// charge takes a run's estimated calls from the budget of each provider in the state.
func (s *session) charge(ctx context.Context, operation string, current []byte) error {
	parsed, _ := parseState(current)
	counts, each := parsed.instances(), callsToApply
	if operation == planning {
		each = callsToPlan
	}
	if len(counts) == 0 {
		counts["new"] = 1
	}
	for provider, count := range counts {
		for left := count * each; left > 0; left -= maxCost {
			request := executors.Request{
				Account: account, Service: service, Operation: operation, Mutates: operation != planning,
				Limits: []executors.Limit{{Scope: service + "/" + provider, Burst: burst, PerSecond: perSecond, Cost: min(left, maxCost)}},
			}
			// The program runs afterwards, so that one module's failure cannot open the breaker for all.
			if err := s.transport(ctx, request, func(context.Context) (string, error) { return "", nil }); err != nil {
				return err
			}
		}
	}
	return nil
}
