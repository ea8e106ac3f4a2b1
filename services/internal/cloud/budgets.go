package cloud

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// maxUrgentWait frees a worker that has queued this long for one scope, so that it can serve others.
const maxUrgentWait = 15 * time.Second

type priorityKey struct{}

// InBackground marks calls as a sweep's, which give way to repairs and users' changes.
func InBackground(ctx context.Context) context.Context {
	return context.WithValue(ctx, priorityKey{}, drift.Background)
}

// budgets spends tokens from buckets that all replicas share.
type budgets struct {
	platform *platform.Platform
	share    float64
	// turns holds a *semaphore.Weighted for each turnKey. Callers queue on it in order, so that
	// only one of them at a time contends for the shared bucket.
	turns sync.Map
}

type turnKey struct {
	scope    string
	priority drift.Priority
}

func newBudgets(p *platform.Platform, share float64) *budgets {
	return &budgets{platform: p, share: share}
}

func (b *budgets) of(limit executors.Limit) drift.Budget {
	return drift.Budget{Burst: float64(limit.Burst), PerSecond: limit.PerSecond}.Share(b.share)
}

// take waits for a token from each limit.
func (b *budgets) take(ctx context.Context, limits []executors.Limit) error {
	priority, _ := ctx.Value(priorityKey{}).(drift.Priority)
	if priority == drift.Urgent {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, maxUrgentWait)
		defer cancel()
	}
	for _, limit := range limits {
		if err := b.takeOne(ctx, limit, priority); err != nil {
			return err
		}
	}
	return nil
}

func (b *budgets) takeOne(ctx context.Context, limit executors.Limit, priority drift.Priority) error {
	stored, _ := b.turns.LoadOrStore(turnKey{limit.Scope, priority}, semaphore.NewWeighted(1))
	turn := stored.(*semaphore.Weighted)
	if err := turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer turn.Release(1)
	for {
		var wait time.Duration
		err := b.update(ctx, limit, func(fullAt time.Time) (next time.Time) {
			next, wait = b.of(limit).Take(fullAt, b.platform.Now(), priority)
			return next
		})
		if err != nil || wait == 0 {
			return err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// throttled empties the buckets of a call that the cloud turned away.
func (b *budgets) throttled(ctx context.Context, limits []executors.Limit, retryAfter time.Duration) {
	for _, limit := range limits {
		// If this is lost, the cloud says so again on the next call.
		_ = b.update(ctx, limit, func(fullAt time.Time) time.Time {
			return b.of(limit).Throttled(fullAt, b.platform.Now(), retryAfter)
		})
	}
}

func (b *budgets) update(ctx context.Context, limit executors.Limit, decide func(fullAt time.Time) time.Time) error {
	key := digest.Of(limit.Scope)
	return store.Retry(ctx, func() error {
		stored, err := b.platform.Budgets.Get(ctx, key)
		if err != nil {
			return err
		}
		if next := decide(stored.Value); !next.Equal(stored.Value) {
			_, err = b.platform.Budgets.Put(ctx, key, next, stored.Revision)
		}
		return err
	})
}
