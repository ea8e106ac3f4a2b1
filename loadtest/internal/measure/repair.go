package measure

import (
	"context"
	"fmt"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
)

const (
	tenASecond = time.Second / 10
	// twoASecond is a pace at which the default budget has room for the repairs.
	twoASecond = time.Second / 2
)

// serveWithFeed restarts kedge on the estate, and returns once it repairs from events.
func (b *bench) serveWithFeed(ctx context.Context, held limits) error {
	if err := b.ensureEstate(ctx); err != nil {
		return err
	}
	if err := b.serve(ctx, held); err != nil {
		return err
	}
	return b.warmUp(ctx)
}

func measureEventRepair(ctx context.Context, b *bench) (report.Row, error) {
	row, err := b.eventRepair(ctx, noLimits, 600, "Cloud limits off, since the default budget for Route 53 and IAM is less than this pace needs.")
	if err == nil {
		row.Figures[0], row.Figures[1] = row.Figures[0].AtMost(100), row.Figures[1].AtMost(500)
	}
	return row, err
}

func measureEventRepairInBudget(ctx context.Context, b *bench) (report.Row, error) {
	return b.eventRepair(ctx, realLimits, 300, "Real limits and the default budget, so repairs of records and roles queue for it.")
}

// eventRepair returns a row whose first figures are p50 and p99.
func (b *bench) eventRepair(ctx context.Context, held limits, drifts int, conditions string) (report.Row, error) {
	if err := b.serveWithFeed(ctx, held); err != nil {
		return report.Row{}, err
	}
	r, err := b.driftAndAwait(ctx, b.deck.Deal(b.drifts(drifts)), tenASecond, b.patience)
	if err != nil {
		return report.Row{}, err
	}
	// The sandbox held the repair call for its latency before it took effect.
	sent := func(name string, percent int) report.Figure {
		return report.Of(name, (r.percentile(percent)-latency).Seconds()*1000, "ms")
	}
	return report.Row{
		Figures: []report.Figure{sent("p50", 50), sent("p99", 99), sent("slowest", 100), r.unrepaired()},
		Method: b.method(r.took, r.made, "%s Kinds in the estate's proportions, no resource twice. From the event's being on the queue "+
			"to the arrival of the call that undid the drift; the queue's receive and kedge's read, at %s a call, are in it.", conditions, latency),
	}, nil
}

func measureDelayedRepair(ctx context.Context, b *bench) (report.Row, error) {
	r, err := b.driftThroughPoorFeed(ctx, 0, b.patience)
	if err != nil {
		return report.Row{}, err
	}
	return report.Row{
		Figures: []report.Figure{r.seconds("p50", 50), r.seconds("p99", 99), r.seconds("slowest", 100), r.unrepaired()},
		Method: b.method(r.took, r.made, "Real limits, a healthy feed, 2 drifts a second. Each event's delay is drawn evenly from %s to %s.",
			b.leastDelay, b.mostDelay),
	}, nil
}

func measureLossyFeed(ctx context.Context, b *bench) (report.Row, error) {
	r, err := b.driftThroughPoorFeed(ctx, 0.2, b.freshness+b.sweep)
	if err != nil {
		return report.Row{}, err
	}
	return report.Row{
		Figures: []report.Figure{r.seconds("p50", 50), r.seconds("slowest", 100).AtMost(b.freshness.Seconds()), r.unrepaired()},
		Method: b.method(r.took, r.made, "Real limits, 2 drifts a second, events delayed by %s to %s. kedge trusted the feed at the start, "+
			"so the staleness that it states is that for a healthy one.", b.leastDelay, b.mostDelay),
	}, nil
}

// driftThroughPoorFeed delays events as the cloud does, and loses and doubles them by that chance.
func (b *bench) driftThroughPoorFeed(ctx context.Context, chance float64, patience time.Duration) (round, error) {
	if err := b.ensureEstate(ctx); err != nil {
		return round{}, err
	}
	// Once sweeps have relaxed, marks that lack a resource take a whole cycle to catch up.
	if !b.hasFeed {
		if err := b.awaitSweep(ctx, time.Time{}); err != nil {
			return round{}, err
		}
	}
	if err := b.serveWithFeed(ctx, realLimits); err != nil {
		return round{}, err
	}
	if err := b.awaitRelaxed(ctx); err != nil {
		return round{}, err
	}
	b.Cloud.Adjust(func(o *sandbox.Options) {
		o.EventDelay, o.EventDelayMax, o.EventLoss, o.EventRepeats = b.leastDelay, b.mostDelay, chance, chance
	})
	defer b.Cloud.Adjust(func(o *sandbox.Options) { o.EventDelay, o.EventDelayMax, o.EventLoss, o.EventRepeats = 0, 0, 0, 0 })
	return b.driftAndAwait(ctx, b.deck.Deal(b.drifts(150)), twoASecond, patience)
}

func measureMaxStaleness(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.ensureEstate(ctx); err != nil {
		return report.Row{}, err
	}
	if err := b.serve(ctx, realLimits); err != nil {
		return report.Row{}, err
	}
	if err := b.awaitSweep(ctx, b.hub.Started); err != nil {
		return report.Row{}, err
	}
	without, err := b.rest(ctx, b.sweep)
	if err != nil {
		return report.Row{}, err
	}
	policy := fmt.Sprintf("{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: firewalls}, "+
		"spec: {selector: {kinds: [SecurityGroup]}, maxStaleness: %s}}", b.maxStaleness)
	if err := b.hub.Apply(ctx, policy); err != nil {
		return report.Row{}, err
	}
	groups := int(b.estate)
	if err := b.awaitMarks(ctx, "the policy to take hold", groups, func(mark drift.Mark) bool { return mark.Interval == b.maxStaleness }); err != nil {
		return report.Row{}, err
	}
	with, err := b.rest(ctx, b.sweep)
	if err != nil {
		return report.Row{}, err
	}
	r, err := b.driftAndAwait(ctx, b.deck.Deal(b.drifts(120), estate.SecurityGroup), twoASecond, b.patience)
	if err != nil {
		return report.Row{}, err
	}
	return report.Row{
		Figures: []report.Figure{
			r.seconds("p50", 50), r.seconds("p99", 99).AtMost(12), r.unrepaired(),
			report.Of("more calls at rest", perMinute(with.traffic.Total("ec2")-without.traffic.Total("ec2"), b.sweep), aMinute).AtMost(15),
		},
		Method: b.method(r.took, r.made, "Real limits, maxStaleness %s, 2 drifts a second. The calls are those to EC2 in %s at rest "+
			"with the policy, less those without it.", b.maxStaleness, b.sweep),
	}, b.hub.Run(ctx, policy, "delete", "-f", "-")
}

func (r round) seconds(name string, percent int) report.Figure {
	return report.Of(name, r.percentile(percent).Seconds(), "s")
}
