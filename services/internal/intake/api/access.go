package api

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
)

// recheckEvery is how long a watch can outlast its token or its role.
const recheckEvery = 2 * time.Second

// rule returns an access.Denial unless a caller may make a request.
type rule func(s *Server, r *http.Request, rights access.Rights) error

// rules are by the routes' patterns. Any other route needs a right to its own path, so a new one is
// an administrator's alone until it is listed here.
var rules = map[string]rule{
	"/":                                   anyone,
	"GET /version":                        anyone,
	"GET /api":                            anyone,
	"GET /api/{version}":                  anyone,
	"GET /apis":                           anyone,
	"GET /apis/{group}":                   anyone,
	"GET /apis/{group}/{version}":         anyone,
	"GET /explain/{kind}":                 anyone,
	"GET /kinds/{group}/{version}/{kind}": anyone,
	"GET /nats":                           anyone,
	"POST " + accessReviewPath:            anyone,
	"POST " + rulesReviewPath:             anyone,
	"POST " + selfReviewPath:              anyone,

	"GET /openapi/v2":                           anyone,
	"GET /openapi/v3":                           anyone,
	"GET /openapi/v3/api/{version}":             anyone,
	"GET /openapi/v3/apis/{group}/{version}":    anyone,
	"GET /api/v1/events":                        listingEvents,
	"GET /api/v1/namespaces/{namespace}/events": listingEvents,

	// The console calls the API with the caller's own credential.
	"POST " + insight.LinkPath: anyone,
	// These show the part of their answer that the caller may see.
	"GET /drift/{id}":  anyone,
	"GET /traces/{id}": anyone,
	"GET /drift":       inNamespaces(access.DriftRecords),
	"GET /search":      inNamespaces(access.Searches),
	"GET /audit":       inNamespace(access.AuditEntries),

	"GET /detail/{kind}/{name}":     overObject("get"),
	"GET /history/{kind}/{name}":    overObject("get"),
	"GET /reconciles/{kind}/{name}": overObject("get"),
	"GET /freshness/{kind}/{name}":  overObject("get"),
	"POST /reconcile/{kind}/{name}": overObject("update"),
	"POST /rollback/{kind}/{name}":  overObject("update"),

	// The gate judges each object that these write.
	"POST /claims/{namespace}": func(_ *Server, r *http.Request, rights access.Rights) error {
		return rights.RequireWriting(r.PathValue("namespace"))
	},
	"POST /diff": func(_ *Server, _ *http.Request, rights access.Rights) error { return rights.RequireWritingSomewhere() },
}

// readOnlyPosts change nothing, or are audited by the gate.
var readOnlyPosts = sets.New("POST /diff", "POST /checkup", "POST /claims/{namespace}", "POST /rollback/{kind}/{name}",
	"POST "+accessReviewPath, "POST "+rulesReviewPath, "POST "+selfReviewPath)

func anyone(*Server, *http.Request, access.Rights) error { return nil }

func overObject(verb string) rule {
	return func(s *Server, r *http.Request, rights access.Rights) error {
		return s.gate.Warden.RequireOver(r.Context(), rights, verb, keyIn(r))
	}
}

func listing(resource schema.GroupResource, r *http.Request) access.Action {
	return access.Action{Verb: "list", Resource: resource, Namespace: r.URL.Query().Get("namespace")}
}

func inNamespace(resource schema.GroupResource) rule {
	return func(_ *Server, r *http.Request, rights access.Rights) error {
		return rights.Require(listing(resource, r))
	}
}

func listingEvents(_ *Server, r *http.Request, rights access.Rights) error {
	return rights.Require(access.Action{Verb: "list", Resource: access.ResourceOf(eventKind), Namespace: r.PathValue("namespace")})
}

// inNamespaces is for a list that, if it names no namespace, is narrowed to the caller's.
func inNamespaces(resource schema.GroupResource) rule {
	return func(_ *Server, r *http.Request, rights access.Rights) error {
		if action := listing(resource, r); action.Namespace != "" || len(rights.Where(action)) == 0 {
			return rights.Require(action)
		}
		return nil
	}
}

// visibleIn returns the only namespaces of which the caller may list a resource, or nil for all.
func (s *Server) visibleIn(ctx context.Context, resource schema.GroupResource) (*insight.Visible, error) {
	rights, err := s.gate.Warden.Rights(ctx)
	if action := (access.Action{Verb: "list", Resource: resource}); err != nil || !rights.Allow(action) {
		return &insight.Visible{Sorted: rights.Where(action)}, err
	}
	return nil, nil
}

func (s *Server) authenticate(r *http.Request) (user.Info, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return s.authenticator.Bearer(r.Context(), token)
}

