package kubernetes

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/kubeconfig"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// configSpec is the spec of every ProviderConfig kind.
type configSpec struct {
	Credentials struct {
		Source    string                `json:"source" kedge:"required" enum:"Secret,InjectedIdentity"`
		SecretRef *schemas.SecretKeyRef `json:"secretRef"`
	} `json:"credentials" kedge:"required"`
	Identity *struct {
		Type      string               `json:"type" kedge:"required" enum:"GoogleApplicationCredentials"`
		Source    string               `json:"source" kedge:"required" enum:"Secret"`
		SecretRef schemas.SecretKeyRef `json:"secretRef" kedge:"required"`
	} `json:"identity"`
}

func configKinds(group, version string) []schemas.Kind {
	kind := func(group, name string, namespaced bool) schemas.Kind {
		return schemas.Kind{
			Group: group, Kind: name, Plural: object.Plural(name), Versions: []string{version},
			Namespaced: namespaced, Class: schemas.ProviderConfig, Cloud: cloud, Fields: schemas.FieldsOf[configSpec](),
		}
	}
	twin := namespacedGroup(group)
	return []schemas.Kind{kind(group, "ProviderConfig", false), kind(twin, "ClusterProviderConfig", false), kind(twin, "ProviderConfig", true)}
}

func (b *background) connect(ctx context.Context, config executors.Config) (*executors.Session, error) {
	var spec configSpec
	if err := json.Unmarshal(config.Spec, &spec); err != nil {
		return nil, invalidf("spec: %v", err)
	}
	access, err := spec.access(ctx, config)
	if err != nil {
		return nil, err
	}
	access.UserAgent = config.Agent
	address, err := url.Parse(access.Host)
	if err != nil {
		return nil, invalidf("the cluster's address is not a URL")
	}
	// The address needs no right to read, and no server can claim another's.
	account := strings.ToLower(strings.TrimSuffix(address.Host, ":443")) + strings.TrimSuffix(address.Path, "/")
	access.Dial = dialer.DialContext
	wire, err := rest.TransportFor(access)
	if err != nil {
		return nil, invalidf("the kubeconfig has a certificate or a key that cannot be read")
	}
	if spec.Identity != nil {
		key, err := config.Secret(ctx, spec.Identity.SecretRef)
		if err != nil {
			return nil, err
		}
		if wire, err = withGoogleIdentity(wire, key, config); err != nil {
			return nil, err
		}
	}
	c, err := newCluster(b, config, access.Host, account, wire)
	if err != nil {
		return nil, err
	}
	// Unlike /version, this is not open to those who have not logged in.
	if _, err := c.resourcesOf(ctx, coreVersion); err != nil {
		return nil, err
	}
	return &executors.Session{Account: account, Client: func(string) any { return c }}, nil
}

func (s configSpec) access(ctx context.Context, config executors.Config) (*rest.Config, error) {
	switch injected := s.Credentials.Source == "InjectedIdentity"; {
	case injected && config.Namespace != "":
		return nil, invalidf("spec.credentials.source must be Secret in a namespaced ProviderConfig")
	case injected:
		access, err := rest.InClusterConfig()
		if err != nil {
			return nil, invalidf("spec.credentials.source is InjectedIdentity, but kedge does not run in a pod with a service account; put a kubeconfig in a Secret, and use the source Secret")
		}
		return access, nil
	case s.Credentials.SecretRef == nil:
		return nil, invalidf("spec.credentials.secretRef is required with source Secret")
	}
	text, err := config.Secret(ctx, *s.Credentials.SecretRef)
	if err != nil {
		return nil, err
	}
	access, err := kubeconfig.Contained(text, s.Identity != nil)
	if err != nil {
		return nil, invalidf("the kubeconfig in the Secret %s %v", s.Credentials.SecretRef.Name, err)
	}
	return access, nil
}
