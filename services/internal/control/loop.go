// Package control runs a reconciler over the objects in a replica's shards.
//
// Work is level-triggered. Every object of a shard is reconciled when the shard is taken, which
// rebuilds its timers and its list of what it waits for. After that an object is woken by a write
// to it, by a write to anything that its last pass read, or by its timer.
package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/client-go/util/workqueue"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	passTimeout = 5 * time.Minute
	firstRetry  = 100 * time.Millisecond
	// drainTimeout is how long passes in flight get to finish once the loop is told to stop.
	drainTimeout = 20 * time.Second
)

// Config describes a loop.
type Config struct {
	// Name names the span of each pass.
	Name string
	// Unlisted leaves its passes out of an object's list of reconciles.
	Unlisted bool
	Workers  int
	// WorkersPerLane, if set, is how many may work on one kind in one store.Links.Lane. Alerts are
	// counted apart.
	WorkersPerLane int
	// Owns picks the objects to reconcile. It is asked about tombstones too.
	Owns func(store.Entry) bool
	// Reconcile is never run twice at once for one object. An error has it run again.
	Reconcile func(ctx context.Context, pass *Pass) error
}

// Loop reconciles objects.
type Loop struct {
	Config
	role    *platform.Role
	lanes   *lanes
	queue   workqueue.TypedRateLimitingInterface[store.Key]
	watches *watches
}

// NewLoop returns a loop that is already collecting work.
func NewLoop(role *platform.Role, config Config) *Loop {
	l := &Loop{Config: config, role: role, lanes: newLanes(role.Index.Get, cmp.Or(config.WorkersPerLane, config.Workers)), watches: newWatches()}
	l.queue = workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[store.Key](firstRetry, 30*time.Second),
		workqueue.TypedRateLimitingQueueConfig[store.Key]{
			DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[store.Key]{
				Queue: workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[store.Key]{Queue: l.lanes}),
			}),
		})
	role.Index.Listen(l.changed)
	role.Leases.OnAcquire(l.acquired)
	role.OnVitals(func(vitals *insight.Vitals) { vitals.Replica.Backlog += l.lanes.backlog() })
	return l
}

// ShardOf returns the shard that an object is in.
func ShardOf(entry store.Entry) int { return lease.ShardOf(cmp.Or(entry.Shard, entry.Key.Encode())) }

// Alert wakes an object ahead of all other work, as part of the given trace.
func (l *Loop) Alert(key store.Key, traceparent string) {
	l.wake(key, alerted, cause{traceparent: traceparent})
}

// AlertAmongMany is Alert for one of a crowd: the pass has its own trace, which links to the given one.
func (l *Loop) AlertAmongMany(key store.Key, traceparent string) {
	l.wake(key, alerted, cause{traceparent: traceparent, linked: true})
}

func (l *Loop) wake(key store.Key, how urgency, why cause) {
	l.lanes.note(key, how, why)
	l.queue.Add(key)
}

func (l *Loop) changed(change store.Change) {
	woken := l.watches.affectedBy(change)
	if l.Owns(change.After) && l.role.Leases.Holds(ShardOf(change.After)) {
		woken = append(woken, change.After.Key)
	}
	// A pass has no need to hear of its own write, unless that ends the object. If the object is
	// new to this index, the pass was another replica's, and nothing else would wake it here.
	firstOrLast := change.After.Gone || change.Before.Revision == 0
	for _, key := range woken {
		if key != change.Writer() || key == change.After.Key && firstOrLast {
			l.wake(key, changed, cause{traceparent: change.Trace(), linked: fansOut(change.After, key, len(woken))})
		}
	}
}

func (l *Loop) acquired(shards [lease.Shards]bool) {
	for entry := range l.role.Index.All() {
		if l.Owns(entry) && shards[ShardOf(entry)] {
			l.wake(entry.Key, backlog, cause{})
		}
	}
}

// Run works until ctx ends, and returns once the passes in flight have finished.
func (l *Loop) Run(ctx context.Context) {
	working, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	var workers sync.WaitGroup
	var started, busy atomic.Int64
	var worker func()
	worker = func() {
		for {
			key, stopped := l.queue.Get()
			if stopped || ctx.Err() != nil {
				return
			}
			// The last idle worker starts another, so a cloud with no resources costs one goroutine.
			if n := busy.Add(1); n < int64(l.Workers) && started.CompareAndSwap(n, n+1) {
				workers.Go(worker)
			}
			l.work(working, key)
			busy.Add(-1)
			l.lanes.done(key)
			l.queue.Done(key)
		}
	}
	started.Store(1)
	workers.Go(worker)
	<-ctx.Done()
	l.queue.ShutDown()
	defer time.AfterFunc(drainTimeout, abort).Stop()
	workers.Wait()
}

func (l *Loop) work(ctx context.Context, key store.Key) {
	woken := l.lanes.takeWakeUps(key)
	entry := l.role.Index.Get(key)
	if entry.Revision == 0 {
		// Its shard is unknown until the index has it, and that will wake it.
		return
	}
	ctx, end, held := l.role.Leases.Begin(ctx, ShardOf(entry))
	if !held {
		l.watches.replace(key, watchList{})
		return
	}
	defer end()
	ctx, cancel := context.WithTimeout(store.WithWriter(ctx, key), passTimeout)
	defer cancel()

	ctx, work := telemetry.Begin(ctx)
	ctx, span := l.startSpan(ctx, key, woken)
	pass := &Pass{Role: l.role, Key: key, Log: telemetry.Logger(ctx, l.role.Log), watches: l.watches, wakeAfter: l.queue.AddAfter}
	began := time.Now()
	err := l.reconcile(ctx, pass)
	l.watches.replace(key, pass.watching)
	switch {
	case err == nil:
		l.queue.Forget(key)
	case errors.Is(err, store.ErrConflict):
		err = nil
		l.wake(key, changed, cause{traceparent: telemetry.Parent(ctx)})
	default:
		pass.Log.Warn("reconcile failed and will be retried", "object", key.String(), "error", err)
		pass.noteTimer(firstRetry)
		l.queue.AddRateLimited(key)
	}
	failure := cmp.Or(err, pass.failure())
	l.role.Meters.Reconciled(l.role.Name, time.Since(began), err, failure)
	if !l.Unlisted {
		span.SetAttributes(attribute.String(insight.SummaryAttribute, pass.summary(failure != nil)))
	}
	var kept string
	if work.End(span, failure) {
		kept = telemetry.Peek(ctx)
	}
	if pass.timer != nil {
		l.lanes.carry(key, woken.causes.next(kept, *pass.timer))
	}
}

// reconcile keeps one object that trips a bug from stopping all the others.
func (c Config) reconcile(ctx context.Context, pass *Pass) (err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
		}
	}()
	return c.Reconcile(ctx, pass)
}

// startSpan starts a pass's span from when it was woken, so that its time in the queue is part of it.
func (l *Loop) startSpan(ctx context.Context, key store.Key, woken wakeUps) (context.Context, trace.Span) {
	ctx, links := woken.causes.join(ctx)
	since := trace.WithTimestamp(cmp.Or(woken.first, time.Now()))
	ctx, span := l.role.StartSpan(ctx, l.Name+" "+key.Kind, since, trace.WithLinks(links...), trace.WithAttributes(platform.AboutObject(key)...))
	_, queued := l.role.Tracer.Start(ctx, "queued", since)
	queued.End()
	return ctx, span
}
