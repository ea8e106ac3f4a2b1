package gcp

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/jwt"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/iamcredentials/v1"

	"github.com/kedge/kedge/executors"
)

const (
	tokenURL      = "https://oauth2.googleapis.com/token" //nolint:gosec // an address
	metadataPath  = "/computeMetadata/v1/instance/service-accounts/default/token"
	platformScope = "https://www.googleapis.com/auth/cloud-platform"
	// renewAhead is less than the metadata server's own margin, so that it has a new token by then.
	renewAhead = 3 * time.Minute
)

var bearerToken = regexp.MustCompile(`^[-\w.~+/=]+$`)

// tokenCache keeps an access token until it nears its end. One caller renews it while others wait.
type tokenCache struct {
	fetch func(context.Context) (*oauth2.Token, error)
	turn  chan struct{}
	token *oauth2.Token
}

func cached(fetch func(context.Context) (*oauth2.Token, error)) *tokenCache {
	return &tokenCache{fetch: fetch, turn: make(chan struct{}, 1)}
}

// get never fails with class Unknown, since the call that wanted the token has not been sent.
func (t *tokenCache) get(ctx context.Context) (string, error) {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return "", &executors.Error{Class: executors.Busy, Message: "waiting for an access token", Cause: ctx.Err()}
	}
	if t.token == nil || !t.token.Expiry.IsZero() && time.Until(t.token.Expiry) < renewAhead {
		token, err := t.fetch(ctx)
		if err != nil {
			// With no Cause, a token server's 404 cannot pass for the resource's.
			failure := *executors.AsError(err)
			failure.Message, failure.Cause = "cannot get an access token: "+failure.Message, nil
			if failure.Class == executors.Unknown {
				failure.Class, failure.RetryAfter = executors.Refused, time.Second
			}
			return "", &failure
		}
		t.token = token
	}
	return t.token.AccessToken, nil
}

func (c *client) identity(ctx context.Context) (*tokenCache, error) {
	credentials := c.spec.Credentials
	switch credentials.Source {
	case sourceInjected:
		return c.serverIdentity()
	case sourceImpersonate:
		server, err := c.serverIdentity()
		return c.impersonating(server, credentials.Impersonate.Name), err
	}
	content, err := c.config.Secret(ctx, *credentials.SecretRef)
	if err != nil {
		return nil, err
	}
	if c.secret = content; credentials.Source == sourceSecret {
		return c.keyIdentity("the Secret", content)
	}
	token := strings.TrimSpace(string(content))
	if !bearerToken.MatchString(token) {
		return nil, invalidf("the Secret must hold an OAuth access token and nothing else")
	}
	return cached(func(context.Context) (*oauth2.Token, error) { return &oauth2.Token{AccessToken: token}, nil }), nil
}

// serverIdentity is the key that the server's environment names, or else the machine's or pod's
// service account. An emulator is never given those: it plays the metadata server itself.
func (c *client) serverIdentity() (*tokenCache, error) {
	const variable = "GOOGLE_APPLICATION_CREDENTIALS"
	if file := os.Getenv(variable); file != "" && c.spec.Endpoint == nil {
		content, err := os.ReadFile(file) //nolint:gosec // the operator's own setting
		if err != nil {
			return nil, &executors.Error{Class: executors.Refused, Message: variable + ": " + err.Error()}
		}
		return c.keyIdentity("the file in "+variable, content)
	}
	address := c.spec.address("http://"+cmp.Or(os.Getenv("GCE_METADATA_HOST"), "169.254.169.254")+metadataPath, metadataPath)
	return c.tokensFrom("oauth2:metadata.token", func(ctx context.Context) (*oauth2.Token, error) { return metadataToken(ctx, address) }), nil
}

func metadataToken(ctx context.Context, address string) (*oauth2.Token, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Metadata-Flavor", "Google")
	reply, err := metadataClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, &oauth2.RetrieveError{Response: reply}
	}
	var token oauth2.Token
	if err := json.NewDecoder(io.LimitReader(reply.Body, 1<<20)).Decode(&token); err != nil || token.AccessToken == "" {
		return nil, errors.New("the metadata server's reply holds no token")
	}
	token.Expiry = time.Now().Add(time.Duration(token.ExpiresIn) * time.Second)
	return &token, nil
}

