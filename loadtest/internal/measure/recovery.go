package measure

import (
	"context"
	"time"

	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

const onlyExecutor = "--roles=executor"

func measureRestart(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.serveWithFeed(ctx, realLimits); err != nil {
		return report.Row{}, err
	}
	// The pause lets its long poll end, or that would take an event and hide it for a while.
	b.hub.Kill()
	if err := rig.Sleep(ctx, time.Second); err != nil {
		return report.Row{}, err
	}
	r, err := b.drift(ctx, b.deck.Deal(b.drifts(12)), atOnce)
	if err != nil {
		return report.Row{}, err
	}
	if err := b.serve(ctx, realLimits); err != nil {
		return report.Row{}, err
	}
	ready := time.Since(b.hub.Started)
	if r, err = b.awaitRepairs(ctx, r, b.patience); err != nil {
		return report.Row{}, err
	}
	return report.Row{
		Figures: []report.Figure{
			report.Of("start to last repair", r.lastRepair().Sub(b.hub.Started).Seconds(), "s").AtMost(10),
			report.Of("start to ready", ready.Seconds(), "s"), r.unrepaired(),
		},
		Method: b.method(r.took, r.made, "Real limits and a feed. SIGKILL, drifts while kedge is down, and one start on the same folder, with a warm page cache."),
	}, nil
}

// serveExecutors restarts kedge with executors of their own, and waits until each has its share.
func (b *bench) serveExecutors(ctx context.Context, count int, flags ...string) error {
	if err := b.ensureEstate(ctx); err != nil {
		return err
	}
	if err := b.serve(ctx, noLimits, append(flags, withoutExecutor)...); err != nil {
		return err
	}
	if err := b.join(ctx, count, onlyExecutor); err != nil {
		return err
	}
	if err := b.hub.AwaitEvenShards(ctx, "executor", count); err != nil {
		return err
	}
	return b.warmUp(ctx)
}

func measureFailover(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.serveExecutors(ctx, 2); err != nil {
		return report.Row{}, err
	}
	killed := time.Now()
	b.replicas[0].Kill()
	// The chance that none of these was the dead executor's is nil, at any scale.
	r, err := b.driftAndAwait(ctx, b.deck.Deal(48), atOnce, b.patience)
	if err != nil {
		return report.Row{}, err
	}
	return report.Row{
		Figures: []report.Figure{report.Of("SIGKILL to last repair", r.lastRepair().Sub(killed).Seconds(), "s").AtMost(15), r.unrepaired()},
		Method: b.method(r.took, r.made,
			"Cloud limits off, a feed, two executor processes with half the shards each. One was killed, and drifts made at once over all shards."),
	}, nil
}
