package services

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/services/internal/backups"
	"github.com/kedge/kedge/services/internal/intake"
	"github.com/kedge/kedge/services/internal/platform"
)

// Backups is a schedule, which one replica of intake follows.
type Backups struct {
	// Place is nil for no backups.
	Place interface {
		Put(ctx context.Context, name string, content io.ReadSeeker) error
		List(ctx context.Context) (names []string, err error)
		Delete(ctx context.Context, name string) error
	}
	Interval time.Duration
	// Keep is how many are left there. Older ones of this installation's are deleted.
	Keep int
}

func (b Backups) validate() error {
	if b.Interval < time.Second || b.Keep < 1 {
		return errors.New("the backup interval must be at least 1s, and at least 1 backup must be kept")
	}
	return nil
}

// newBackups adds the API's route, and returns the schedule.
func (s *Server) newBackups(role *platform.Role, front *intake.Service) service {
	taker, schedule := backups.NewTaker(role, s.config.DataDir, s.config.Version), s.config.Backups
	front.Route("POST "+insight.BackupPath, taker.Serve)
	return backups.Schedule{Taker: taker, Place: schedule.Place, Interval: schedule.Interval, Keep: schedule.Keep}
}
