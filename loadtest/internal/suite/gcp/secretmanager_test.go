package gcp

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"
)

const secretsPath = "/secretmanager" + project + "/secrets"

type storedSecret struct {
	Labels  map[string]string `json:"labels,omitempty"`
	Payload struct {
		Data string `json:"data"`
	} `json:"payload,omitzero"`
}

// secretManager is as much of one as publishing needs: each secret's labels and its latest version.
type secretManager struct {
	mu      sync.Mutex
	secrets map[string]storedSecret
}

func (m *secretManager) Latest(name string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return string(suite.Must(base64.StdEncoding.DecodeString(m.secrets["platform_"+name].Payload.Data)))
}

func (m *secretManager) Set(name, text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	secret := m.secrets["platform_"+name]
	secret.Payload.Data = base64.StdEncoding.EncodeToString([]byte(text))
	m.secrets["platform_"+name] = secret
}

func (m *secretManager) Delete(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.secrets, "platform_"+name)
}

func (m *secretManager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	path, verb, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, secretsPath+"/"), ":")
	id := cmp.Or(r.URL.Query().Get("secretId"), strings.TrimSuffix(path, "/versions/latest"))
	secret, exists := m.secrets[id]
	var sent, reply storedSecret
	_ = json.NewDecoder(r.Body).Decode(&sent)
	switch route := r.Method + " " + verb; {
	case route == "POST " && exists:
		http.Error(w, `{"error": {"code": 409, "message": "exists", "status": "ALREADY_EXISTS"}}`, http.StatusConflict)
		return
	case route == "POST ", route == "PATCH " && exists:
		m.secrets[id] = storedSecret{sent.Labels, secret.Payload}
	case route == "POST addVersion" && exists:
		m.secrets[id] = storedSecret{secret.Labels, sent.Payload}
	case route == "GET " && exists:
		reply.Labels = secret.Labels
	case route == "GET access" && secret.Payload.Data != "":
		reply.Payload = secret.Payload
	case route == "DELETE " && exists:
		delete(m.secrets, id)
	default:
		http.Error(w, `{"error": {"code": 404, "message": "not found", "status": "NOT_FOUND"}}`, http.StatusNotFound)
		return
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func TestASecretsLifeInSecretManager(t *testing.T) {
	t.Parallel()
	g, secrets := openSandbox(t, meter.Config{}), &secretManager{secrets: map[string]storedSecret{}}
	routes := http.NewServeMux()
	routes.Handle("/secretmanager/", secrets)
	routes.Handle("/", g)
	front := httptest.NewServer(routes)
	t.Cleanup(front.Close)
	g.account.Config = g.ConfigSpec(front.URL)
	s := scene{suite.Start(t, cloud, g.account), g}
	s.Settled(s.declare("DatabaseInstance.sql", "db", sqlInstance))
	s.CheckSecretStore("gcp", secrets, func(name, spec string) *object.Object {
		return s.declare("User.sql", name, "{instance: db, passwordSecretRef: {namespace: default, name: given, key: password}}, "+spec)
	})
}
