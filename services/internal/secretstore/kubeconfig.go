package secretstore

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/kubeconfig"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/tenancy"
)

const (
	clusterTimeout = 15 * time.Second
	clusterRate    = 20
)

// InClusters returns the service for Kubernetes clusters.
func InClusters(role *platform.Role, observeOnly bool) *Service {
	return newService(role, connection.ClusterStore, (&clusters{byConfig: map[store.Key]cluster{}}).open, observeOnly)
}

// clusters keeps one client for each StoreConfig, so that all its copies share one rate limit.
type clusters struct {
	mu       sync.Mutex
	byConfig map[store.Key]cluster
}

func (c *clusters) open(ctx context.Context, pass *control.Pass, config *store.Record) (executors.SecretStore, cloud.Redactor, error) {
	ref := func(field string) string {
		return object.String(config.Object, "spec", "kubernetes", "auth", "secretRef", field)
	}
	secret, err := pass.Read(ctx, store.SecretKey(ref("namespace"), ref("name")))
	if err != nil {
		return nil, nil, err
	}
	if fence := tenancy.Around(pass.Index, config); !fence.Admits(secret.Key) {
		return nil, nil, fence.Refusal(secret.Key)
	}
	text, err := connection.Value(secret, ref("key"))
	if err != nil {
		return nil, nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	known := c.byConfig[config.Key]
	if source := digest.Of(text); known.source != source {
		client, err := clientFor(text, pass.Installation.Agent())
		if err != nil {
			return nil, nil, control.Stalled("the kubeconfig in %s %v", secret.Key, err)
		}
		known = cluster{client, source, cloud.Redactor{}.WithCredentials(string(text))}
		c.byConfig[config.Key] = known
	}
	return known, known.hidden, nil
}

// clientFor returns errors that quote nothing of the kubeconfig.
func clientFor(text []byte, agent string) (*rest.RESTClient, error) {
	config, err := kubeconfig.Contained(text, false)
	if err != nil {
		return nil, err
	}
	config.APIPath, config.UserAgent, config.Timeout, config.QPS, config.Burst = "/api/v1", agent, clusterTimeout, clusterRate, 2*clusterRate
	config.NegotiatedSerializer, config.WarningHandler = statusCodecs.WithoutConversion(), rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, errors.New("has a certificate or a key that cannot be read")
	}
	// A redirect would take the token and the secret elsewhere.
	stayPut := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: transport, Timeout: clusterTimeout, CheckRedirect: stayPut})
	if err != nil {
		return nil, errors.New("has a server whose address cannot be used")
	}
	return client, nil
}
