// Package api serves the store in the shape of Kubernetes' REST API.
package api

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/preview"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/intake/diff"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/intake/inspect"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/policy"
)

// requestTimeout bounds the work of every request but a watch.
const requestTimeout = time.Minute

// Server is the API's handler.
type Server struct {
	role      *platform.Role
	gate      *gate.Gate
	release   string
	mux       *http.ServeMux
	signed    *http.ServeMux
	routes    []string
	history   *history
	inspector *inspect.Inspector

	authenticator *access.Authenticator
	pace          access.Pace

	policiesMu sync.Mutex
	policies   *policy.Set

	// watching ends when the open watches must.
	watching   context.Context
	endWatches context.CancelFunc
}

// New returns a server that reports the given release. Its watches can start from now.
func New(role *platform.Role, entrance *gate.Gate, release string) *Server {
	s := &Server{role: role, gate: entrance, release: release, mux: http.NewServeMux(), signed: http.NewServeMux(), history: followHistory(role.Index)}
	s.authenticator, s.pace.PerSecond = access.NewAuthenticator(role.Index, role.Installation.AdminToken, role.Now), role.CallerRate
	s.watching, s.endWatches = context.WithCancel(context.Background())
	s.inspector = inspect.New(s.watching, role, entrance.Registry)
	for pattern, handle := range map[string]func(http.ResponseWriter, *http.Request) error{
		"/":                                         func(http.ResponseWriter, *http.Request) error { return errNoRoute },
		"GET /version":                              s.serveVersion,
		"GET /drift":                                s.serveDrift,
		"GET /drift/{id}":                           s.serveDriftDetail,
		"GET /audit":                                s.serveAudit,
		"GET /nats":                                 s.serveNATSAccess,
		"POST " + accessReviewPath:                  s.reviewAccess,
		"POST " + rulesReviewPath:                   s.reviewRules,
		"POST " + selfReviewPath:                    s.reviewSelf,
		"GET /status":                               s.serveStatus,
		"GET /search":                               s.serveSearch,
		"GET /kinds/{group}/{version}/{kind}":       s.serveKind,
		"GET /explain/{kind}":                       s.serveExplanation,
		"GET /detail/{kind}/{name}":                 s.serveDetail,
		"GET /history/{kind}/{name}":                s.serveSpecHistory,
		"POST /rollback/{kind}/{name}":              s.rollBack,
		"POST /reconcile/{kind}/{name}":             s.reconcile,
		"GET /restoration":                          s.serveRestoration,
		"POST /restoration/resume":                  s.resume,
		"GET /brake":                                s.serveBrake,
		"POST /brake/release":                       s.releaseBrake,
		"GET /freshness":                            s.serveFreshness,
		"GET /freshness/{kind}/{name}":              s.serveVerification,
		"GET /feeds/{name}/set-aside":               s.serveSetAside,
		"GET /openapi/v2":                           s.serveOpenAPIV2,
		"GET /openapi/v3":                           s.serveOpenAPIIndex,
		"GET /openapi/v3/api/{version}":             s.serveOpenAPI,
		"GET /openapi/v3/apis/{group}/{version}":    s.serveOpenAPI,
		"GET /api/v1/events":                        s.serveEvents,
		"GET /api/v1/namespaces/{namespace}/events": s.serveEvents,
		"GET /api":                                  s.serveCoreVersions,
		"GET /api/{version}":                        s.serveResources,
		"GET /apis":                                 s.serveGroups,
		"GET /apis/{group}":                         s.serveGroup,
		"GET /apis/{group}/{version}":               s.serveResources,
		"/api/{version}/{path...}":                  s.serveObjects,
		"/apis/{group}/{version}/{path...}":         s.serveObjects,
	} {
		s.Route(pattern, handle)
	}
	return s
}

// Route is Handle for a handler that returns its failure.
func (s *Server) Route(pattern string, handle func(http.ResponseWriter, *http.Request) error) {
	s.Handle(pattern, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			s.fail(w, r, err)
		}
	}))
}

// Handle adds a route, behind the same credential, rules and limits as the rest.
func (s *Server) Handle(pattern string, handler http.Handler) {
	s.mux.Handle(pattern, s.guarded(pattern, handler))
	s.routes = append(s.routes, pattern)
}

// HandleSigned adds a route whose handler checks a signature of its own, in place of a bearer token.
func (s *Server) HandleSigned(pattern string, handler http.Handler) {
	s.signed.Handle(pattern, handler)
	s.routes = append(s.routes, pattern)
}

// Routes returns the pattern of every route.
func (s *Server) Routes() []string { return s.routes }

// Prepare reads ahead what the first list of objects or of drift would wait for.
func (s *Server) Prepare() { s.inspector.Prepare() }

// EndWatches ends every watch, open or yet to come, so that the listener can drain.
func (s *Server) EndWatches() { s.endWatches() }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if _, pattern := s.signed.Handler(r); pattern != "" {
		s.signed.ServeHTTP(w, r)
		return
	}
	who, err := s.admit(w, r)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	ctx := store.WithAuthor(access.WithUser(r.Context(), who), who.GetName()+" with "+programOf(r))
	timeout, maxBody := requestTimeout, int64(gate.MaxBodyBytes)
	if r.URL.Path == preview.Path {
		timeout, maxBody = diff.Timeout, diff.MaxBodyBytes
	}
	if r.URL.Path == survey.Path {
		timeout = survey.Timeout
	}
	if r.URL.Path == insight.BackupPath {
		timeout = insight.BackupTimeout
	}
	if !isWatch(r) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	r = r.WithContext(ctx)
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	s.mux.ServeHTTP(w, r)
}

func (s *Server) admit(w http.ResponseWriter, r *http.Request) (user.Info, error) {
	who, err := s.authenticate(r)
	switch {
	case err != nil:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case r.Header.Get("Impersonate-User") != "":
		// Going ahead as the caller would answer another question than the one asked.
		err = badRequest("kedge does not impersonate; to see what a user may do, issue a short-lived token for them")
	case !s.pace.Allow(who.GetName(), s.role.Now()):
		w.Header().Set("Retry-After", "1")
		err = apierrors.NewTooManyRequests(fmt.Sprintf("%.200q is over the limit of %d requests a second; slow down", who.GetName(), s.pace.PerSecond), 1)
	}
	return who, err
}
