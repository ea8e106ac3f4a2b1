package sandbox

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/kedge/kedge/internal/sandbox/azure"
	"github.com/kedge/kedge/internal/sandbox/gcp"
	"github.com/kedge/kedge/internal/sandbox/meter"
)

// The GCP project and the Azure subscription that Manifests lead to.
const (
	Project      = gcp.Project
	Subscription = azure.Subscription
)

const maxMeddlingBody = 1 << 20

// RESTCloud is the sandbox's GCP or its Azure, with a token server and an audit feed. It is safe
// for concurrent use. Of the Options, ReadLag and TagLag do not apply.
type RESTCloud struct {
	// Name is "gcp" or "azure".
	Name string

	api   http.Handler
	meter *meter.Meter
	do    func(actor, method, path, body string) ([]byte, error)
	// access returns a ProviderConfig's spec, bar its credentials, and what their Secret holds.
	access func(endpoint string) (spec, secret string)
	// queue is the member of an AuditFeed's spec.
	queue string

	mu      sync.Mutex
	options Options
}

// NewGCP returns an empty project.
func NewGCP(options Options) *RESTCloud {
	server := gcp.New(options)
	return &RESTCloud{
		Name: "gcp", api: server, meter: server.Meter, options: options, queue: fmt.Sprintf("pubsub: {subscription: %s}", gcp.Subscription),
		access: func(endpoint string) (string, string) { return server.ConfigSpec(endpoint), gcp.Credentials("kedge") },
		do: func(actor, method, path, body string) ([]byte, error) {
			reply, err := server.Do(actor, method, path, body)
			if err != nil {
				return nil, err
			}
			return json.Marshal(reply)
		},
	}
}

// NewAzure returns an empty subscription.
func NewAzure(options Options) *RESTCloud {
	server := azure.New(options)
	return &RESTCloud{
		Name: "azure", api: server, meter: server.Meter, options: options,
		queue:  fmt.Sprintf("serviceBus: {namespace: %s, queue: %s}", azure.FeedNamespace, azure.FeedQueue),
		access: func(endpoint string) (string, string) { return azure.Credentials(endpoint, "kedge") },
		do: func(actor, method, path, body string) ([]byte, error) {
			status, reply := server.Do(actor, method, path, body)
			if status >= http.StatusBadRequest {
				return nil, fmt.Errorf("%s %s: %d %s", method, path, status, reply)
			}
			return []byte(reply), nil
		},
	}
}

// ServeHTTP answers one API request. One that has a basic-auth user and no password is passed to Do.
func (c *RESTCloud) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	actor, password, byHand := r.BasicAuth()
	if !byHand || password != "" {
		c.api.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxMeddlingBody))
	if err == nil {
		body, err = c.do(actor, r.Method, r.URL.RequestURI(), string(body))
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(append(body, '\n'))
}

// Do makes a call as the actor, and returns the reply. Both bodies are JSON. A path is as in
// /storage/v1/b/assets on GCP, and /resourceGroups/shop on Azure. The call raises an audit event
// like any other, but is not delayed, throttled, intercepted or counted.
func (c *RESTCloud) Do(actor, method, path, body string) ([]byte, error) {
	return c.do(actor, method, path, body)
}

// Adjust changes the options for the calls that follow. Seed and Now stay as they were.
func (c *RESTCloud) Adjust(change func(*Options)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.options)
	c.meter.Configure(c.options)
}

// Counts returns a copy of the tallies.
func (c *RESTCloud) Counts() Counts { return c.meter.Counts() }

// Close ends the audit feed. Call it before shutting down the HTTP server.
func (c *RESTCloud) Close() { c.meter.Close() }

const restManifests = `apiVersion: v1
kind: Secret
metadata: {name: sandbox-%[1]s, namespace: crossplane-system}
stringData: {credentials: %[2]q}
---
apiVersion: %[1]s.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec: %[3]s, "credentials": {"source": "Secret", "secretRef": {"namespace": "crossplane-system", "name": "sandbox-%[1]s", "key": "credentials"}}}
---
apiVersion: kedge.io/v1alpha1
kind: AuditFeed
metadata: {name: sandbox-%[1]s}
spec: {%[4]s}
`

// Manifests returns a Secret, the ProviderConfig called default, and an AuditFeed, for the cloud
// as it is served at endpoint.
func (c *RESTCloud) Manifests(endpoint string) string {
	spec, secret := c.access(endpoint)
	return fmt.Sprintf(restManifests, c.Name, secret, strings.TrimSuffix(spec, "}"), c.queue)
}
