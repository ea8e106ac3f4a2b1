package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
)

// BenchmarkEventToRepair times a change from just before the cloud makes it and queues its event,
// to the repair call's arrival there. That includes the queue's delivery, kedge's read, and the
// 30 ms that the sandbox holds each call. `kedge serve` runs in its own process with its defaults,
// synced writes included, over 600 groups under EC2's rate limits.
func BenchmarkEventToRepair(b *testing.B) {
	const (
		groups = 600
		// gap keeps the repairs inside kedge's share of EC2's limit, so that none waits for budget.
		gap = 400 * time.Millisecond
	)
	c := newCloud(b, sandbox.Options{Latency: 30 * time.Millisecond, RateLimits: true})
	p := startProcess(b, self(), nil)
	manifests, ids := []string{account(c.url), c.feed()}, make([]string, groups)
	for i := range ids {
		// Adopting is quicker than creating, which the budget holds to a few a second.
		ids[i] = elements(c.do("ec2:CreateSecurityGroup", fmt.Sprint("GroupName=group-", i), "GroupDescription=benchmark"), "groupId")[0]
		manifests = append(manifests, managed("ec2", "SecurityGroup",
			fmt.Sprintf("name: group-%d, annotations: {crossplane.io/external-name: %s}", i, ids[i]), "forProvider: {ingress: []}"))
	}
	if output, ok := p.try(strings.Join(manifests, "\n---\n"), "apply", "-f", "-", "--wait", "--timeout", "10m"); !ok {
		b.Fatal(output)
	}
	repairs := make(chan time.Time, 1)
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if call.Operation == "RevokeSecurityGroupIngress" {
			repairs <- time.Now()
		}
		serve()
	}))

	var delays []time.Duration
	for pace := time.Tick(gap); b.Loop(); <-pace {
		changed := time.Now()
		c.openSSH(ids[len(delays)%groups])
		delays = append(delays, (<-repairs).Sub(changed))
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	for name, percent := range map[string]int{"p50-ms": 50, "p99-ms": 99, "max-ms": 100} {
		b.ReportMetric(delays[(len(delays)*percent+99)/100-1].Seconds()*1000, name)
	}
}
