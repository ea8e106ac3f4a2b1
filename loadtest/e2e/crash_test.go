package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/kedge/kedge/internal/sandbox"
)

// The calls of a create are a look, the create and a read. A kill just after the create has its own test.
func TestSIGKILLAtTheOtherStepsOfACreateLeavesOneVPC(t *testing.T) {
	t.Parallel()
	for nth, step := range map[int64]string{1: "the look", 3: "the read"} {
		t.Run(step, func(t *testing.T) {
			t.Parallel()
			c, p := newCloud(t, sandbox.Options{}), startProcess(t, self(), nil)
			p.apply(account(c.url))
			var calls atomic.Int64
			applied, killed := make(chan struct{}), make(chan struct{})
			c.intercept.Store(new(func(call sandbox.Call, serve func()) {
				if serve(); call.Service == "ec2" && calls.Add(1) == nth {
					<-applied
					p.kill()
					close(killed)
				}
			}))
			p.apply(vpc("main", network))
			close(applied)
			<-killed
			expect(t, "VPCs at the kill", len(c.vpcs()), min(nth-1, 1))

			p.start()
			expect(t, "the object's VPC", []string{p.externalName("vpc/main")}, c.vpcs())
			c.wantCalls("ec2:CreateVpc", 1)
		})
	}
}
