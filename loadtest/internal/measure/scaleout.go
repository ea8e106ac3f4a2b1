package measure

import (
	"context"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
)

func measureScaleOut(ctx context.Context, b *bench) (report.Row, error) {
	one, err := b.slowRepairs(ctx, 1)
	if err != nil {
		return report.Row{}, err
	}
	four, err := b.slowRepairs(ctx, 4)
	if err != nil {
		return report.Row{}, err
	}
	both := round{made: one.made + four.made, repairs: slices.Concat(one.repairs, four.repairs)}
	return report.Row{
		Figures: []report.Figure{
			report.Of("4 executors against 1", four.throughput()/one.throughput(), "×").AtLeast(3.4),
			report.Of("1 executor", one.throughput(), "a second"), report.Of("4 executors", four.throughput(), "a second"), both.unrepaired(),
		},
		Method: b.method(one.took+four.took, both.made, "Cloud limits off, a feed, EC2 calls of %s. %d security groups and subnets drifted at once for each; "+
			"throughput is their number over the time to the last repair, so uneven shards count.", b.slowCall, one.made),
	}, nil
}

func (b *bench) slowRepairs(ctx context.Context, executors int) (round, error) {
	if err := b.serveExecutors(ctx, executors, "--workers=8"); err != nil {
		return round{}, err
	}
	// The feed's queue stays quick, or the one watcher would set the pace.
	slow := func(call sandbox.Call, serve func()) {
		if call.Service == "ec2" {
			time.Sleep(b.slowCall - latency)
		}
		b.meddler.Intercept(call, serve)
	}
	b.Cloud.Adjust(func(o *sandbox.Options) { o.Intercept = slow })
	defer b.Cloud.Adjust(func(o *sandbox.Options) { o.Intercept = b.meddler.Intercept })
	return b.driftAndAwait(ctx, b.deck.Deal(b.drifts(450), estate.SecurityGroup, estate.Subnet), atOnce, b.patience)
}

func (r round) throughput() float64 {
	return float64(len(r.repairs)) / r.lastRepair().Sub(r.start).Seconds()
}
