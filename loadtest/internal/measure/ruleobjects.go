package measure

import (
	"context"
	"fmt"

	"github.com/kedge/kedge/internal/defaults"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
)

const (
	// objectsPerGroup is a security group and its rule objects.
	objectsPerGroup = 4
	// removedRules stays under the brake, which counts each as a re-creation.
	removedRules = defaults.BrakeThreshold - 10
)

func measureRuleObjects(ctx context.Context, b *bench) (report.Row, error) {
	b.style = estate.InParts
	if err := b.ensureEstate(ctx); err != nil {
		return report.Row{}, err
	}
	if err := b.hub.Apply(ctx, fmt.Sprintf("{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: firewalls}, "+
		"spec: {selector: {kinds: [SecurityGroup, SecurityGroupIngressRule, SecurityGroupEgressRule]}, maxStaleness: %s}}", b.maxStaleness)); err != nil {
		return report.Row{}, err
	}
	if err := b.serve(ctx, realLimits); err != nil {
		return report.Row{}, err
	}
	if err := b.awaitSweep(ctx, b.hub.Started); err != nil {
		return report.Row{}, err
	}
	if err := b.awaitMarks(ctx, "the policy to take hold", objectsPerGroup*int(b.estate), func(mark drift.Mark) bool { return mark.Interval == b.maxStaleness }); err != nil {
		return report.Row{}, err
	}
	seen, err := b.rest(ctx, restingSweeps*b.sweep)
	if err != nil {
		return report.Row{}, err
	}
	r, err := b.driftAndAwait(ctx, b.deck.Deal(b.drifts(removedRules), estate.SecurityGroup), twoASecond, b.patience)
	if err != nil {
		return report.Row{}, err
	}
	calls := seen.traffic.Calls
	return report.Row{
		Figures: []report.Figure{
			report.Of("calls for groups and rules", perMinute(calls["ec2:DescribeSecurityGroups"]+calls["ec2:DescribeSecurityGroupRules"], seen.length), aMinute).AtMost(45),
			report.Of("calls for buckets and their settings", perMinute(seen.traffic.Total("s3"), seen.length), aMinute),
			report.Of("all calls", perMinute(seen.traffic.Total(), seen.length), aMinute),
			report.Of("longest unverified", seen.oldest.Seconds(), "s"),
			r.seconds("a removed rule put back, p99", 99), r.unrepaired(),
			report.Of("throttled requests", seen.traffic.Throttled, "").AtMost(0),
			report.Of("object writes", seen.writes, "").AtMost(0),
			report.Of("published to all Ready, cloud limits off", b.created.toReady.Seconds(), "s"),
		},
		Calls: calls,
		Method: b.method(seen.length, r.made, "Three rule objects for each group and three settings for each bucket. Real limits, no feed, "+
			"maxStaleness %s for groups and rules. Calls are counted at rest; then rules are removed, 2 a second.", b.maxStaleness),
	}, nil
}
