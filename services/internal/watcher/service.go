// Package watcher notices changes in a cloud, from its audit feed and by sweeps. It only tells
// the executor where to look: it never changes a resource or decides that one is gone.
package watcher

import (
	"context"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/platform"
)

// Options tune a watcher.
type Options struct {
	// SweepInterval is how often each resource is checked.
	SweepInterval time.Duration
	Allowance     cloud.Allowance
}

// Service is one replica of one cloud's watcher.
type Service struct {
	sweeps *sweeper
	feeds  *feeds
}

// New returns a watcher that is already collecting work.
func New(role *platform.Role, provider executors.Provider, options Options) *Service {
	sessions := cloud.NewSessions(role, provider, options.Allowance)
	return &Service{sweeps: newSweeper(role, provider, sessions, options.SweepInterval), feeds: newFeeds(role, provider, sessions)}
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	var parts sync.WaitGroup
	parts.Go(func() { s.sweeps.run(ctx) })
	parts.Go(func() { s.feeds.run(ctx) })
	parts.Wait()
	return nil
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-time.After(delay):
		return true
	case <-ctx.Done():
		return false
	}
}
