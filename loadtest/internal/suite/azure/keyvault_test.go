package azure

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox/meter"
	"github.com/kedge/kedge/loadtest/internal/suite"

	sandbox "github.com/kedge/kedge/internal/sandbox/azure"
)

type secretVersion struct {
	Value string            `json:"value,omitempty"`
	Tags  map[string]string `json:"tags,omitempty"`
}

// keyVault is as much of one as publishing needs: versions with their own tags, and soft deletion.
type keyVault struct {
	mu            sync.Mutex
	live, deleted map[string][]secretVersion
}

func (v *keyVault) Latest(name string) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	if versions := v.live["platform--"+name]; versions != nil {
		return versions[0].Value
	}
	return ""
}

func (v *keyVault) Set(name, text string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.add("platform--"+name, secretVersion{Value: text})
}

func (v *keyVault) Delete(name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	move("platform--"+name, v.live, v.deleted)
}

func (v *keyVault) add(name string, version secretVersion) {
	v.live[name] = append([]secretVersion{version}, v.live[name]...)
}

func move(name string, from, to map[string][]secretVersion) {
	to[name], from[name] = from[name], nil
}

func (v *keyVault) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	v.mu.Lock()
	defer v.mu.Unlock()
	name := strings.Split(r.URL.Path, "/")[2]
	live, deleted := v.live[name], v.deleted[name]
	var reply any = secretVersion{}
	switch route := r.Method + " " + strings.Replace(r.URL.Path, "/"+name, "", 1); {
	case route == "GET /secrets" && live != nil:
		reply = live[0]
	case route == "GET /secrets/versions":
		reply = map[string]any{"value": live}
	case route == "GET /deletedsecrets" && deleted != nil:
		reply = secretVersion{Tags: deleted[0].Tags}
	case route == "PUT /secrets" && deleted != nil:
		http.Error(w, `{"error": {"code": "Conflict", "message": "deleted but recoverable"}}`, http.StatusConflict)
		return
	case route == "PUT /secrets":
		var version secretVersion
		_ = json.NewDecoder(r.Body).Decode(&version)
		v.add(name, version)
	case route == "DELETE /secrets" && live != nil:
		move(name, v.live, v.deleted)
	case route == "POST /deletedsecrets/recover" && deleted != nil:
		move(name, v.deleted, v.live)
	default:
		http.Error(w, `{"error": {"code": "SecretNotFound", "message": "not found"}}`, http.StatusNotFound)
		return
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func TestASecretsLifeInKeyVault(t *testing.T) {
	t.Parallel()
	azure, vault := sandbox.New(meter.Config{}), &keyVault{live: map[string][]secretVersion{}, deleted: map[string][]secretVersion{}}
	routes := http.NewServeMux()
	routes.Handle("example-shop.vault.azure.net/", vault)
	routes.Handle("/", azure)
	account := serve(t, azure, routes)
	s := scene{suite.Start(t, cloud, account), azure, account}
	s.do(http.MethodPut, group, `{"location": "westeurope"}`)
	given := strings.Replace(postgres, "autoGeneratePassword: true", "administratorPasswordSecretRef: {namespace: default, name: given, key: password}", 1)
	s.CheckSecretStore("azure", vault, func(name, spec string) *object.Object {
		return s.declare("FlexibleServer.dbforpostgresql", name, given+", "+spec)
	})
}
