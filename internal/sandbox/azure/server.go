// Package azure is the sandbox's Azure: Resource Manager, the sign-in service, an audit queue and
// just enough of Blob Storage to tell whether a container is empty, all on one URL.
package azure

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/kedge/kedge/internal/sandbox/meter"
)

// The one subscription, and the queue that gets its events.
const (
	Subscription  = "00000000-0000-4000-8000-00000000a2e0"
	FeedNamespace = "kedge-sandbox"
	FeedQueue     = "kedge-audit"
)

const (
	tenant       = "00000000-0000-4000-8000-000000007e4a"
	clientSecret = "sandbox-secret"
	tokenPrefix  = "sandbox-token."
	root         = "/subscriptions/" + Subscription
	armURL       = "https://management.azure.com"
	maxBody      = 4 << 20
)

// Server is an http.Handler, and safe for concurrent use.
type Server struct {
	*meter.Meter

	mu sync.Mutex
	// resources are keyed by their ids, in lower case.
	resources  map[string]*resource
	operations map[string]*operation
	running    []*operation
	failures   map[string]string
	queue      []*message
	serial     int
}

// New returns an empty subscription.
func New(config meter.Config) *Server {
	return &Server{Meter: meter.New(config), resources: map[string]*resource{}, operations: map[string]*operation{}, failures: map[string]string{}}
}

// Credentials returns a ProviderConfig's spec, bar its credentials, and the content of the Secret
// for those. Both are JSON. Audit events name the actor.
func Credentials(endpoint, actor string) (spec, secret string) {
	return fmt.Sprintf(`{"endpoint": %q}`, endpoint),
		fmt.Sprintf(`{"clientId": %q, "clientSecret": %q, "tenantId": %q, "subscriptionId": %q}`, actor, clientSecret, tenant, Subscription)
}

// Do makes a call to Resource Manager that is not counted, delayed or throttled, and that is over
// when it returns. It raises the usual audit event. The path may leave out the subscription and
// the api-version, as in /resourceGroups/shop. Both bodies are JSON.
func (s *Server) Do(actor, method, path, body string) (status int, reply string) {
	if !strings.HasPrefix(strings.ToLower(path), "/subscriptions/") {
		path = root + path
	}
	path, query, _ := strings.Cut(path, "?")
	c := newCall(actor, method, path, []byte(body))
	c.query, _ = url.ParseQuery(query)
	c.direct = true
	answer := s.serve(c)
	return answer.status, string(answer.body)
}

// FailNext makes the next slow operation on a resource of that name fail with the code.
func (s *Server) FailNext(name, code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[strings.ToLower(name)] = code
}

// SetBlobs says how many blobs are in a container.
func (s *Server) SetBlobs(account, container string, count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.container(account, container).blobs = count
}

type reply struct {
	status int
	header http.Header
	body   []byte
}

func answer(status int, body any) *reply {
	r := &reply{status: status, header: http.Header{}}
	if body != nil {
		r.body, _ = json.Marshal(body)
		r.header.Set("Content-Type", "application/json; charset=utf-8")
	}
	return r
}

func refuse(status int, code, format string, args ...any) *reply {
	return answer(status, object{"error": object{"code": code, "message": fmt.Sprintf(format, args...)}})
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path == busPath && strings.HasPrefix(r.Host, FeedNamespace+".") {
		s.serveBus(w, r)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	actor, signedIn := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer "+tokenPrefix)
	pass := func(service, operation string, serve func() *reply) *reply {
		return meter.Pass(s.Meter, meter.Call{Service: service, Operation: operation, AccessKey: actor}, false, serve)
	}
	var out *reply
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/.well-known/openid-configuration"), strings.HasSuffix(path, "/oauth2/v2.0/token"):
		out = pass("login", "token", func() *reply { return signIn(r) })
	case r.URL.Query().Get("restype") == "container":
		out = pass("blob", "ListBlobs", func() *reply { return s.listBlobs(r, signedIn) })
	case !signedIn:
		out = refuse(http.StatusUnauthorized, "InvalidAuthenticationToken", "The access token is invalid.")
	default:
		out = s.serveARM(r, actor)
	}
	out = cmp.Or(out, refuse(http.StatusGatewayTimeout, "GatewayTimeout", "The gateway did not receive a response in time."))
	maps.Copy(w.Header(), out.header)
	w.WriteHeader(out.status)
	_, _ = w.Write(out.body)
}

func (s *Server) serveARM(r *http.Request, actor string) *reply {
	body, _ := io.ReadAll(r.Body)
	c := newCall(actor, r.Method, r.URL.Path, body)
	c.query, c.header = r.URL.Query(), r.Header
	counted := meter.Call{Service: c.service(), Operation: c.operation(), AccessKey: actor, Mutates: c.mutates(), Resources: []string{c.name()}}
	return meter.Pass(s.Meter, counted, false, func() *reply {
		if throttled := s.throttle(c); throttled != nil {
			return throttled
		}
		return s.serve(c)
	})
}

// guid returns one that has not been used. The caller holds the lock.
func (s *Server) guid() string {
	s.serial++
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", s.serial, s.serial)
}

func signIn(r *http.Request) *reply {
	realm, _, _ := strings.Cut(r.URL.Path[1:], "/")
	authority := "https://" + r.Host + "/" + realm
	switch {
	case r.Method == http.MethodGet:
		return answer(http.StatusOK, object{
			"token_endpoint": authority + "/oauth2/v2.0/token", "authorization_endpoint": authority + "/oauth2/v2.0/authorize", "issuer": authority + "/v2.0",
		})
	case r.PostFormValue("client_secret") != clientSecret:
		return answer(http.StatusUnauthorized, object{"error": "invalid_client", "error_description": "AADSTS7000215: Invalid client secret provided. Trace ID: 0"})
	}
	return answer(http.StatusOK, object{"token_type": "Bearer", "expires_in": 3599, "access_token": tokenPrefix + r.PostFormValue("client_id")})
}
