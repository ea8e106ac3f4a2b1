package cloud

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/fair"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/platform"
)

// maxUrgentWait bounds how old the read behind a mutation can be. Past it, the pass starts again.
const maxUrgentWait = time.Minute

// noticeableWait tells a wait behind callers that have no tokens from the moment it takes to spend one.
const noticeableWait = 25 * time.Millisecond

// budgets spends tokens from buckets that all replicas share.
type budgets struct {
	platform  *platform.Platform
	allowance Allowance
	// lines holds a *line for each lineKey.
	lines sync.Map
	usage usage
}

type lineKey struct {
	scope    string
	priority drift.Priority
}

// line is where callers queue, so that only one of them at a time contends for a shared bucket.
type line struct {
	turn fair.Lock
	// known is the bucket as this line last saw it. It is usually still right, which saves a read.
	known store.Item[drift.Balance]
}

func newBudgets(p *platform.Platform, allowance Allowance) *budgets {
	return &budgets{platform: p, allowance: allowance}
}

// take waits for tokens from each of a request's limits.
func (b *budgets) take(ctx context.Context, caller Caller, request executors.Request) error {
	if caller.Priority == drift.Urgent {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxUrgentWait)
		defer cancel()
	}
	for _, limit := range request.Limits {
		budget := b.allowance.budgetOf(request, limit)
		if err := b.takeOne(ctx, caller, budget, limit); err != nil {
			return err
		}
		b.usage.add(limit.Scope, budget, b.platform.Now(), max(limit.Cost, 1), 0)
	}
	return nil
}

func (b *budgets) takeOne(ctx context.Context, caller Caller, budget drift.Budget, limit executors.Limit) error {
	stored, _ := b.lines.LoadOrStore(lineKey{limit.Scope, caller.Priority}, &line{})
	l := stored.(*line)
	began := time.Now()
	err := l.turn.Acquire(ctx, caller.Tenant)
	waited := time.Since(began) >= noticeableWait
	defer func(traced context.Context) {
		if waited {
			_, span := telemetry.Child(traced, "wait for budget", trace.WithTimestamp(began), trace.WithAttributes(attribute.String("kedge.budget.scope", limit.Scope)))
			span.End()
		}
	}(ctx)
	if err != nil {
		return err
	}
	defer l.turn.Release()
	// Spending a token changes nothing that would make a trace worth keeping.
	ctx = telemetry.Detach(ctx)

	key, ask := digest.Of(limit.Scope), drift.Ask{Cost: float64(max(limit.Cost, 1)), Priority: caller.Priority}
	for {
		next, wait, booked := budget.Take(l.known.Value, b.platform.Now(), ask)
		if booked {
			revision, err := b.platform.Budgets.Put(ctx, key, next, l.known.Revision)
			switch {
			case errors.Is(err, store.ErrConflict):
				booked, wait = false, 0
			case err != nil:
				return err
			case wait == 0:
				l.known.Value, l.known.Revision = next, revision
				return nil
			}
		}
		waited = waited || wait > 0
		if err := sleep.For(ctx, wait); err != nil {
			return err
		}
		ask.Waited += wait
		caller.Tally.waited.Add(int64(wait))
		var err error
		// A booking lapses if the cloud has asked for a pause since.
		if l.known, err = b.platform.Budgets.Get(ctx, key); err != nil || booked && l.known.Value.Slowed.Equal(next.Slowed) {
			return err
		}
	}
}

// throttled slows and empties the buckets of a call that the cloud turned away.
func (b *budgets) throttled(ctx context.Context, request executors.Request, retryAfter time.Duration) {
	for _, limit := range request.Limits {
		b.usage.add(limit.Scope, b.allowance.budgetOf(request, limit), b.platform.Now(), 0, 1)
		// If this is lost, the cloud says so again on the next call.
		_ = store.Retry(ctx, func() error {
			stored, err := b.platform.Budgets.Get(ctx, digest.Of(limit.Scope))
			if err == nil {
				next := b.allowance.budgetOf(request, limit).Throttled(stored.Value, b.platform.Now(), retryAfter)
				_, err = b.platform.Budgets.Put(ctx, stored.Key, next, stored.Revision)
			}
			return err
		})
	}
}
