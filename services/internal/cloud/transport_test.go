package cloud

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/lease"
)

func TestNoCallLeavesWithoutALease(t *testing.T) {
	h := newHarness(t)
	h.stop()
	for name, ctx := range map[string]context.Context{"no lease": t.Context(), "an ended lease": h.leased} {
		if err := h.call(ctx, h.transport(1), executors.Request{}, nil); !errors.Is(err, lease.ErrLost) || !heldBack(err) || h.sent.Load() != 0 {
			t.Errorf("with %s, %d calls left: %v", name, h.sent.Load(), err)
		}
	}
}

func TestALookNeedsNoLeaseAndCanChangeNothing(t *testing.T) {
	h := newHarness(t)
	looking := WithCaller(t.Context(), Caller{ReadOnly: true})
	if err := h.call(looking, h.transport(1), executors.Request{Mutates: true}, nil); !heldBack(err) || h.sent.Load() != 0 {
		t.Errorf("%d changes left: %v", h.sent.Load(), err)
	}
	if err := h.call(looking, h.transport(1), executors.Request{}, nil); err != nil {
		t.Errorf("a read gave %v", err)
	}
	kept := ledger{h.Ledger, "test"}
	err := kept.Update(looking, "key", func([]byte) ([]byte, error) { return []byte("state"), nil })
	if stored, _ := kept.Get(t.Context(), "key"); err != nil || stored != nil {
		t.Errorf("the ledger has %q: %v", stored, err)
	}
}

func TestTheLeaseIsCheckedAfterTheWaitForTheBudget(t *testing.T) {
	h := newHarness(t)
	h.Now = func() time.Time {
		h.stop()
		return h.now
	}
	if err := h.call(h.leased, h.transport(1), limited("a"), nil); !errors.Is(err, lease.ErrLost) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyServerFaultsOpenTheBreaker(t *testing.T) {
	h := newHarness(t)
	cancelled, cancel := context.WithCancel(h.leased)
	cancel()
	const attempts = 2 * failuresToTrip
	for name, c := range map[string]struct {
		ctx    context.Context
		answer error
		want   int32
	}{
		"server faults":  {h.leased, fault, failuresToTrip},
		"refusals":       {h.leased, &executors.Error{Class: executors.Refused}, attempts},
		"bad requests":   {h.leased, &executors.Error{Class: executors.Invalid}, attempts},
		"busy answers":   {h.leased, &executors.Error{Class: executors.Busy}, attempts},
		"throttling":     {h.leased, &executors.Error{Class: executors.Throttled}, attempts},
		"our own ending": {cancelled, fault, attempts},
	} {
		through := h.transport(1)
		for range attempts {
			_ = h.call(c.ctx, through, executors.Request{}, c.answer)
		}
		if got := h.sent.Swap(0); got != c.want {
			t.Errorf("after %s, %d calls left, want %d", name, got, c.want)
		}
	}
}

func TestAnOpenBreakerStopsOneServiceInOneRegion(t *testing.T) {
	h := newHarness(t)
	through, down := h.transport(1), executors.Request{Service: "ec2", Region: "east"}
	for range failuresToTrip {
		_ = h.call(h.leased, through, down, fault)
	}
	if err := h.call(h.leased, through, down, nil); !heldBack(err) || !strings.Contains(err.Error(), "ec2 in east") {
		t.Errorf("got %v", err)
	}
	for _, other := range []executors.Request{{Service: "ec2", Region: "west"}, {Service: "rds", Region: "east"}} {
		if err := h.call(h.leased, through, other, nil); err != nil {
			t.Errorf("%v gave %v", other, err)
		}
	}
}

func TestASpanHasTheErrorsCodeAndNotItsText(t *testing.T) {
	h := newHarness(t)
	ctx, _ := h.Tracer.Start(h.leased, "pass")
	_ = h.call(ctx, h.transport(1), executors.Request{}, fault)
	span := h.Spans.Ended()[0]
	if all := fmt.Sprint(span.Status(), span.Attributes(), span.Events()); strings.Contains(all, "hunter2") || !strings.Contains(all, "InternalError") {
		t.Errorf("the span holds %s", all)
	}
}
