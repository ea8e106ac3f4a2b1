package backups

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/services/internal/policy"
)

const (
	stampLayout = "20060102T150405Z"
	suffix      = ".db"
	// retryAfter is the longest wait after a failure.
	retryAfter = time.Minute
)

// Place keeps files by name.
type Place interface {
	Put(ctx context.Context, name string, content io.ReadSeeker) error
	List(ctx context.Context) ([]string, error)
	Delete(ctx context.Context, name string) error
}

// Schedule has the replica that holds one shard keep a place supplied. It stores nothing: the names
// of the files there say when the next is due.
type Schedule struct {
	*Taker
	Place    Place
	Interval time.Duration
	Keep     int
}

// Run works until ctx ends, unless there is no Place.
func (s Schedule) Run(ctx context.Context) error {
	failing := prometheus.NewGauge(prometheus.GaugeOpts{Name: "kedge_backup_failing", Help: "Whether the latest scheduled backup that this replica tried failed."})
	s.role.Meters.Registry.MustRegister(failing)
	if s.Place == nil {
		return nil
	}
	var due time.Time
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
		if !s.role.Leases.Holds(lease.ShardOf("backup")) {
			failing.Set(0)
			continue
		}
		if s.role.Now().Before(due) {
			continue
		}
		var err error
		if due, err = s.supply(ctx); err == nil {
			failing.Set(0)
		} else if ctx.Err() == nil {
			failing.Set(1)
			due = s.role.Now().Add(min(retryAfter, s.Interval))
			s.role.Log.Error("the scheduled backup failed", "error", err)
		}
	}
}

// supply takes a backup if one is due, and returns when the next is.
func (s Schedule) supply(ctx context.Context) (due time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, insight.BackupTimeout)
	defer cancel()
	names, err := s.Place.List(ctx)
	if err != nil {
		return due, err
	}
	prefix, now := s.role.Installation.Agent()+"-", s.role.Now().UTC()
	taken := timesIn(names, prefix, now)
	if len(taken) > 0 && now.Sub(taken[len(taken)-1]) < s.Interval {
		return taken[len(taken)-1].Add(s.Interval), nil
	}
	name := prefix + now.Format(stampLayout) + suffix
	if err := s.take(ctx, func(content io.ReadSeeker) error { return s.Place.Put(ctx, name, content) }); err != nil {
		return due, err
	}
	s.role.Log.Info("took a backup", "name", name)
	// After a restore, an earlier backup may be what the operator turns out to need.
	for i := 0; err == nil && i < len(taken)+1-s.Keep && !policy.Restoring(s.role.Index); i++ {
		err = s.Place.Delete(ctx, prefix+taken[i].Format(stampLayout)+suffix)
	}
	return now.Add(s.Interval), err
}

// timesIn returns, in order, when this installation's backups were taken. Any other file is not ours
// to delete, and one from the future must not put the next off.
func timesIn(names []string, prefix string, now time.Time) (times []time.Time) {
	for _, name := range names {
		if at, err := time.Parse(stampLayout, strings.TrimSuffix(strings.TrimPrefix(name, prefix), suffix)); err == nil && name == prefix+at.Format(stampLayout)+suffix && !at.After(now) {
			times = append(times, at)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}
