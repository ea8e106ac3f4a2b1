// Package notifier tells webhooks of drift, fights, brakes and failures.
//
// Each Notifier has a courier, on the replica that holds its shard, which reads the stream of
// outcomes at its own pace. Its place in the stream and the notification in hand are stored with
// the Notifier, so whoever takes over goes on from there.
package notifier

import (
	"context"
	"sync"
	"time"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	reasonUntried     = "NothingSentYet"
	reasonDelivered   = "Delivered"
	reasonUndelivered = "DeliveryFailed"

	restartAfter = time.Second
)

// Service is one replica of the notifier.
type Service struct {
	role         *platform.Role
	loop, alarms *control.Loop
	// lifetime ends every courier.
	lifetime context.Context
	running  sync.WaitGroup
	// couriers holds a *courier for each store.Key.
	couriers sync.Map
}

// New returns a service that is already collecting work.
func New(role *platform.Role) *Service {
	s := &Service{role: role, alarms: newAlarms(role)}
	s.loop = control.NewLoop(role, control.Config{
		Name: "reconcile", Workers: 4, Reconcile: s.reconcile,
		Owns: func(entry store.Entry) bool { return entry.Key.GroupKind() == Kind },
	})
	return s
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.lifetime = ctx
	s.running.Go(func() { s.alarms.Run(ctx) })
	s.loop.Run(ctx)
	s.running.Wait()
	return nil
}

// reconcile keeps a courier running for a Notifier as it now is.
func (s *Service) reconcile(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil {
		return err
	}
	if record.Object == nil {
		s.dismiss(pass.Key)
		return nil
	}
	next, err := s.courierFor(ctx, pass, record)
	setback, fault := control.AsSetback(err)
	if fault != nil {
		return fault
	}
	if setback != nil {
		s.dismiss(pass.Key)
		pass.Shows(setback)
		object.SetConditions(record.Object, pass.Now(), object.False(object.Ready, setback.Reason, setback.Message))
		return pass.Objects.Put(ctx, record)
	}
	if current, found := s.couriers.Load(pass.Key); found && current.(*courier).standsFor(next) {
		return nil
	}
	if s.dismiss(pass.Key) {
		// It may have written since the record was read.
		return store.ErrConflict
	}
	if err := next.takeOver(ctx, record); err != nil {
		return err
	}
	s.dispatch(next)
	return nil
}

func (s *Service) courierFor(ctx context.Context, pass *control.Pass, record *store.Record) (_ *courier, err error) {
	if object.Paused(record.Object) {
		return nil, control.Paused("the annotation " + object.PausedAnnotation)
	}
	c := &courier{
		role: s.role, key: pass.Key, uid: record.Object.GetUID(), shard: control.ShardOf(pass.Index.Get(pass.Key)),
		leased: ctx, done: make(chan struct{}),
	}
	if c.spec, err = object.Decode[spec](record.Object, "spec"); err != nil {
		return nil, control.Stalled("cannot read the spec: %v", err)
	}
	c.destination, err = destinationOf(ctx, pass, c.spec)
	c.inputs = digest.Of(c.uid, record.Object.GetGeneration(), c.destination.stamp)
	return c, err
}

func (c *courier) standsFor(next *courier) bool {
	select {
	case <-c.done:
		return false
	default:
		return c.inputs == next.inputs && lease.Check(c.leased) == nil
	}
}

func (s *Service) dispatch(c *courier) {
	ctx, stop := context.WithCancel(s.lifetime)
	c.stop = stop
	s.couriers.Store(c.key, c)
	s.running.Go(func() {
		defer stop()
		err := c.run(ctx)
		if ctx.Err() == nil && s.role.Leases.Holds(c.shard) {
			s.role.Log.Warn("notifications were interrupted, and will go on", "object", c.key.String(), "error", err)
		}
		failed := sleep.For(ctx, restartAfter) == nil
		if close(c.done); failed {
			s.loop.Alert(c.key, "")
		}
	})
}

func (s *Service) dismiss(key store.Key) bool {
	current, found := s.couriers.LoadAndDelete(key)
	if found {
		current.(*courier).stop()
		<-current.(*courier).done
	}
	return found
}
