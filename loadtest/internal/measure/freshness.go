package measure

import (
	"context"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

// awaitMarks waits until marks that pass the test vouch for that many resources.
func (b *bench) awaitMarks(ctx context.Context, what string, resources int, passes func(drift.Mark) bool) error {
	b.progress.say("waiting for %s", what)
	return rig.Await(ctx, what, b.patience, func() (bool, error) {
		marks, err := b.hub.Freshness(ctx)
		covered := 0
		for _, mark := range marks {
			if passes(mark) {
				covered += vouchedFor(mark)
			}
		}
		b.progress.update("%d of %d resources", covered, resources)
		return covered >= resources, err
	})
}

// awaitSweep waits until every resource has been seen by a sweep that began after since.
func (b *bench) awaitSweep(ctx context.Context, since time.Time) error {
	return b.awaitMarks(ctx, "a sweep of everything", b.managed(), func(mark drift.Mark) bool { return mark.Verified.After(since) })
}

// awaitRelaxed connects the feed, and waits until kedge trusts it and sweeps less.
func (b *bench) awaitRelaxed(ctx context.Context) error {
	if err := b.connectFeed(ctx); err != nil {
		return err
	}
	if err := rig.Await(ctx, "the feed to be Healthy", b.patience, func() (bool, error) { return b.hub.FeedHealthy(ctx) }); err != nil {
		return err
	}
	// Resources are not counted: a sweep that met an earlier row's drift does not vouch for that one.
	b.progress.say("waiting for sweeps to relax")
	return rig.Await(ctx, "sweeps to relax", b.patience, func() (bool, error) {
		marks, err := b.hub.Freshness(ctx)
		return len(marks) > 0 && !slices.ContainsFunc(marks, func(mark drift.Mark) bool { return mark.Interval != b.healthySweep }), err
	})
}

func vouchedFor(mark drift.Mark) int {
	if mark.Verified.IsZero() {
		return 0
	}
	return mark.Resources - mark.Skipped - len(mark.Suspects)
}

// staleness is the worst that a series of looks at kedge's marks has shown.
type staleness struct {
	// oldest is the most time since a sweep began that vouches for a resource, and longestGap the
	// most from the start of one such sweep to the start of the next.
	oldest, longestGap time.Duration
	// unvouched is the most resources that no mark vouched for.
	unvouched, looks int

	verified map[drift.Scope]time.Time
}

func (s *staleness) look(marks []drift.Mark, resources int, now time.Time) {
	if s.looks++; s.verified == nil {
		s.verified = map[drift.Scope]time.Time{}
	}
	for _, mark := range marks {
		if resources -= vouchedFor(mark); mark.Verified.IsZero() {
			continue
		}
		age := now.Sub(mark.Verified)
		// A scope whose sweeps have stopped has a gap too. One under way may take as long as the last.
		s.oldest, s.longestGap = max(s.oldest, age), max(s.longestGap, age-mark.Took)
		if before, seen := s.verified[mark.Scope]; seen {
			s.longestGap = max(s.longestGap, mark.Verified.Sub(before))
		}
		s.verified[mark.Scope] = mark.Verified
	}
	s.unvouched = max(s.unvouched, resources)
}
