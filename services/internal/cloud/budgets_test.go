package cloud

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/services/internal/platformtest"
)

// limited is a request whose bucket holds 8 calls, and gains one an hour.
func limited(scope string) executors.Request {
	return executors.Request{Limits: []executors.Limit{{Scope: scope, Burst: 8, PerSecond: 1.0 / 3600}}}
}

// flood offers 10 calls to each transport at once. It gives up when the wanted number have left
// and the rest have had a look at the bucket, and returns how many left.
func (h *harness) flood(t *testing.T, ctx context.Context, scope string, want int32, transports ...*transport) int32 {
	ctx, giveUp := context.WithCancel(ctx)
	var looks atomic.Int32
	h.Now = func() time.Time {
		looks.Add(1)
		return h.now
	}
	var callers sync.WaitGroup
	for i := range 10 * len(transports) {
		callers.Go(func() {
			if err := h.call(ctx, transports[i%len(transports)], limited(scope), nil); err != nil && !heldBack(err) {
				t.Errorf("a call that never left gave %v", err)
			}
		})
	}
	platformtest.Eventually(t, "the calls", func() bool { return h.sent.Load() >= want && looks.Load() > want })
	// Round trips to the store give a call that should be waiting its chance to leave.
	for range 20 {
		platformtest.Must(h.Budgets.Get(t.Context(), digest.Of(scope)))(t)
	}
	giveUp()
	callers.Wait()
	return h.sent.Swap(0)
}

func TestReplicasShareEachScopesBudget(t *testing.T) {
	h := newHarness(t)
	for _, scope := range []string{"a", "b"} {
		if got := h.flood(t, h.leased, scope, 4, h.transport(0.5), h.transport(0.5)); got != 4 {
			t.Errorf("%d calls left in scope %s, want half of 8", got, scope)
		}
	}
}

func TestSweepsLeaveRoomForRepairs(t *testing.T) {
	h := newHarness(t)
	through := h.transport(1)
	if sweeps, repairs := h.flood(t, WithCaller(h.leased, Caller{Priority: drift.Background}), "a", 4, through), h.flood(t, h.leased, "a", 4, through); sweeps != 4 || repairs != 4 {
		t.Errorf("%d sweeps and %d repairs left, want 4 of each", sweeps, repairs)
	}
}

func TestThrottlingHoldsBackEveryReplica(t *testing.T) {
	h := newHarness(t)
	_ = h.call(h.leased, h.transport(1), limited("a"), &executors.Error{Class: executors.Throttled})
	h.sent.Store(0)
	if got := h.flood(t, h.leased, "a", 0, h.transport(1)); got != 0 {
		t.Errorf("%d calls left", got)
	}
}

func TestOnlyACallThatWaitsHasASpanForIt(t *testing.T) {
	h := newHarness(t)
	through, request := h.transport(1), executors.Request{Limits: []executors.Limit{{Scope: "scope", PerSecond: 0.01, Burst: 1}}}
	for want := range 2 {
		ctx, _ := h.Tracer.Start(h.leased, "pass")
		if want > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, time.Second)
			defer cancel()
		}
		_ = h.call(ctx, through, request, nil)
		waits := 0
		for _, span := range h.Spans.Ended() {
			if span.Name() == "wait for budget" {
				waits++
			}
		}
		if waits != want {
			t.Errorf("call %d left %d spans of waiting", want+1, waits)
		}
	}
}
