package kubernetes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"

	"github.com/kedge/kedge/executors"
)

const googleTokenURL = "https://oauth2.googleapis.com/token"

// googleIdentity logs in to GKE, whose kubeconfig holds no credential, with a service account's key.
type googleIdentity struct {
	next   http.RoundTripper
	key    jwt.Config
	issuer metered

	mu    sync.Mutex
	token *oauth2.Token
}

func withGoogleIdentity(next http.RoundTripper, file []byte, config executors.Config) (http.RoundTripper, error) {
	var key struct {
		Type     string `json:"type"`
		Email    string `json:"client_email"`
		ID       string `json:"private_key_id"`
		Private  string `json:"private_key"`
		TokenURL string `json:"token_uri"`
	}
	// The other types of file can name programs to run and files to read.
	if json.Unmarshal(bytes.TrimPrefix(file, []byte("\ufeff")), &key) != nil || key.Type != "service_account" {
		return nil, invalidf("spec.identity.secretRef must name the JSON key of a Google service account")
	}
	if config.Namespace != "" {
		key.TokenURL = ""
	}
	return &googleIdentity{
		next: next, issuer: metered{next: publicWire(false), transport: config.Transport, describe: describeFetch(tokenService)},
		key: jwt.Config{
			Email: key.Email, PrivateKeyID: key.ID, PrivateKey: []byte(key.Private), TokenURL: cmp.Or(key.TokenURL, googleTokenURL),
			Scopes: []string{"https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/userinfo.email"},
		},
	}, nil
}

func (g *googleIdentity) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := g.current(workOf(request.Context()))
	if err != nil {
		return nil, err
	}
	request = request.Clone(request.Context())
	token.SetAuthHeader(request)
	return g.next.RoundTrip(request)
}

func (g *googleIdentity) current(ctx context.Context) (*oauth2.Token, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.token.Valid() {
		return g.token, nil
	}
	token, err := g.key.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: g.issuer.during(ctx)})).Token()
	if refusal, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
		return nil, refusedf("Google gave no token for the key in spec.identity: %s", refusal.Response.Status)
	} else if err != nil {
		return nil, refusedf("cannot get a token with the key in spec.identity: %v", err)
	}
	g.token = token
	return token, nil
}
