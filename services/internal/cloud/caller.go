package cloud

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/kedge/kedge/internal/drift"
)

// Caller says on whose behalf calls are made. Calls with none are urgent.
type Caller struct {
	Priority drift.Priority
	// Tenant takes turns with the others that wait for the same budget.
	Tenant string
	// ReadOnly calls need no lease, and are refused if they would change anything. Nor does the ledger change.
	ReadOnly bool
	// Tally, if set, adds up what the calls cost.
	Tally *Tally
}

// Tally counts requests, and the time spent first in line for tokens.
type Tally struct {
	calls, waited atomic.Int64
}

// Calls returns how many requests have left.
func (t *Tally) Calls() int { return int(t.calls.Load()) }

// BudgetWait returns how long they waited for tokens.
func (t *Tally) BudgetWait() time.Duration { return time.Duration(t.waited.Load()) }

type callerKey struct{}

// WithCaller marks the calls that are made with the returned context.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

func callerOf(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	if caller.Tally == nil {
		caller.Tally = &Tally{}
	}
	return caller
}