// guarded runs a route's handler once its rule allows the request and, if need be, it is in the audit log.
func (s *Server) guarded(pattern string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		entry, audited, err := s.authorize(pattern, r)
		if denial, denied := errors.AsType[access.Denial](err); denied {
			// A refused list is common, since `kubectl get all` and its like ask for everything.
			audited, entry.Outcome, entry.Notes = audited || r.Method != http.MethodGet, insight.Denied, []string{string(denial)}
		} else if err != nil {
			audited = false
		}
		if audited {
			if failure := s.gate.Warden.Record(r.Context(), entry); err == nil {
				err = failure
			}
		}
		if err != nil {
			s.fail(w, r, err)
			return
		}
		if isWatch(r) {
			ctx, end := context.WithCancel(r.Context())
			defer end()
			r = r.WithContext(ctx)
			go s.recheck(pattern, r.Clone(ctx), end)
		}
		next.ServeHTTP(w, r)
	})
}

// authorize also returns the request's entry, and whether the audit log wants it if it is allowed.
func (s *Server) authorize(pattern string, r *http.Request) (entry insight.AuditEntry, audited bool, err error) {
	rights, err := s.gate.Warden.Rights(r.Context())
	if err != nil {
		return entry, false, err
	}
	entry = insight.AuditEntry{Verb: strings.ToLower(r.Method), Path: clip(r.URL.Path), Outcome: insight.Allowed}
	if action, isObjects := objectAction(r); isObjects && rules[pattern] == nil {
		return s.authorizeObjects(r.Context(), rights, action)
	}
	if r.PathValue("kind") != "" {
		entry.Object = clipKey(keyIn(r))
	}
	audited = r.Method != http.MethodGet && pattern != "/" && !readOnlyPosts.Has(pattern) || isSecret(entry.Object)
	if allows := rules[pattern]; allows != nil {
		return entry, audited, allows(s, r, rights)
	}
	return entry, audited, rights.Require(access.Action{Verb: entry.Verb, Path: r.URL.Path})
}

func (s *Server) authorizeObjects(ctx context.Context, rights access.Rights, action access.Action) (entry insight.AuditEntry, audited bool, err error) {
	catalog, err := s.gate.Registry.Catalog(ctx)
	if err != nil {
		return entry, false, err
	}
	key := store.Key{Group: action.Resource.Group, Kind: action.Resource.Resource, Namespace: action.Namespace, Name: action.Name}
	for _, kind := range catalog.Kinds() {
		if access.ResourceOf(kind) == action.Resource {
			key.Kind = kind.Kind
		}
	}
	entry = insight.AuditEntry{Verb: clip(action.Verb), Object: clipKey(key), Outcome: insight.Allowed}
	if isSecret(key) && action.Verb == "patch" {
		// Its answer is the whole Secret, even if it changes nothing. The gate records the write.
		entry.Verb = "get"
	}
	audited = isSecret(key) && (entry.Verb == "get" || entry.Verb == "list" || entry.Verb == "watch")
	if err = rights.Require(action); err != nil {
		entry.Verb = clip(action.Verb)
		if key.Name != "" && (action.Verb == "get" || action.Verb == "list" || action.Verb == "watch") && s.gate.Warden.RequireOver(ctx, rights, action.Verb, key) == nil {
			err = nil
		}
	}
	return entry, audited, err
}

// recheck ends a watch once its caller could not start it again.
func (s *Server) recheck(pattern string, r *http.Request, end context.CancelFunc) {
	for ticks := time.Tick(recheckEvery); ; {
		select {
		case <-ticks:
		case <-r.Context().Done():
			return
		}
		who, err := s.authenticate(r)
		if err == nil {
			_, _, err = s.authorize(pattern, r.WithContext(access.WithUser(r.Context(), who)))
		}
		if access.IsRefusal(err) {
			end()
			return
		}
	}
}

func isSecret(key store.Key) bool { return key == store.SecretKey(key.Namespace, key.Name) }

// clip bounds what a caller can put in the audit log.
func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), 300)], "") }

func clipKey(key store.Key) store.Key {
	return store.Key{Group: clip(key.Group), Kind: clip(key.Kind), Namespace: clip(key.Namespace), Name: clip(key.Name)}
}

// accessFailure words a refused credential or right as a Status. It is nil for any other error.
func accessFailure(err error) *apierrors.StatusError {
	if why, unrecognised := errors.AsType[access.Unrecognised](err); unrecognised {
		return apierrors.NewUnauthorized(string(why))
	}
	if why, denied := errors.AsType[access.Denial](err); denied {
		return failure(http.StatusForbidden, "Forbidden", "%s", why)
	}
	return nil
}
