package kubernetes

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/schemas"
)

const fromSecret = `"credentials": {"source": "Secret", "secretRef": {"name": "kubeconfig"}}`

// rig is a server that stands where a cluster should, and the requests that passed the transport.
type rig struct {
	server  *httptest.Server
	secrets map[string]string
	sent    []string
}

func newRig(t *testing.T, answer http.HandlerFunc) *rig {
	r := &rig{server: httptest.NewTLSServer(answer)}
	t.Cleanup(r.server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: r.server.Certificate().Raw})
	r.secrets = map[string]string{"kubeconfig": fmt.Sprintf(`current-context: c
contexts: [{name: c, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %s}}]
users: [{name: u, user: {token: a-private-token}}]`, r.server.URL, base64.StdEncoding.EncodeToString(authority))}
	return r
}

func (r *rig) connect(t *testing.T, namespace, spec string) (*executors.Session, error) {
	return Provider().Connect(t.Context(), executors.Config{
		Namespace: namespace, Spec: []byte("{" + spec + "}"), Agent: "kedge-test",
		Secret: func(_ context.Context, ref schemas.SecretKeyRef) ([]byte, error) {
			return []byte(r.secrets[ref.Name]), nil
		},
		Transport: func(ctx context.Context, request executors.Request, send func(context.Context) (string, error)) error {
			r.sent = append(r.sent, request.Service+":"+request.Operation)
			_, err := send(ctx)
			return err
		},
	})
}

func expectError(t *testing.T, err error, want string, unwanted ...string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
		return
	}
	for _, text := range unwanted {
		if strings.Contains(err.Error(), text) {
			t.Errorf("the error quotes %q: %v", text, err)
		}
	}
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAKubeconfigReachesNothingOfTheServers(t *testing.T) {
	r := newRig(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	sound := r.secrets["kubeconfig"]
	for _, c := range []struct{ old, edit, want string }{
		{"token:", "exec: {command: absent-program}, token:", "exec or auth-provider"},
		{"token:", "auth-provider: {name: oidc}, token:", "exec or auth-provider"},
		{"token:", "tokenFile:", "names a file"},
		{"token:", "client-key:", "names a file"},
		{"certificate-authority-data:", "certificate-authority:", "names a file"},
		{"https:", "http:", "https server"},
		{"server:", "insecure-skip-tls-verify: true, server:", "https server"},
		{"current-context: c", "", "current-context"},
		{"users: [", "users: [[", "cannot be read"},
	} {
		r.secrets["kubeconfig"] = strings.Replace(sound, c.old, c.edit, 1)
		_, err := r.connect(t, "", fromSecret)
		expectError(t, err, c.want, "a-private-token")
	}
	_, err := r.connect(t, "team", `"credentials": {"source": "InjectedIdentity"}`)
	expectError(t, err, "must be Secret in a namespaced")
}

func TestWhatIsNoAPIServerIsNeitherFollowedNorQuoted(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"redirect": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		},
		"the status 403":   func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "a private page", http.StatusForbidden) },
		"as an API server": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a private page") },
		"the status 429": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "a private page", http.StatusTooManyRequests)
		},
	} {
		r := newRig(t, answer)
		_, err := r.connect(t, "", fromSecret)
		expectError(t, err, want, "a private page")
		expect(t, "requests", r.sent, "[kubernetes:get]")
	}
}

func TestAProxysNotFoundIsNotAbsence(t *testing.T) {
	backendIsUp := true
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		if !backendIsUp {
			http.NotFound(w, request)
			return
		}
		fmt.Fprint(w, `{"resources": [{"name": "configmaps", "kind": "ConfigMap", "namespaced": true}]}`)
	})
	c := must(r.connect(t, "", fromSecret)).Client("").(*cluster)
	backendIsUp = false
	for _, kind := range []schema.GroupKind{{Kind: "ConfigMap"}, {Group: "apps", Kind: "Deployment"}} {
		_, _, err := c.get(t.Context(), address{kind, "shop", "web"}, "v1")
		expectError(t, err, "not as an API server does")
	}
}

func TestAGoogleIdentityTakesThePlaceOfTheUser(t *testing.T) {
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		expect(t, "the grant", request.FormValue("grant_type"), "urn:ietf:params:oauth:grant-type:jwt-bearer")
		fmt.Fprint(w, `{"access_token": "from-google", "token_type": "Bearer", "expires_in": 3600}`)
	}))
	defer issuer.Close()
	r := newRig(t, func(w http.ResponseWriter, request *http.Request) {
		expect(t, "the credential", request.Header.Get("Authorization"), "Bearer from-google")
		fmt.Fprint(w, "{}")
	})
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048)))})
	r.secrets["google"] = fmt.Sprintf(`{"type": "service_account", "client_email": "kedge@example.com", "private_key": %q, "token_uri": %q}`, key, issuer.URL)
	const spec = fromSecret + `, "identity": {"type": "GoogleApplicationCredentials", "source": "Secret", "secretRef": {"name": "google"}}`
	must(must(r.connect(t, "", spec)).Client("").(*cluster).resourcesOf(t.Context(), coreVersion))
	expect(t, "requests", r.sent, "[kubernetes:get google-oauth2:get kubernetes:get]")

	r.secrets["google"] = `{"type": "external_account"}`
	_, err := r.connect(t, "", spec)
	expectError(t, err, "JSON key of a Google service account")
}

func TestLinkLocalAddressesAreRefused(t *testing.T) {
	for address, allowed := range map[string]bool{"10.0.0.1:443": true, "[::1]:443": true, "169.254.0.9:80": false, "[::ffff:169.254.0.9]:80": false, "[fe80::9]:80": false} {
		expect(t, address, checkAddress(address) == nil, allowed)
	}
}
