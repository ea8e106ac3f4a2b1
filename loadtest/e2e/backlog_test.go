package e2e

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kedge/kedge/internal/sandbox"
)

func TestTwoNewResourcesGoAheadOfABacklogOfChecksWithNoPollBetweenThem(t *testing.T) {
	const backlog = 80
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, unlimited)
	s.applyMany(backlog, func(name string) string { return vpc(name, network) })
	old := c.vpcs()
	// Old and new work share one budget, which is all that they wait for.
	s.config.RateLimits = []string{"*=100000", "ec2/DescribeVpcs=8:1"}
	s.restart()

	var checks atomic.Int64
	awaitChecks := func(more int64) {
		until := checks.Load() + more
		eventually(t, "checks of the old resources", func() error { return equal(checks.Load() >= until, true) })
	}
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if serve(); call.Operation == "DescribeVpcs" && len(call.Resources) > 0 && slices.Contains(old, call.Resources[0]) {
			checks.Add(1)
		}
	}))
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, item := range s.list("vpc") {
		ref := s.ref(nameOf(item.Object))
		asking.Go(func() { _, _ = s.api.Reconcile(ctx, ref, false) })
	}

	// The subnet sets no timer while it waits, so only its VPC's own write can wake it.
	s.apply(subnetOfMain())
	s.shows("subnet/a", "VPC main, which does not exist")
	awaitChecks(2)
	passes := s.spansNamed("reconcile Subnet")
	awaitChecks(8)
	expect(t, "the subnet's passes while it waited", s.spansNamed("reconcile Subnet")-passes, 0)

	before := checks.Load()
	s.apply(vpc("main", network))
	s.settled("subnet/a")
	if passed := checks.Load() - before; passed > (backlog-before)/2 {
		t.Errorf("they waited behind %d of %d checks", passed, backlog-before)
	}
	c.wantCalls("ec2:CreateSubnet", 1)
}
