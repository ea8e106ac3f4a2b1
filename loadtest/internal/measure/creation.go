package measure

import (
	"context"
	"fmt"
	"time"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

// creation is how publishing claims went, timed from just before the first.
type creation struct {
	toAccepted, toReady time.Duration
	writes              int
	traffic             rig.Traffic
}

// ensureEstate makes the estate with cloud limits off, unless it is there already.
func (b *bench) ensureEstate(ctx context.Context) error {
	if b.created != nil {
		return nil
	}
	if err := b.serve(ctx, noLimits); err != nil {
		return err
	}
	if err := b.lay(ctx); err != nil {
		return err
	}
	return b.create(ctx, b.patience*time.Duration(1+b.estate/estate.Reference/2))
}

// create publishes the claims, waits for them, and holds kedge's word against the cloud.
func (b *bench) create(ctx context.Context, patience time.Duration) error {
	counts := b.Cloud.Counts()
	writesBefore, err := b.hub.Writes(ctx)
	if err != nil {
		return err
	}
	made, err := b.publish(ctx, b.estate.Claims(), events.Ready, patience)
	if err != nil {
		return err
	}
	writes, err := b.hub.Writes(ctx)
	if err != nil {
		return err
	}
	made.traffic, made.writes = b.Cloud.Since(counts), writes-writesBefore
	for _, resource := range b.estate.Resources() {
		if err := b.account.Check(resource); err != nil {
			return fmt.Errorf("every claim is Ready, but %w", err)
		}
	}
	b.created = &made
	return nil
}

func (b *bench) publish(ctx context.Context, claims []estate.Claim, until events.Type, patience time.Duration) (creation, error) {
	conn, err := b.hub.NATS()
	if err != nil {
		return creation{}, err
	}
	defer conn.Close()
	outcomes, err := rig.FollowOutcomes(ctx, conn)
	if err != nil {
		return creation{}, err
	}
	defer outcomes.Close()

	b.progress.say("publishing %d claims", len(claims))
	start := time.Now()
	if err := rig.Publish(ctx, conn, claims); err != nil {
		return creation{}, err
	}
	err = rig.Await(ctx, "every claim to be "+string(until), patience, func() (bool, error) {
		if rejected := outcomes.Tally(events.Rejected).Claims; rejected > 0 {
			return false, fmt.Errorf("%d claims were rejected", rejected)
		}
		accepted := outcomes.Tally(events.Accepted).Claims
		b.progress.update("%d accepted and %d ready of %d", accepted, outcomes.Tally(events.Ready).Claims, len(claims))
		return accepted == len(claims) && outcomes.Tally(until).Claims == len(claims), nil
	})
	if err != nil {
		return creation{}, fmt.Errorf("%w; %d of %d were", err, outcomes.Tally(until).Claims, len(claims))
	}
	return creation{toAccepted: outcomes.Tally(events.Accepted).Latest.Sub(start), toReady: outcomes.Tally(events.Ready).Latest.Sub(start)}, nil
}

func measureCreation(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.ensureEstate(ctx); err != nil {
		return report.Row{}, err
	}
	made := b.created
	return report.Row{
		Figures: []report.Figure{
			report.Of("first publish to last ready", made.toReady.Seconds(), "s").AtMost(45),
			report.Of("object writes", made.writes, ""),
			report.Of("cloud calls", made.traffic.Total(), ""),
		},
		Calls: made.traffic.Calls,
		Method: b.method(made.toReady, int(b.estate),
			"One process, no feed, %d publishers on NATS. Every resource was then read back from the sandbox.", rig.Publishers),
	}, nil
}

func measureAccepting(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.ensureEstate(ctx); err != nil {
		return report.Row{}, err
	}
	return b.acceptingRow(int(b.estate), b.created.toAccepted, "while the same process composes and creates them"), nil
}

func measureIntakeAlone(ctx context.Context, b *bench) (report.Row, error) {
	if err := b.serve(ctx, noLimits); err != nil {
		return report.Row{}, err
	}
	if err := b.lay(ctx); err != nil {
		return report.Row{}, err
	}
	if err := b.serve(ctx, noLimits, "--roles=intake"); err != nil {
		return report.Row{}, err
	}
	claims := (5 * b.estate).Claims()
	made, err := b.publish(ctx, claims, events.Accepted, b.patience)
	return b.acceptingRow(len(claims), made.toAccepted, "with no other role running"), err
}

func (b *bench) acceptingRow(claims int, took time.Duration, when string) report.Row {
	return report.Row{
		Figures: []report.Figure{report.Of("accepted", float64(claims)/took.Seconds(), "a second").AtLeast(250)},
		Method:  b.method(took, claims, "From the first publish until the outcomes stream holds every claim's accepted event, %s.", when),
	}
}
