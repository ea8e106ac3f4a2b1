// Package intake is the service through which objects enter kedge, and their outcomes leave it.
// Any number of replicas may run.
package intake

import (
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/services/internal/intake/announcer"
	"github.com/kedge/kedge/services/internal/intake/api"
	"github.com/kedge/kedge/services/internal/intake/claims"
	"github.com/kedge/kedge/services/internal/intake/diff"
	"github.com/kedge/kedge/services/internal/intake/doctor"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/intake/surveyor"
	"github.com/kedge/kedge/services/internal/platform"
)

// Service is one replica of intake.
type Service struct {
	// Server is the API, to which other services add their routes.
	*api.Server
	claims    *claims.Receiver
	announcer *announcer.Announcer
}

// New returns a service that reports the given release. Call it before running the role's leases.
func New(role *platform.Role, version string, call composer.Caller) *Service {
	entrance := gate.New(role)
	s := &Service{
		Server:    api.New(role, entrance, version),
		claims:    claims.New(role, entrance),
		announcer: announcer.New(role, entrance.Registry),
	}
	s.Handle("POST /claims/{namespace}", s.claims)
	s.Handle("POST "+preview.Path, diff.New(role, call))
	s.Handle("POST "+survey.Path, surveyor.Handler(role, entrance.Registry))
	s.Handle("POST "+checkup.Path, doctor.New(role, entrance))
	return s
}

// Handler serves the API. The caller provides the listener and TLS.
func (s *Service) Handler() http.Handler { return s.Server }

// Run takes published claims and announces outcomes. When ctx ends it ends the open watches, and
// returns once the work in flight is done.
func (s *Service) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.claims.Consume(ctx) })
	group.Go(func() error {
		s.announcer.Run(ctx)
		return nil
	})
	group.Go(func() error {
		s.Prepare()
		return nil
	})
	<-ctx.Done()
	s.EndWatches()
	return group.Wait()
}
