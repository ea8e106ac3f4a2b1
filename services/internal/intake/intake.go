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
	"github.com/kedge/kedge/services/internal/intake/discovery"
	"github.com/kedge/kedge/services/internal/intake/doctor"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/traces"
)

// Service is one replica of intake.
type Service struct {
	api       *api.Server
	claims    *claims.Receiver
	announcer *announcer.Announcer
}

// New returns a service that reports the given release. Call it before running the role's leases.
func New(role *platform.Role, version string, call composer.Caller) *Service {
	entrance := gate.New(role)
	s := &Service{
		api:       api.New(role, entrance, version),
		claims:    claims.New(role, entrance),
		announcer: announcer.New(role, entrance.Registry),
	}
	s.api.Handle("POST /claims/{namespace}", s.claims)
	s.api.Handle("POST "+preview.Path, diff.New(role, call))
	s.api.Handle("POST "+survey.Path, discovery.Handler(role, entrance.Registry))
	s.api.Handle("POST "+checkup.Path, doctor.New(role, entrance))
	return s
}

// Handler serves the API. The caller provides the listener and TLS.
func (s *Service) Handler() http.Handler { return s.api }

// Handle adds a route to the API, behind its credential.
func (s *Service) Handle(pattern string, handler http.Handler) { s.api.Handle(pattern, handler) }

// Routes returns the pattern of every route of the API.
func (s *Service) Routes() []string { return s.api.Routes() }

// Route is Handle for a handler whose error the API words.
func (s *Service) Route(pattern string, handle func(http.ResponseWriter, *http.Request) error) {
	s.api.Route(pattern, handle)
}

// HandleSigned adds a route whose handler checks a signature of its own, in place of a bearer token.
func (s *Service) HandleSigned(pattern string, handler http.Handler) {
	s.api.HandleSigned(pattern, handler)
}

// ServeTraces adds the routes that read the built-in trace store.
func (s *Service) ServeTraces(archive *traces.Archive) { s.api.ServeTraces(archive) }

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
		s.api.Prepare()
		return nil
	})
	<-ctx.Done()
	s.api.EndWatches()
	return group.Wait()
}
