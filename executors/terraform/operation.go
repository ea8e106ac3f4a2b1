package terraform

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
)

const (
	// outcomeLifetime is how long the end of an apply waits for a Poll.
	outcomeLifetime = time.Hour
	// storeAgainAfter and storeAttempts see a state through an outage of the store.
	storeAgainAfter, storeAttempts = 2 * time.Second, 300
)

// operations are the applies of this process. A provider returns from one only when the cloud is
// done, which can take an hour, so each runs apart from the pass that began it.
type operations struct {
	mu  sync.Mutex
	all map[string]*operation
}

type operation struct {
	// state and err are set once done is closed.
	done  chan struct{}
	state plugin.State
	err   error
}

func (o *operations) start(run func() (plugin.State, error)) (handle string, started *operation) {
	handle, started = rand.Text(), &operation{done: make(chan struct{})}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.all == nil {
		o.all = map[string]*operation{}
	}
	o.all[handle] = started
	go func() {
		started.state, started.err = run()
		close(started.done)
		time.AfterFunc(outcomeLifetime, func() { o.forget(handle) })
	}()
	return handle, started
}

func (o *operations) forget(handle string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.all, handle)
}

func (o *operations) get(handle string) *operation {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.all[handle]
}

func (o *operations) unfinished() []*operation {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(slices.Collect(maps.Values(o.all)), (*operation).over)
}

func (o *operations) busy() bool { return len(o.unfinished()) > 0 }

func (o *operations) await(ctx context.Context) {
	for _, one := range o.unfinished() {
		select {
		case <-one.done:
		case <-ctx.Done():
		}
	}
}

func (o *operation) over() bool {
	select {
	case <-o.done:
		return true
	default:
		return false
	}
}

func poll(_ context.Context, c any, handle string) (done bool, err error) {
	switch found := c.(*client).host.operations.get(handle); {
	case found == nil:
		return true, &executors.Error{Class: executors.Unknown, Message: "the process that ran the Terraform provider has stopped, or is another replica"}
	case found.over():
		return true, found.err
	}
	return false, nil
}

// apply carries out a plan. It returns no state if that is still going on, and Poll is to follow it.
func (v *visit) apply(ctx context.Context, verb string, known entry, plan plugin.Plan) (state plugin.State, err error) {
	err = v.charged(ctx, verb, true, func(ctx context.Context) error {
		v.host.pool.share(v.held)
		handle, started := v.host.operations.start(func() (plugin.State, error) {
			defer v.host.pool.release(v.held)
			return v.applyAndStore(context.WithoutCancel(ctx), known, plan)
		})
		select {
		case <-started.done:
			v.host.operations.forget(handle)
			state = started.state
			return started.err
		case <-time.After(v.host.timing.wait):
		case <-ctx.Done():
		}
		v.resource.Await(handle)
		return nil
	})
	return state, err
}

func (v *visit) applyAndStore(ctx context.Context, known entry, plan plugin.Plan) (plugin.State, error) {
	limited, cancel := context.WithTimeout(ctx, v.host.timing.apply)
	defer cancel()
	state, failure := v.held.process.Apply(limited, v.Type, plan)
	failure = classify(failure, v.Members.Sensitive(plan.Prior), v.Members.Sensitive(plan.Config))
	creating, deleting := plan.Prior.IsNull(), !plan.Next.Exists()
	switch {
	case failure == nil && !deleting && !state.Exists():
		return state, &executors.Error{Class: executors.Unknown, Message: "the Terraform provider reported neither a resource nor an error"}
	case failure != nil && creating && !state.Exists():
		return state, failedCreate(failure)
	case failure != nil && creating:
		// Something was made, so this must not pass for a refusal. The next look finds it in the ledger.
		failure = &executors.Error{Class: executors.Unknown, Message: failure.Error()}
	case failure != nil:
		// Older providers return the planned state after a failure. Stored, a password that the cloud
		// refused would pass for the one in force.
		return plugin.State{}, failure
	}
	known.Unfinished = failure != nil
	return state, cmp.Or(v.store(ctx, known, state), failure)
}

func (v *visit) store(ctx context.Context, known entry, state plugin.State) error {
	encoded, err := v.encode(known, state)
	for attempt := 1; encoded != nil; attempt++ {
		if err = v.config.Ledger.Update(ctx, v.resource.Owner, func([]byte) ([]byte, error) { return encoded, nil }); err == nil || attempt == storeAttempts {
			break
		}
		time.Sleep(storeAgainAfter)
	}
	if err != nil {
		return &executors.Error{Class: executors.Unknown, Message: "store its Terraform state: " + err.Error()}
	}
	return nil
}
