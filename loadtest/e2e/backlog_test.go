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
	const backlog = 70
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps, unlimited)
	s.applyMany(backlog, func(name string) string { return vpc(name, network) })
	old := c.vpcs()
	// Old and new work share one budget, which is all that they wait for.
	s.config.RateLimits = []string{"*=100000", "ec2/DescribeVpcs=6:1"}
	s.restart()

	var checks atomic.Int64
	awaitChecks := func(more int64) {
		until := checks.Load() + more
		eventually(t, "checks of the old resources", func() error { return equal(checks.Load() >= until, true) })
	}
	var atCreate, atRead atomic.Int64
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		switch serve(); {
		case call.Operation == "CreateVpc":
			atCreate.Store(checks.Load())
		case call.Operation != "DescribeVpcs" || len(call.Resources) == 0:
		case slices.Contains(old, call.Resources[0]):
			checks.Add(1)
		default:
			atRead.CompareAndSwap(0, checks.Load())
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
	awaitChecks(6)
	expect(t, "the subnet's passes while it waited", s.spansNamed("reconcile Subnet")-passes, 0)

	s.apply(vpc("main", network))
	s.settled("subnet/a")
	// Sixteen checks are in line for the budget at any time, so a read that went to the back would follow as many.
	if passed := atRead.Load() - atCreate.Load(); passed < 0 || passed > 12 {
		t.Errorf("the new VPC's read waited behind %d checks", passed)
	}
	expect(t, "checks are still waiting", checks.Load() < backlog, true)
	c.wantCalls("ec2:CreateSubnet", 1)
}