// keyIdentity takes only a service account's key. Google's other credential files can name files,
// programs and URLs for the server to use. Nothing in a key chooses where a request goes.
func (c *client) keyIdentity(where string, content []byte) (*tokenCache, error) {
	var key struct {
		Type     string `json:"type"`
		Email    string `json:"client_email"`
		ID       string `json:"private_key_id"`
		PEM      string `json:"private_key"`
		TokenURI string `json:"token_uri"`
		Universe string `json:"universe_domain"`
	}
	if json.Unmarshal(content, &key) != nil || key.Type != "service_account" {
		return nil, invalidf(`%s must hold a service account's JSON key, whose type is "service_account"; external_account and other types are not supported`, where)
	}
	switch block, _ := pem.Decode([]byte(key.PEM)); {
	case block == nil || key.Email == "":
		return nil, invalidf("the key in %s needs a client_email and a private_key in PEM form", where)
	case !slices.Contains([]string{"", tokenURL, "https://accounts.google.com/o/oauth2/token"}, key.TokenURI):
		return nil, invalidf("the key in %s must have the token_uri %s", where, tokenURL)
	case key.Universe != "" && key.Universe != "googleapis.com":
		return nil, invalidf("the key in %s must have the universe_domain googleapis.com", where)
	}
	grant := jwt.Config{Email: key.Email, PrivateKey: []byte(key.PEM), PrivateKeyID: key.ID, Scopes: []string{platformScope}, TokenURL: c.spec.address(tokenURL, "/token")}
	return c.tokensFrom("oauth2:key.token", func(ctx context.Context) (*oauth2.Token, error) {
		sender := *httpClient
		sender.Transport = within{ctx, c.config.Agent}
		token, err := grant.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, &sender)).Token()
		// The library starts every error that is not the key's own with its name.
		if err != nil && !strings.HasPrefix(err.Error(), "oauth2:") {
			return nil, invalidf("the private_key in %s is not an RSA key", where)
		}
		return token, err
	}), nil
}

// within gives a context and a user agent to the requests of a library that sets neither.
type within struct {
	ctx   context.Context //nolint:containedctx // it lives for one request
	agent string
}

func (w within) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(w.ctx)
	request.Header.Set("User-Agent", w.agent)
	return httpClient.Transport.RoundTrip(request)
}

func (c *client) tokensFrom(name string, fetch func(context.Context) (*oauth2.Token, error)) *tokenCache {
	return cached(func(ctx context.Context) (token *oauth2.Token, err error) {
		err = c.attempt(ctx, name, func(ctx context.Context) error {
			token, err = fetch(ctx)
			if refusal, answered := errors.AsType[*oauth2.RetrieveError](err); answered {
				return tokenRefusal(refusal)
			}
			return err
		})
		return token, err
	})
}

func tokenRefusal(refusal *oauth2.RetrieveError) error {
	var body struct {
		Code    string `json:"error"`
		Message string `json:"error_description"`
	}
	_ = json.Unmarshal(refusal.Body, &body)
	failure := classify(&googleapi.Error{Code: refusal.Response.StatusCode, Header: refusal.Response.Header, Message: body.Message})
	if failure.Code = cmp.Or(body.Code, failure.Code); failure.Class == executors.Refused || failure.Class == executors.Invalid {
		failure.Class, failure.BadCredentials = executors.Refused, true
	}
	return failure
}

func (c *client) impersonating(server *tokenCache, account string) *tokenCache {
	return cached(func(ctx context.Context) (*oauth2.Token, error) {
		header, err := c.authorize(ctx, server)
		if err != nil {
			return nil, err
		}
		ask := c.iam.GenerateAccessToken("projects/-/serviceAccounts/"+account, &iamcredentials.GenerateAccessTokenRequest{Scope: []string{platformScope}})
		var token oauth2.Token
		return &token, c.attempt(ctx, "iamcredentials:serviceAccounts.generateAccessToken", func(ctx context.Context) error {
			reply, err := prepared(ctx, ask, header).Do()
			if err != nil {
				failure := classify(err)
				failure.BadCredentials = failure.BadCredentials || isRefusal(failure)
				return failure
			}
			token.AccessToken = reply.AccessToken
			token.Expiry, err = time.Parse(time.RFC3339, reply.ExpireTime)
			return err
		})
	})
}
