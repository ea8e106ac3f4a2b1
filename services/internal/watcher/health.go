package watcher

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/policy"
)

// reviewsPerPatience is how finely silence is timed.
const reviewsPerPatience = 8

// reviewFeeds probes the places that have gone silent, and has the feeds' status follow the verdicts.
func (s *Service) reviewFeeds(ctx context.Context) {
	var known string
	for ticks := time.Tick(s.trust.Patience / reviewsPerPatience); ; {
		select {
		case <-ticks:
		case <-s.evidenceChanged:
		case <-ctx.Done():
			return
		}
		feeds := s.role.Index.OfKind(admission.AuditFeedKind, nil)
		if len(feeds) == 0 {
			continue
		}
		all, err := s.evidence(ctx)
		if err != nil {
			continue
		}
		var verdicts []any
		places := s.schedule.places()
		for _, evidence := range all {
			verdicts = append(verdicts, evidence.Feed, s.trust.Judge(evidence, s.role.Now()))
			if !s.options.ObserveOnly && !policy.Restoring(s.role.Index) && s.trust.NeedsProbe(evidence, s.role.Now()) {
				s.probe(ctx, evidence.Place, places[evidence.Place])
			}
		}
		if present := digest.Of(verdicts); present != known {
			known = present
			for _, feed := range feeds {
				s.feeds.loop.Alert(feed.Key, "")
			}
		}
	}
}

// evidence returns what is known of each place that has resources.
func (s *Service) evidence(ctx context.Context) ([]drift.Evidence, error) {
	var all []drift.Evidence
	for _, place := range slices.SortedFunc(maps.Keys(s.schedule.places()), func(a, b drift.Place) int { return cmp.Compare(a.String(), b.String()) }) {
		evidence, err := s.role.EvidenceOf(ctx, place)
		if err != nil {
			return nil, err
		}
		all = append(all, evidence)
	}
	return all, nil
}

// probe does not wait for its call, so that one sick region cannot make the others look quiet.
func (s *Service) probe(ctx context.Context, place drift.Place, config store.Key) {
	ctx, end, held := s.role.Leases.Begin(ctx, lease.ShardOf(digest.Of(place)))
	if !held {
		return
	}
	end()
	if s.role.UpdateEvidence(ctx, place, func(e *drift.Evidence) { e.Probed = s.role.Now() }) != nil {
		return
	}
	s.probes.Go(func() {
		session, err := s.sessions.Get(ctx, config)
		if err != nil || session.Err != nil || session.Probe == nil || session.Account != place.Account {
			return
		}
		if err := session.Probe(cloud.WithCaller(ctx, cloud.Caller{Priority: drift.Watchful}), place.Region); err != nil && ctx.Err() == nil {
			s.role.Log.Warn("cannot probe the audit feed", "place", place.String(), "error", session.Redactor.Error(err))
		}
	})
}

// healthOf returns a feed's Healthy condition: true if every place that it has served is well served.
func (s *Service) healthOf(ctx context.Context, feed string) (object.Condition, error) {
	all, err := s.evidence(ctx)
	condition := object.False(drift.Healthy, drift.NoEvidence, "it has delivered no event from an account and region where kedge has resources")
	for _, evidence := range all {
		if evidence.Feed != feed {
			continue
		}
		if health := s.trust.Judge(evidence, s.role.Now()); health.Reason != drift.Healthy {
			return object.False(drift.Healthy, health.Reason, health.Message+", so sweeps there run every "+s.options.SweepInterval.String()), err
		}
		condition = object.True(drift.Healthy, drift.Healthy)
	}
	return condition, err
}

// distrust tightens the sweeps behind a feed that has stopped, without waiting for its silence to show.
func (s *Service) distrust(ctx context.Context, feed string) error {
	for place := range s.schedule.places() {
		if err := s.role.UpdateEvidence(ctx, place, func(e *drift.Evidence) {
			if e.Feed == feed {
				e.Heard = time.Time{}
			}
		}); err != nil {
			return err
		}
	}
	return nil
}
