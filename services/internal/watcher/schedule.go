package watcher

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/platform"
)

// scope is the resources that one list call can cover.
type scope struct {
	Kind schema.GroupKind
	store.Scope
}

// sweeper runs one timer for each scope that has resources.
type sweeper struct {
	role     *platform.Role
	cloud    string
	kinds    map[schema.GroupKind]*executors.Kind
	sessions *cloud.Sessions
	interval time.Duration

	mu     sync.Mutex
	timed  map[scope]bool
	timers sync.WaitGroup
}

func newSweeper(role *platform.Role, provider executors.Provider, sessions *cloud.Sessions, interval time.Duration) *sweeper {
	return &sweeper{role: role, cloud: provider.Name, kinds: managed.Kinds(provider), sessions: sessions, interval: interval, timed: map[scope]bool{}}
}

func (s *sweeper) run(ctx context.Context) {
	s.role.Index.Listen(func(change store.Change) { s.cover(ctx, change.After) })
	for _, entry := range s.role.Index.All() {
		s.cover(ctx, entry)
	}
	<-ctx.Done()
	s.mu.Lock()
	s.timed = nil
	s.mu.Unlock()
	s.timers.Wait()
}

// cover starts the timer of an object's scope, if it is not running.
func (s *sweeper) cover(ctx context.Context, entry store.Entry) {
	in := scope{entry.Key.GroupKind(), entry.Scope}
	if s.kinds[in.Kind] == nil || in.Account == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timed != nil && !s.timed[in] {
		s.timed[in] = true
		s.timers.Go(func() { s.repeat(ctx, in) })
	}
}

func (s *sweeper) repeat(ctx context.Context, in scope) {
	name := digest.Of(in)
	for {
		now := s.role.Now()
		if !sleep(ctx, drift.NextSweep(name, s.interval, now).Sub(now)) {
			return
		}
		members := s.membersOrRetire(in)
		if len(members) == 0 {
			return
		}
		leased, end, held := s.role.Leases.Begin(ctx, lease.ShardOf(name))
		if !held {
			continue
		}
		// A sweep only reads, so its shard need not wait for it. Each call still checks the lease.
		end()
		if err := s.sweep(cloud.WithCaller(leased, cloud.Caller{Priority: drift.Background}), in, members); err != nil && ctx.Err() == nil {
			s.role.Log.Warn("sweep failed", "kind", in.Kind.String(), "account", in.Account, "region", in.Region, "error", err)
		}
	}
}

func (s *sweeper) membersOrRetire(in scope) []store.Entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	members := s.role.Index.OfKind(in.Kind, func(entry store.Entry) bool { return entry.Scope == in.Scope })
	if len(members) == 0 {
		delete(s.timed, in)
	}
	return members
}
