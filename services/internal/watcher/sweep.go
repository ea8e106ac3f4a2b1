package watcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

// lately is how long a drift puts its scope ahead of other sweeps.
const lately = time.Hour

// sweep checks the members that are at rest, and says in the mark how it went.
func (s *sweeper) sweep(ctx context.Context, members []store.Entry, resumed progress, mark *drift.Mark) (err error) {
	began, tally := s.role.Now(), &cloud.Tally{}
	mark.Started, mark.Resources, s.differing, s.reminders = cmp.Or(resumed.started, began), len(members), nil, 0
	defer func() {
		mark.Took, mark.Calls, mark.BudgetWait, mark.Error = s.role.Now().Sub(began), tally.Calls(), tally.BudgetWait(), ""
		if err != nil {
			mark.Error = err.Error()
		}
	}()
	notes, err := s.notesOn(ctx, s.in, members)
	if err != nil {
		return err
	}
	mark.Skipped = len(members) - len(notes)
	notes = slices.DeleteFunc(notes, func(n note) bool { return resumed.done[n.name] })

	var suspects []string
	inBatches := len(resumed.done) > 0
	// Some objects of a native kind may have opted into its bridged twin.
	for _, bridged := range []bool{false, true} {
		alike := slices.DeleteFunc(slices.Clone(notes), func(n note) bool { return n.Bridged != bridged })
		if len(alike) == 0 {
			continue
		}
		kind, unavailable := s.kinds.Get(ctx, s.in.Kind, bridged)
		if unavailable != nil {
			err = cmp.Or(err, unavailable)
			continue
		}
		caller := cloud.Caller{Priority: drift.Background, Tenant: s.name, Tally: tally}
		if kind.Sensitive || s.in.MaxStaleness != 0 || began.Sub(alike[0].DriftedAt) < lately {
			caller.Priority = drift.Watchful
		}
		more, failure := s.check(cloud.WithCaller(ctx, caller), kind, alike, mark.Started)
		suspects, err, inBatches = append(suspects, more...), cmp.Or(err, failure), inBatches || kind.ListBatch > 0 && len(alike) > kind.ListBatch
	}
	if err == nil {
		mark.Complete(suspects)
	}
	if ctx.Err() == nil && inBatches {
		err = errors.Join(err, s.notebook.finish(s.name))
	}
	return err
}

// check lists the resources, and sends a hint for each that is not listed just as it was last
// seen. A list miss proves nothing: the executor's own read decides.
func (s *sweeper) check(ctx context.Context, kind *executors.Kind, notes []note, started time.Time) (suspects []string, err error) {
	ctx, work := telemetry.Begin(ctx)
	s.hinted = 0
	ctx, span := s.role.StartSpan(ctx, "sweep "+s.in.Kind.Kind, trace.WithAttributes(
		attribute.String("cloud.account.id", s.in.Account), attribute.String("cloud.region", s.in.Region), attribute.Int("kedge.resources", len(notes))))
	defer func() {
		span.SetAttributes(attribute.Int("kedge.suspects", len(suspects)))
		s.trace = telemetry.TraceID(ctx)
		work.End(span, err)
	}()

	session, err := s.sessions.Get(ctx, s.in.Config)
	if err != nil {
		return nil, err
	}
	if err = session.Err; err == nil && session.ClientFor(kind, s.in.Account, s.in.Region) == nil {
		err = control.Stalled("%s now leads to account %s", s.in.Config, session.Account)
	}
	if err != nil {
		if needsAPerson(err) {
			// The executor shows on each object what is wrong.
			err = errors.Join(err, s.hint(ctx, notes))
		}
		return nil, err
	}

	size := cmp.Or(kind.ListBatch, len(notes))
	for batch := range slices.Chunk(notes, size) {
		// One batch that keeps failing must not blind the sweep to those after it.
		unchanged, others, failure := s.checkBatch(ctx, session, kind, batch)
		if suspects, err = append(suspects, others...), cmp.Or(err, failure); failure == nil && len(notes) > size {
			// Failing to note this costs only a repeat, and only after an interruption.
			_ = s.notebook.advance(s.name, started, unchanged)
		}
	}
	return suspects, err
}

func (s *sweeper) checkBatch(ctx context.Context, session *cloud.Session, kind *executors.Kind, batch []note) (unchanged, others []string, err error) {
	client := session.ClientFor(kind, s.in.Account, s.in.Region)
	resources := make([]resource, len(batch))
	for i, n := range batch {
		resources[i] = n.Resource
	}
	listed, err := kind.List(ctx, client, resources)
	if err != nil {
		if err = fmt.Errorf("cannot list: %w", session.Redactor.Error(err)); needsAPerson(err) {
			// Credentials that may not list may still read.
			err = errors.Join(err, s.hint(ctx, batch))
		}
		return nil, nil, err
	}
	found := make(map[string]string, len(listed))
	for _, one := range listed {
		found[one.ID] = fingerprint(one.Phase, one.State)
	}
	var suspect []note
	for _, n := range batch {
		if found[n.Resource.ID] == n.Fingerprint && (!n.Doubted || !hasNewTwins(ctx, kind, client, n)) {
			unchanged = append(unchanged, n.name)
			continue
		}
		suspect, others = append(suspect, n), append(others, n.name)
		s.differing = append(s.differing, note{key: n.key, Revision: n.Revision})
	}
	return unchanged, others, s.hint(ctx, suspect)
}

// needsAPerson tells a refusal from trouble that passes by itself.
func needsAPerson(err error) bool {
	if setback, _ := control.AsSetback(err); setback != nil {
		return true
	}
	failure := executors.AsError(err)
	return failure.RetryAfter == 0 && (failure.Class == executors.Refused || failure.Class == executors.Invalid)
}

// hasNewTwins looks again where a create was once interrupted, since a frozen replica's call can
// land at any time.
func hasNewTwins(ctx context.Context, kind *executors.Kind, client any, n note) bool {
	if kind.Find == nil {
		return false
	}
	tagged, err := kind.Find(ctx, client, n.Resource)
	var others []string
	for _, found := range tagged {
		if found.ID != n.Resource.ID {
			others = append(others, found.ID)
		}
	}
	slices.Sort(others)
	return err == nil && !slices.Equal(others, n.Twins)
}

func (s *sweeper) hint(ctx context.Context, notes []note) error {
	s.hinted += len(notes)
	for _, n := range notes {
		if err := s.role.SendHint(ctx, s.provider.Name, platform.Hint{Key: n.key, Crowd: s.hinted > control.MaxFanOut}); err != nil {
			return err
		}
	}
	return nil
}
