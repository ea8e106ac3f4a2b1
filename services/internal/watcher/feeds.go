package watcher

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
)

const (
	reconnectEvery  = 15 * time.Second
	reasonReceiving = "Receiving"
)

// feeds keeps a receiver running for each AuditFeed of one cloud, and reports on it.
type feeds struct {
	*Service
	loop *control.Loop
	// lifetime ends every receiver.
	lifetime context.Context
	running  sync.WaitGroup

	mu        sync.Mutex
	receivers map[store.Key]*receiver
}

func newFeeds(s *Service) *feeds {
	f := &feeds{Service: s, receivers: map[store.Key]*receiver{}}
	f.loop = control.NewLoop(s.role, control.Config{
		Name: "reconcile", Workers: 2, Reconcile: f.reconcile,
		Owns: func(entry store.Entry) bool { return entry.Key.GroupKind() == admission.AuditFeedKind },
	})
	return f
}

func (f *feeds) run(ctx context.Context) {
	f.lifetime = ctx
	f.loop.Run(ctx)
	f.running.Wait()
}

func (f *feeds) reconcile(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil {
		return err
	}
	if record.Object == nil || object.Value(record.Object, "spec", f.provider.FeedField) == nil {
		f.replace(pass.Key, nil)
		return f.distrust(ctx, pass.Key.Name)
	}
	current, err := f.ensureReceiver(ctx, pass, record)
	setback, fault := control.AsSetback(err)
	if fault != nil {
		return fault
	}
	if setback != nil {
		f.replace(pass.Key, nil)
	} else {
		var heard bool
		// Until the queue has answered, an earlier failure of this spec still stands.
		last := object.FindCondition(record.Object, object.Ready)
		if heard, setback = current.health(); !heard && last.Reason == object.ReasonError && last.ObservedGeneration == record.Object.GetGeneration() {
			return nil
		}
	}
	pass.Shows(setback)
	var ready, healthy object.Condition
	if setback == nil {
		ready = object.True(object.Ready, reasonReceiving)
		healthy, err = f.healthOf(ctx, pass.Key.Name)
	} else {
		ready, healthy = object.False(object.Ready, setback.Reason, setback.Message), object.False(drift.Healthy, setback.Reason, setback.Message)
		err = f.distrust(ctx, pass.Key.Name)
	}
	if err != nil {
		return err
	}
	object.SetConditions(record.Object, pass.Now(), ready, healthy)
	return pass.Objects.Put(ctx, record)
}

func (f *feeds) ensureReceiver(ctx context.Context, pass *control.Pass, record *store.Record) (*receiver, error) {
	if object.Paused(record.Object) {
		return nil, control.Paused("the annotation " + object.PausedAnnotation)
	}
	session, err := f.sessions.Watch(ctx, pass, cloud.ConfigKey(f.provider, f.provider.Configs[0].GroupKind(), record))
	if err != nil {
		return nil, err
	}
	if setback, failure := control.AsSetback(session.Err); setback != nil {
		return nil, setback
	} else if failure != nil {
		pass.WakeAfter(reconnectEvery)
		return nil, control.Failed("cannot connect: %v", failure)
	}
	spec, err := json.Marshal(object.Value(record.Object, "spec", f.provider.FeedField))
	if err != nil {
		return nil, err
	}
	inputs := digest.Of(spec, session.Stamp())
	f.mu.Lock()
	current := f.receivers[pass.Key]
	f.mu.Unlock()
	if current != nil && current.inputs == inputs {
		return current, nil
	}
	queue, err := session.OpenFeed(spec)
	if err != nil {
		return nil, control.Stalled("%v", session.Redactor.Error(err))
	}
	receiving, stop := context.WithCancel(f.lifetime)
	current = &receiver{
		Service: f.Service, seen: lru.New(rememberedEvents), queue: queue, redactor: session.Redactor, inputs: inputs, stop: stop,
		key: pass.Key, shard: control.ShardOf(pass.Index.Get(pass.Key)), healthChanged: func() { f.loop.Alert(pass.Key, "") },
	}
	f.replace(pass.Key, current)
	for range pollers {
		f.running.Go(func() { current.poll(receiving) })
	}
	return current, nil
}

func (f *feeds) replace(key store.Key, next *receiver) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if old := f.receivers[key]; old != nil {
		old.stop()
	}
	if f.receivers[key] = next; next == nil {
		delete(f.receivers, key)
	}
}
