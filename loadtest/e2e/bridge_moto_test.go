//go:build conformance

package e2e

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

// providerMirror is read before TestMain clears kedge's settings.
var providerMirror = os.Getenv("KEDGE_TEST_PROVIDERS")

// schemaCache is shared by the tests, since the AWS provider takes seconds to give its schemas.
var schemaCache = sync.OnceValue(func() string { return os.TempDir() + "/kedge-test-schemas" })

func terraformHost(t testing.TB) *terraform.Host {
	if providerMirror == "" {
		t.Fatal("KEDGE_TEST_PROVIDERS must name a mirror of Terraform providers (.ci/run installs one)")
	}
	return terraform.NewHost(terraform.Options{Dir: providerMirror, CacheDir: schemaCache()})
}

func withBridge(t testing.TB) func(*services.Config) {
	return func(config *services.Config) {
		config.Providers = []executors.Provider{terraformHost(t).Extend(config.Providers[0])}
		config.SweepInterval, config.RateLimits = never, []string{"*=1000"}
	}
}

// countedMoto is moto behind a proxy that counts what kedge and its providers send.
type countedMoto struct {
	t           testing.TB
	direct, url string

	mu            sync.Mutex
	calls, writes int
	byService     map[string]int
}

var (
	actionInForm = regexp.MustCompile(`(?:^|&)Action=(\w+)`)
	readingVerb  = regexp.MustCompile(`^(Describe|Get|List|ReceiveMessage|DeleteMessage)`)
)

func startCountedMoto(t testing.TB) *countedMoto {
	m := &countedMoto{t: t, direct: suite.StartMoto(t), byService: map[string]int{}}
	forward := httputil.NewSingleHostReverseProxy(must(url.Parse(m.direct)))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		_, action, _ := strings.Cut(r.Header.Get("X-Amz-Target"), ".")
		if found := actionInForm.FindSubmatch(body); found != nil {
			action = string(found[1])
		}
		m.mu.Lock()
		if scope := strings.Split(r.Header.Get("Authorization"), "/"); len(scope) > 3 {
			m.byService[scope[3]]++
		}
		if m.calls++; r.Method != http.MethodGet && !readingVerb.MatchString(action) {
			m.writes++
		}
		m.mu.Unlock()
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	m.url = proxy.URL
	return m
}

func (m *countedMoto) counts() (calls, writes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.calls, m.writes
}

func (m *countedMoto) callsTo(service string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.byService[service]
}

// ask calls moto behind kedge's back. The target is an X-Amz-Target, a method and a path, or empty for a form.
func (m *countedMoto) ask(service, target, body string) string {
	m.t.Helper()
	method, path, _ := strings.Cut(target, " ")
	if path == "" {
		method = http.MethodPost
	}
	request := must(http.NewRequest(method, m.direct+cmp.Or(path, "/"), strings.NewReader(body)))
	// moto reads only the scope of a signature.
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=dummy/20300101/us-east-1/"+service+"/aws4_request, SignedHeaders=host, Signature=0")
	if request.Header.Set("Content-Type", "application/x-amz-json-1.1"); target == "" {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	} else if path == "" {
		request.Header.Set("X-Amz-Target", target)
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		m.t.Fatal(err)
	}
	defer reply.Body.Close()
	answer := string(must(io.ReadAll(reply.Body)))
	if reply.StatusCode >= http.StatusMultipleChoices {
		m.t.Fatalf("%s %s: %d %.300s", service, target, reply.StatusCode, answer)
	}
	return answer
}
