package watcher

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/policy"
)

// scope is the resources that are swept together.
type scope struct {
	Kind schema.GroupKind
	store.Scope
	// MaxStaleness is that of their DriftPolicy, or zero.
	MaxStaleness time.Duration
}

func (in scope) name() string { return managed.MarkKey(in.Kind, in.Scope, in.MaxStaleness) }

// schedule runs one timer for each scope that has resources. Only the holder of its shard sweeps.
type schedule struct {
	*Service
	policyChanged chan struct{}

	mu sync.Mutex
	// timed holds the channel on which each timer hears that shards have come here.
	timed  map[scope]chan struct{}
	timers sync.WaitGroup
}

func newSchedule(s *Service) *schedule {
	c := &schedule{Service: s, timed: map[scope]chan struct{}{}, policyChanged: make(chan struct{}, 1)}
	s.role.Leases.OnAcquire(func([lease.Shards]bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, acquired := range c.timed {
			nudge(acquired)
		}
	})
	return c
}

func (c *schedule) run(ctx context.Context) {
	c.role.Index.Listen(func(change store.Change) {
		if c.cover(ctx, change.After); change.After.Key.GroupKind() == policy.Kind {
			nudge(c.policyChanged)
		}
	})
	for first := true; ctx.Err() == nil; first = false {
		for entry := range c.role.Index.All() {
			c.cover(ctx, entry)
		}
		if first {
			c.forgetIdleMarks(ctx)
		}
		select {
		case <-c.policyChanged:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	c.timed = nil
	c.mu.Unlock()
	c.timers.Wait()
}

func (c *schedule) scopeOf(entry store.Entry) scope {
	return scope{entry.Key.GroupKind(), entry.Scope, c.policies.For(entry).MaxStaleness.Duration}
}

// cover starts the timer of an object's scope, if it is not running.
func (c *schedule) cover(ctx context.Context, entry store.Entry) {
	if entry.Scope.Account == "" || !c.kinds.Has(entry.Key.GroupKind()) {
		return
	}
	in := c.scopeOf(entry)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timed != nil && c.timed[in] == nil {
		acquired := make(chan struct{}, 1)
		c.timed[in] = acquired
		c.timers.Go(func() { c.repeat(ctx, in, acquired) })
	}
}

func (c *schedule) repeat(ctx context.Context, in scope, acquired <-chan struct{}) {
	sweeper := &sweeper{Service: c.Service, in: in, name: in.name(), tight: min(cmp.Or(in.MaxStaleness, c.options.SweepInterval), c.options.SweepInterval)}
	// Off its own moments, a scope is swept only if it is overdue.
	for onTime := false; ; {
		members := c.membersOrRetire(in)
		if len(members) == 0 {
			c.forget(ctx, sweeper.name)
			return
		}
		swept, err := sweeper.consider(ctx, members, onTime)
		if err != nil && ctx.Err() == nil {
			c.role.Log.Warn("sweep failed", "kind", in.Kind.String(), "account", in.Account, "region", in.Region, "error", err, "trace", sweeper.trace)
		}
		if swept && err == nil {
			onTime = false
			continue
		}
		now := c.role.Now()
		var next time.Time
		next, onTime = drift.NextLook(sweeper.name, sweeper.tight, sweeper.deadline, now)
		select {
		case <-time.After(next.Sub(now)):
		case <-acquired:
			onTime = false
		case <-ctx.Done():
			return
		}
	}
}

func (c *schedule) members(in scope) []store.Entry {
	return slices.DeleteFunc(c.role.Index.Within(in.Kind, in.Scope), func(entry store.Entry) bool { return c.scopeOf(entry) != in })
}

// membersOrRetire looks again under the lock, or a member that came meanwhile would have no timer.
func (c *schedule) membersOrRetire(in scope) []store.Entry {
	if members := c.members(in); len(members) > 0 {
		return members
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	members := c.members(in)
	if len(members) == 0 {
		delete(c.timed, in)
	}
	return members
}

// forget is only tidying: a mark that is left behind goes at the next start.
func (c *schedule) forget(ctx context.Context, name string) {
	_ = c.notebook.forget(name)
	if stored, err := c.role.Marks.Get(ctx, name); err == nil && stored.Revision != 0 {
		_ = c.role.Marks.Forget(ctx, stored.Revision)
	}
}

func (c *schedule) forgetIdleMarks(ctx context.Context) {
	marks, _ := c.role.Marks.All(ctx)
	live := map[string]bool{}
	c.mu.Lock()
	for in := range c.timed {
		live[in.name()] = true
	}
	c.mu.Unlock()
	for _, stored := range marks {
		if stored.Value.Scope.Cloud == c.provider.Name && !live[stored.Key] {
			c.forget(ctx, stored.Key)
		}
	}
}

// places returns where there are resources, each with a ProviderConfig that leads there.
func (c *schedule) places() map[drift.Place]store.Key {
	c.mu.Lock()
	defer c.mu.Unlock()
	places := map[drift.Place]store.Key{}
	for in := range c.timed {
		places[platform.PlaceOf(c.provider, in.Scope)] = in.Config
	}
	return places
}
