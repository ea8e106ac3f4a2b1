// Package watcher notices changes in a cloud, from its audit feed and by sweeps. It only tells
// the executor where to look: it never changes a resource or decides that one is gone.
package watcher

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/policy"
)

// Options tune a watcher.
type Options struct {
	// DataDir is where it keeps its notebook.
	DataDir string
	// SweepInterval is the time between sweeps, and HealthySweepInterval that under a healthy feed.
	SweepInterval, HealthySweepInterval time.Duration
	FeedPatience                        time.Duration
	Allowance                           cloud.Allowance
	// ObserveOnly leaves out probes, which the cloud logs as writes.
	ObserveOnly bool
}

// Service is one replica of one cloud's watcher.
type Service struct {
	role     *platform.Role
	provider executors.Provider
	options  Options
	trust    drift.Trust
	kinds    managed.Kinds
	sessions *cloud.Sessions
	policies *policy.Set
	notebook *notebook

	schedule *schedule
	feeds    *feeds
	probes   sync.WaitGroup
	// evidenceChanged asks for the feeds to be reviewed ahead of time.
	evidenceChanged chan struct{}
}

// New returns a watcher that is already collecting work. Run must follow, to close its file.
func New(ctx context.Context, role *platform.Role, provider executors.Provider, options Options) (s *Service, err error) {
	s = &Service{
		role: role, provider: provider, options: options, kinds: managed.KindsOf(provider),
		trust:    drift.Trust{Patience: options.FeedPatience, Grudge: options.HealthySweepInterval},
		sessions: cloud.NewSessions(role, provider, options.Allowance), evidenceChanged: make(chan struct{}, 1),
	}
	if s.policies, err = policy.Follow(ctx, role); err != nil {
		return nil, err
	}
	if s.notebook, err = openNotebook(filepath.Join(options.DataDir, "watcher-"+provider.Name+".db"), role.Key(), role.Installation.Identity()); err != nil {
		return nil, err
	}
	s.schedule, s.feeds = newSchedule(s), newFeeds(s)
	return s, nil
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var parts sync.WaitGroup
	parts.Go(func() { s.schedule.run(ctx) })
	parts.Go(func() { s.feeds.run(ctx) })
	parts.Go(func() { s.reviewFeeds(ctx) })
	parts.Wait()
	s.probes.Wait()
	return s.notebook.close()
}

// nudge leaves a signal on a channel that has room for one.
func nudge(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
