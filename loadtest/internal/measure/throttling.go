package measure

import (
	"context"
	"fmt"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/report"
)

// measureThrottling takes replicas of every role through creation, a restart and a burst of drift,
// while a neighbour uses that fraction of every limit.
func measureThrottling(replicas int, neighbour float64) measurer {
	return func(ctx context.Context, b *bench) (report.Row, error) {
		// What the neighbour leaves sets the pace.
		patience := time.Duration(float64(b.patience) / min(0.5, 1-neighbour))
		b.Cloud.Adjust(func(o *sandbox.Options) { o.Neighbour = neighbour })
		serveAll := func() error {
			if err := b.serve(ctx, realLimits); err != nil {
				return err
			}
			return b.join(ctx, replicas-1)
		}
		start := time.Now()
		if err := serveAll(); err != nil {
			return report.Row{}, err
		}
		if err := b.hub.AwaitEvenShards(ctx, "executor", replicas); err != nil {
			return report.Row{}, err
		}
		if err := b.lay(ctx); err != nil {
			return report.Row{}, err
		}
		if err := b.connectFeed(ctx); err != nil {
			return report.Row{}, err
		}
		if err := b.create(ctx, patience); err != nil {
			return report.Row{}, b.withThrottling(err)
		}
		b.progress.say("restarting, with %d requests throttled so far", b.Cloud.Counts().Throttled)
		b.KillAll()
		if err := serveAll(); err != nil {
			return report.Row{}, err
		}
		r, err := b.driftAndAwait(ctx, b.deck.Deal(b.drifts(1000)), atOnce, patience)
		if err != nil {
			return report.Row{}, b.withThrottling(err)
		}

		traffic := b.Cloud.Since(sandbox.Counts{})
		count, share := report.Of("throttled requests", traffic.Throttled, ""), report.Of("of all requests", 100*float64(traffic.Throttled)/float64(traffic.Total()), "%")
		if neighbour == 0 {
			count = count.AtMost(0)
		} else {
			share = share.Below(1)
		}
		return report.Row{
			Figures: []report.Figure{
				count, share, r.unrepaired(),
				report.Of("published to all Ready", b.created.toReady.Seconds(), "s"),
				report.Of("drifts to last repair", r.lastRepair().Sub(r.start).Seconds(), "s"),
			},
			Calls: traffic.Calls,
			Method: b.method(time.Since(start), traffic.Total(), "Real limits, with %.0f%% taken by a neighbour; the default budget; a feed; every role ×%d, "+
				"on the first's NATS server. Creation, then SIGKILL and a restart of all, then %d drifts at once.", 100*neighbour, replicas, r.made),
		}, nil
	}
}

// withThrottling keeps what a long run that failed had counted.
func (b *bench) withThrottling(err error) error {
	traffic := b.Cloud.Since(sandbox.Counts{})
	return fmt.Errorf("%w (by then %d of %d requests had been throttled)", err, traffic.Throttled, traffic.Total())
}
