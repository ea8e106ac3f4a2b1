package gcp

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"
)

const tokenPrefix = "ya29.sandbox-" //nolint:gosec // no credential

// signingKey is in every actor's credentials. It lives as long as the process.
var signingKey = sync.OnceValue(func() *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		panic(err)
	}
	return key
})

// Email is how audit events name an actor. One with no @ is a service account of Project.
func Email(actor string) string {
	if strings.Contains(actor, "@") {
		return actor
	}
	return actor + "@" + Project + ".iam.gserviceaccount.com"
}

// ConfigSpec returns a ProviderConfig's spec, bar its credentials, as JSON on one line. The endpoint
// is the URL at which s is served. The feed's gRPC service starts on a loopback port of its own.
func (s *Server) ConfigSpec(endpoint string) string {
	return fmt.Sprintf(`{"projectID": %q, "endpoint": {"url": %q, "pubsub": %q}}`, Project, endpoint, s.feedAddress())
}

// Credentials returns what a credentials Secret holds for an actor: a service account's key.
func Credentials(actor string) string {
	key := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(signingKey())})
	encoded, _ := json.Marshal(document{"type": "service_account", "project_id": Project, "client_email": Email(actor), "private_key": string(key)})
	return string(encoded)
}

// Revoke refuses an actor's key and tokens from now on.
func (s *Server) Revoke(actor string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.revoked[Email(actor)] = true
}

func (s *Server) isRevoked(email string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revoked[email]
}

func tokenFor(email string) string {
	return tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(email))
}

func (s *Server) bearer(authorization string) (actor string, known bool) {
	encoded, ours := strings.CutPrefix(authorization, "Bearer "+tokenPrefix)
	email, err := base64.RawURLEncoding.DecodeString(encoded)
	return string(email), ours && err == nil && !s.isRevoked(string(email))
}

// tokenIssuer returns what answers a request for a token, or nil if it is not one. The machine's own
// service account is the actor "workload", who may impersonate anyone.
func (s *Server) tokenIssuer(raw *http.Request, body []byte) func() *reply {
	grant := func(email string) *reply {
		if email == "" || s.isRevoked(email) {
			return &reply{http.StatusBadRequest, document{"error": "invalid_grant", "error_description": "Invalid JWT Signature."}}
		}
		return ok(document{"access_token": tokenFor(email), "token_type": "Bearer", "expires_in": 3599})
	}
	account, impersonates := strings.CutSuffix(path.Base(raw.URL.Path), ":generateAccessToken")
	switch {
	case raw.URL.Path == "/token":
		form, _ := url.ParseQuery(string(body))
		return func() *reply { return grant(signer(form.Get("assertion"))) }
	case raw.URL.Path == "/computeMetadata/v1/instance/service-accounts/default/token" && raw.Header.Get("Metadata-Flavor") == "Google":
		return func() *reply { return grant(Email("workload")) }
	case impersonates:
		return func() *reply {
			if caller, known := s.bearer(raw.Header.Get("Authorization")); !known || caller != Email("workload") || s.isRevoked(account) {
				return refusal(http.StatusForbidden, "PERMISSION_DENIED", "", "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).")
			}
			return ok(document{"accessToken": tokenFor(account), "expireTime": time.Now().Add(time.Hour).UTC().Format(time.RFC3339)})
		}
	}
	return nil
}

// signer returns who issued a JWT, or "" if its signature is wrong.
func signer(token string) string {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return ""
	}
	payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
	signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
	sum := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	var claims struct{ Iss string }
	if rsa.VerifyPKCS1v15(&signingKey().PublicKey, crypto.SHA256, sum[:], signature) != nil || json.Unmarshal(payload, &claims) != nil {
		return ""
	}
	return claims.Iss
}
