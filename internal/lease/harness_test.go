package lease

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/kedge/kedge/internal/store"
)

// cluster is replicas that share a table in memory. It must be made inside a synctest bubble.
type cluster struct {
	mu       sync.Mutex
	stored   store.Item[Table]
	replicas []*replica
}

// link is the state of a replica's way to the store.
type link int32

const (
	healthy link = iota
	cut
	// deaf writes land and are reported as failed.
	deaf
	// slow writes land at once and are answered after the lease that they renew has ended.
	slow
)

type replica struct {
	*Holder
	cluster  *cluster
	link     atomic.Int32
	acquired atomic.Int32
	stop     func()
}

var errLink = errors.New("no answer")

func (r *replica) set(l link) { r.link.Store(int32(l)) }

func (r *replica) Get(context.Context, string) (store.Item[Table], error) {
	if link(r.link.Load()) == cut {
		return store.Item[Table]{}, errLink
	}
	r.cluster.mu.Lock()
	defer r.cluster.mu.Unlock()
	return r.cluster.stored, nil
}

func (r *replica) Put(_ context.Context, _ string, table Table, revision uint64) (uint64, error) {
	if !r.cluster.swap(table, revision) {
		return 0, store.ErrConflict
	}
	switch link(r.link.Load()) {
	case deaf:
		return 0, errLink
	case slow:
		time.Sleep(deadAfter - time.Second)
	}
	return revision + 1, nil
}

func (c *cluster) swap(table Table, revision uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stored.Revision != revision {
		return false
	}
	c.stored = store.Item[Table]{Value: table, Revision: revision + 1}
	return true
}

func (c *cluster) start(name string) *replica {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	r := &replica{cluster: c, stop: func() { cancel(); running.Wait() }}
	r.Holder = NewHolder(r, "role", name, slog.New(slog.DiscardHandler))
	r.OnAcquire(func(shards [Shards]bool) {
		for _, acquired := range shards {
			if acquired {
				r.acquired.Add(1)
			}
		}
	})
	running.Go(func() { r.Run(ctx) })
	c.replicas = append(c.replicas, r)
	synctest.Wait()
	return r
}

func (c *cluster) stop() {
	for _, r := range c.replicas {
		r.stop()
	}
}

func (r *replica) held() (n int) {
	for shard := range Shards {
		if r.Holds(shard) {
			n++
		}
	}
	return n
}

func elapse(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}
