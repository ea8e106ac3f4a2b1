package watcher

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// maxReminders is how often a hint that has come to nothing is sent again between sweeps.
const maxReminders = 5

// sweeper decides when one scope is swept, and keeps its mark.
type sweeper struct {
	*Service
	in   scope
	name string
	// tight is the time between the moments at which a sweep can start.
	tight time.Duration
	// deadline is when the latest sweep that this replica knows of grows too old.
	deadline time.Time
	// differing are the resources that the latest sweep found changed, and reminders counts the
	// hints sent about them since.
	differing []note
	reminders int
	// hinted counts the latest sweep's hints, and trace is its trace's id.
	hinted int
	trace  string
}

// consider sweeps if the scope is ours and is due. onTime says that this is one of its own moments.
func (s *sweeper) consider(ctx context.Context, members []store.Entry, onTime bool) (swept bool, err error) {
	s.trace = ""
	ctx, end, held := s.role.Leases.Begin(ctx, lease.ShardOf(s.name))
	if !held {
		return false, nil
	}
	// A sweep only reads, so its shard need not wait for it. Each call still checks the lease.
	end()
	stored, err := s.role.Marks.Get(ctx, s.name)
	if err != nil {
		return false, err
	}
	mark, err := s.restated(ctx, stored.Value)
	if err != nil {
		return false, err
	}
	resumed, err := s.unfinished(mark)
	if err != nil {
		return false, err
	}

	now := s.role.Now()
	failed := mark.Failed()
	overdue := len(resumed.done) > 0 || !failed && !mark.Started.IsZero() && now.Sub(mark.Started) >= mark.Interval
	swept = overdue || onTime && (failed || drift.Due(s.name, s.tight, mark.Interval, mark.Started, now))
	switch {
	case swept:
		err = s.sweep(ctx, members, resumed, &mark)
		if ctx.Err() != nil || lease.Check(ctx) != nil {
			return false, nil
		}
		s.warnIfOverBudget(stored.Value, mark)
	case onTime:
		err = s.remind(ctx)
	}
	s.deadline = mark.Started.Add(mark.Interval)
	if swept || stored.Revision != 0 && (mark.Interval != stored.Value.Interval || mark.Feed != stored.Value.Feed) {
		_, putErr := s.role.Marks.Put(ctx, s.name, mark, stored.Revision)
		err = errors.Join(err, putErr)
	}
	return swept, err
}

// restated returns the mark with the interval that the feed's health allows now.
func (s *sweeper) restated(ctx context.Context, mark drift.Mark) (drift.Mark, error) {
	place := platform.PlaceOf(s.provider, s.in.Scope)
	evidence, err := s.role.EvidenceOf(ctx, place)
	mark.Interval, mark.Feed = cmp.Or(s.in.MaxStaleness, s.options.SweepInterval), s.trust.Judge(evidence, s.role.Now())
	if mark.Feed.Reason == drift.Healthy && s.in.MaxStaleness == 0 {
		mark.Interval = s.options.HealthySweepInterval
	}
	place.Region = s.in.Region
	mark.Scope = drift.Scope{Place: place, Kind: s.in.Kind.String(), Config: s.in.Config.String(), MaxStaleness: s.in.MaxStaleness}
	return mark, err
}

// unfinished returns the progress of an interrupted sweep, unless another has been made since.
func (s *sweeper) unfinished(mark drift.Mark) (progress, error) {
	resumed, err := s.notebook.progress(s.name)
	if err != nil || len(resumed.done) == 0 || resumed.started.After(mark.Verified) && !resumed.started.Before(mark.Started) {
		return resumed, err
	}
	return progress{}, s.notebook.finish(s.name)
}

// remind repeats the hints that have led to no write, since the next sweep may be far off.
func (s *sweeper) remind(ctx context.Context) error {
	s.differing = slices.DeleteFunc(s.differing, func(n note) bool { return s.role.Index.Get(n.key).Revision != n.Revision })
	if s.reminders++; s.reminders > maxReminders {
		s.differing = nil
	}
	return s.hint(ctx, s.differing)
}

func (s *sweeper) warnIfOverBudget(before, after drift.Mark) {
	if after.OverBudget() && !before.OverBudget() {
		s.role.Log.Warn("the call budget cannot meet the freshness asked for; raise --budget-share, or ask for less",
			"kind", after.Scope.Kind, "account", s.in.Account, "region", s.in.Region, "asked", after.Interval, "reached", after.Reached().Round(time.Second))
	}
}
