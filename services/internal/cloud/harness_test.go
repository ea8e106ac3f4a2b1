package cloud

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/platformtest"
)

// harness is a replica that holds a lease, and counts the calls that leave it. Its clock stands
// still, so a budget never refills.
type harness struct {
	*platformtest.Harness
	role   *platform.Role
	leased context.Context
	stop   func()
	now    time.Time
	sent   atomic.Int32
}

func newHarness(t *testing.T) *harness {
	h := &harness{Harness: platformtest.New(t), now: time.Now()}
	h.Now = func() time.Time { return h.now }
	h.role = h.Role(t, "test", "replica")
	h.stop = platformtest.Run(t, h.role, func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	})
	platformtest.Eventually(t, "a lease", func() (held bool) {
		h.leased, _, held = h.role.Leases.Begin(t.Context(), 0)
		return held
	})
	return h
}

func (h *harness) transport(share float64) *transport {
	return newTransport(h.role, "test", newBudgets(h.Platform, Allowance{Share: share}))
}

func (h *harness) call(ctx context.Context, through *transport, request executors.Request, answer error) error {
	return through.do(ctx, request, func(context.Context) (string, error) {
		h.sent.Add(1)
		return "id", answer
	})
}

// heldBack reports whether an error says that the call certainly made nothing.
func heldBack(err error) bool { return err != nil && executors.AsError(err).Class != executors.Unknown }

var fault = &executors.Error{Class: executors.Unknown, Code: "InternalError", Message: "hunter2"}
