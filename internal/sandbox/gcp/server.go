// Package gcp is the sandbox's Google Cloud: the parts of Compute, GKE, Cloud SQL, Cloud Storage,
// Memorystore and Pub/Sub that kedge's kinds use, a token server, and an audit feed.
package gcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

const (
	// Project is the one that ConfigSpec names. Every other exists too.
	Project = "kedge-sandbox"
	// Subscription is the audit feed's, and carries the entries of every project.
	Subscription = "projects/" + Project + "/subscriptions/kedge-audit"

	largestBody = 1 << 20
)

// Server serves each API under a path of its own: /compute/v1/, /storage/v1/, /container/v1/,
// /sqladmin/v1/, /redis/v1/ and /pubsub/v1/. Close it to stop its feed.
type Server struct {
	*meter.Meter
	feedAddress func() string

	mu sync.Mutex
	// resources and operations are keyed by API and path, as in "pubsub/projects/p/topics/t".
	resources  map[string]document
	operations map[string]*operation
	running    []*operation
	messages   []*message
	serial     int
	failures   map[string]string
	revoked    map[string]bool
	// bucketOwners holds the project of each bucket, whose name alone finds it.
	bucketOwners map[string]string
	discovery    map[string]*discovery
}

// New returns an empty cloud.
func New(config meter.Config) *Server {
	s := &Server{
		Meter: meter.New(config), resources: map[string]document{}, operations: map[string]*operation{},
		failures: map[string]string{}, revoked: map[string]bool{}, bucketOwners: map[string]string{},
	}
	s.feedAddress = sync.OnceValue(s.serveFeed)
	return s
}

// request is a call, once it is known what it is about.
type request struct {
	*collection
	actor, agent string
	// path is the resource's or, for a list, its collection's. It starts with "projects/".
	path, verb string
	query      url.Values
	body       document
}

func (r *request) key() string     { return r.api + "/" + r.path }
func (r *request) project() string { return strings.Split(r.path, "/")[1] }
func (r *request) method() string  { return r.plural() + "." + r.verb }

func (r *request) mutates() bool {
	return !strings.HasPrefix(r.verb, "get") && r.verb != "list" && r.verb != "aggregatedList"
}

type reply struct {
	status int
	body   document
}

func ok(body document) *reply { return &reply{http.StatusOK, clone(body)} }

// refusal has both the older list of reasons and the newer status, as the APIs do between them.
func refusal(code int, status, reason, format string, args ...any) *reply {
	fault := document{"code": code, "message": fmt.Sprintf(format, args...)}
	if status != "" {
		fault["status"] = status
	}
	if reason != "" {
		fault["errors"] = []any{document{"domain": "global", "reason": reason, "message": fault["message"]}}
	}
	return &reply{code, document{"error": fault}}
}

func invalid(format string, args ...any) *reply {
	return refusal(http.StatusBadRequest, "INVALID_ARGUMENT", "invalid", format, args...)
}

func notFound(path string) *reply {
	return refusal(http.StatusNotFound, "NOT_FOUND", "notFound", "The resource '%s' was not found", path)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, raw *http.Request) {
	answer := s.answer(raw)
	if answer == nil {
		answer = refusal(http.StatusServiceUnavailable, "UNAVAILABLE", "backendError", "The service is currently unavailable.")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.status)
	_ = json.NewEncoder(w).Encode(answer.body)
}

func (s *Server) answer(raw *http.Request) *reply {
	body, err := io.ReadAll(io.LimitReader(raw.Body, largestBody))
	if err != nil {
		return invalid("%v", err)
	}
	if issue := s.tokenIssuer(raw, body); issue != nil {
		return meter.Pass(s.Meter, meter.Call{Service: "oauth2", Operation: "token"}, false, issue)
	}
	actor, known := s.bearer(raw.Header.Get("Authorization"))
	if !known {
		return refusal(http.StatusUnauthorized, "UNAUTHENTICATED", "authError", "Request had invalid authentication credentials.")
	}
	r, refused := s.parse(raw, body)
	if refused != nil {
		return refused
	}
	r.actor = actor
	call := meter.Call{Service: r.service(), Operation: r.method(), AccessKey: actor, Mutates: r.mutates(), Resources: []string{r.path}}
	return meter.Pass(s.Meter, call, false, func() *reply {
		if !s.Admit(limits(r)...) {
			return throttled(r)
		}
		return s.serve(r)
	})
}

// Do makes a call as someone, with no count, delay or limit, and returns the reply's body. The path
// is as in a URL, such as /storage/v1/b/assets, and the body is JSON or empty. A change raises an
// audit event.
func (s *Server) Do(actor, method, path, body string) (map[string]any, error) {
	raw, err := http.NewRequestWithContext(context.Background(), method, path, nil)
	if err != nil {
		return nil, err
	}
	raw.Header.Set("User-Agent", "google-cloud-sdk gcloud")
	r, answer := s.parse(raw, []byte(body))
	if answer == nil {
		r.actor = Email(actor)
		answer = s.serve(r)
	}
	if answer.status != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %d %s", method, path, answer.status, text(answer.body, "error.message"))
	}
	return answer.body, nil
}

func (s *Server) parse(raw *http.Request, body []byte) (*request, *reply) {
	r := &request{query: raw.URL.Query(), agent: raw.UserAgent(), body: document{}}
	if len(bytes.TrimSpace(body)) > 0 && json.Unmarshal(body, &r.body) != nil {
		return nil, invalid("Invalid JSON payload received.")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.validate(raw, r.body); err != nil {
		return nil, invalid("%v", err)
	}
	if !s.route(r, raw.Method, raw.URL.Path) {
		return nil, refusal(http.StatusNotImplemented, "UNIMPLEMENTED", "", "the sandbox does not serve %s %s", raw.Method, raw.URL.Path)
	}
	return r, nil
}
