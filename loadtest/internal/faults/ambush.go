package faults

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

// ambushes are the faults that wait for a cloud call.
type ambushes struct {
	replicas map[string]*replica

	mu      sync.Mutex
	waiting []*ambush
	// anyChange drops the aims, once the schedule has no more creates or deletes to offer.
	anyChange bool
}

type ambush struct {
	Fault
	sprung chan prey
}

// prey is a call that is held until done is closed.
type prey struct {
	call  sandbox.Call
	serve func()
	done  chan struct{}
}

func (a *ambushes) dropAims() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.anyChange = true
}

func (a *ambushes) pending() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.waiting)
}

// intercept hands a call to the first ambush that suits it, or else serves it.
func (a *ambushes) intercept(ctx context.Context, call sandbox.Call, serve func()) {
	taker := a.take(call)
	if taker == nil {
		serve()
		return
	}
	held := prey{call, serve, make(chan struct{})}
	taker.sprung <- held
	select {
	case <-held.done:
	case <-ctx.Done():
	}
	if taker.Kind == LostReply {
		panic(http.ErrAbortHandler) // the server drops the connection, and logs nothing
	}
}

// take locks the caller's fault if the ambush is to harm it.
func (a *ambushes) take(call sandbox.Call) *ambush {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i, candidate := range a.waiting {
		aimedAt := call.Mutates && (a.anyChange || strings.HasPrefix(call.Operation, candidate.Target))
		suits := aimedAt || candidate.Kind == ServerErrors && candidate.Calls == 0
		if suits && (!candidate.harmsCaller() || a.replicas[call.AccessKey].fault.TryLock()) {
			a.waiting = slices.Delete(a.waiting, i, i+1)
			return candidate
		}
	}
	return nil
}

func (f Fault) harmsCaller() bool { return f.Kind == KillMidCall || f.Kind == FreezeMidCall }

func (a *ambushes) await(ctx context.Context, fault Fault) (prey, error) {
	waiting := &ambush{fault, make(chan prey, 1)}
	a.mu.Lock()
	a.waiting = append(a.waiting, waiting)
	a.mu.Unlock()
	select {
	case held := <-waiting.sprung:
		return held, nil
	case <-ctx.Done():
		return prey{}, context.Cause(ctx)
	}
}

// strike waits for a change to be asked for, and returns once the fault is over.
func (a *ambushes) strike(ctx context.Context, fault Fault, landed func(victim string)) error {
	held, err := a.await(ctx, fault)
	if err != nil {
		return err
	}
	landed(held.call.Operation + " by " + held.call.AccessKey)
	if fault.Kind == ServerErrors {
		close(held.done)
		return a.failMore(ctx, fault.Calls-1)
	}
	defer close(held.done)
	// A frozen replica's call lands late, once its shard is another's.
	if fault.Kind != FreezeMidCall {
		held.serve()
	}
	if !fault.harmsCaller() {
		return rig.Sleep(ctx, fault.Lasts)
	}
	caller := a.replicas[held.call.AccessKey]
	defer caller.fault.Unlock()
	mend, err := caller.harm(fault.Kind)
	if err == nil {
		err = rig.Sleep(ctx, fault.Lasts)
	}
	if err != nil {
		return err
	}
	held.serve()
	return mend(ctx)
}

// failMore fails the next calls, reads included.
func (a *ambushes) failMore(ctx context.Context, calls int) error {
	for range calls {
		held, err := a.await(ctx, Fault{Kind: ServerErrors})
		if err != nil {
			return err
		}
		close(held.done)
	}
	return nil
}
