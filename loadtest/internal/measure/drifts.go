package measure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/report"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

// atOnce is the gap between drifts that are made together.
const atOnce = 0

// round is a set of drifts, and what became of them.
type round struct {
	start   time.Time
	took    time.Duration
	made    int
	repairs []rig.Repair
}

// drift meddles on a fixed schedule, however slow the repairs are.
func (b *bench) drift(ctx context.Context, resources []estate.Resource, gap time.Duration) (round, error) {
	start := time.Now()
	for i, resource := range resources {
		if err := rig.Sleep(ctx, time.Until(start.Add(gap*time.Duration(i)))); err != nil {
			return round{}, err
		}
		if err := b.meddler.Drift(resource); err != nil {
			return round{}, err
		}
		b.progress.update("%d of %d drifts made, %d standing", i+1, len(resources), b.meddler.Open())
	}
	return round{start: start, made: len(resources)}, nil
}

// awaitRepairs completes a round. Running out of patience is a result, unless nothing was repaired.
func (b *bench) awaitRepairs(ctx context.Context, r round, patience time.Duration) (round, error) {
	err := rig.Await(ctx, "repairs", patience, func() (bool, error) {
		b.progress.update("%d of %d drifts standing", b.meddler.Open(), r.made)
		return b.meddler.Open() == 0, nil
	})
	if r.took, r.repairs = time.Since(r.start), b.meddler.Collect(); errors.Is(err, rig.ErrTimeout) && len(r.repairs) > 0 {
		return r, nil
	}
	return r, err
}

func (b *bench) driftAndAwait(ctx context.Context, resources []estate.Resource, gap, patience time.Duration) (round, error) {
	b.progress.say("making %d drifts, %s apart", len(resources), gap)
	r, err := b.drift(ctx, resources, gap)
	if err != nil {
		return r, err
	}
	return b.awaitRepairs(ctx, r, patience)
}

// warmUp has a few drifts repaired through the feed, so that start-up is in no figure.
func (b *bench) warmUp(ctx context.Context) error {
	if err := b.connectFeed(ctx); err != nil {
		return err
	}
	r, err := b.driftAndAwait(ctx, b.deck.Deal(b.drifts(24)), atOnce, b.patience)
	if err == nil && len(r.repairs) < r.made {
		err = fmt.Errorf("only %d of %d drifts were repaired while warming up", len(r.repairs), r.made)
	}
	return err
}

// unrepaired goes beside every figure of a round, since those are of its repairs alone.
func (r round) unrepaired() report.Figure {
	return report.Of("drifts left unrepaired", r.made-len(r.repairs), "").AtMost(0)
}

func (r round) lastRepair() time.Time {
	return slices.MaxFunc(r.repairs, func(a, b rig.Repair) int { return a.Landed.Compare(b.Landed) }).Landed
}

// percentile returns a time from change to repair, by nearest rank.
func (r round) percentile(percent int) time.Duration {
	delays := make([]time.Duration, len(r.repairs))
	for i, repair := range r.repairs {
		delays[i] = repair.Landed.Sub(repair.Changed)
	}
	slices.Sort(delays)
	return delays[(len(delays)*percent+99)/100-1]
}
