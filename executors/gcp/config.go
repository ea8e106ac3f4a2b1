package gcp

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	sourceSecret      = "Secret"
	sourceAccessToken = "AccessToken"
	sourceInjected    = "InjectedIdentity"
	sourceImpersonate = "ImpersonateServiceAccount"
)

var (
	// An old project's id may start with a domain. A project's number will not do: audit events give the id.
	projectID    = regexp.MustCompile(`^([a-z][-a-z0-9.]{0,62}:)?[a-z][-a-z0-9]{0,62}$`)
	accountEmail = regexp.MustCompile(`^[-\w.]+@[-\w.]+$`)
)

// configSpec is the spec of every GCP ProviderConfig kind.
type configSpec struct {
	ProjectID   string `json:"projectID" kedge:"required"`
	Credentials struct {
		Source      string                `json:"source" kedge:"required"`
		SecretRef   *schemas.SecretKeyRef `json:"secretRef"`
		Impersonate struct {
			Name string `json:"name"`
		} `json:"impersonateServiceAccount"`
	} `json:"credentials" kedge:"required"`
	BillingProject      string `json:"billingProject"`
	UserProjectOverride bool   `json:"userProjectOverride"`
	// Endpoint leads to an emulator. PubSub is its host and port for gRPC, if that is not URL's.
	Endpoint *struct {
		URL    string `json:"url" kedge:"required"`
		PubSub string `json:"pubsub"`
	} `json:"endpoint"`
}

func configKinds() []schemas.Kind {
	kind := func(group, name string, namespaced bool) schemas.Kind {
		return schemas.Kind{
			Group: group, Kind: name, Plural: object.Plural(name), Versions: []string{"v1beta1"},
			Namespaced: namespaced, Class: schemas.ProviderConfig, Cloud: cloud,
			Fields: schemas.FieldsOf[configSpec](), Unsupported: []string{"reconciliationPolicy"},
		}
	}
	return []schemas.Kind{
		kind(upboundGroup, "ProviderConfig", false),
		kind("gcp.m.upbound.io", "ClusterProviderConfig", false),
		kind("gcp.m.upbound.io", "ProviderConfig", true),
	}
}

// parseConfig returns the spec, provided that all of it can be honoured.
func parseConfig(config executors.Config) (configSpec, error) {
	var spec configSpec
	if err := jsonvalue.DecodeStrictly(config.Spec, &spec); err != nil {
		return spec, invalidf("spec: %v", err)
	}
	source, namespaced := spec.Credentials.Source, config.Namespace != ""
	stored := source == sourceSecret || source == sourceAccessToken
	switch {
	case !projectID.MatchString(spec.ProjectID):
		return spec, invalidf("spec.projectID must be a project's id, such as my-project")
	case spec.BillingProject != "" && !projectID.MatchString(spec.BillingProject):
		return spec, invalidf("spec.billingProject must be a project's id, such as my-project")
	case !stored && source != sourceInjected && source != sourceImpersonate:
		return spec, invalidf("spec.credentials.source %.40q is not supported; use Secret, AccessToken, InjectedIdentity or ImpersonateServiceAccount", source)
	case namespaced && !stored:
		return spec, invalidf("spec.credentials.source must be Secret or AccessToken in a namespaced ProviderConfig")
	case namespaced && spec.Endpoint != nil:
		return spec, invalidf("spec.endpoint cannot be set in a namespaced ProviderConfig")
	case stored && spec.Credentials.SecretRef == nil:
		return spec, invalidf("spec.credentials.secretRef is required with source %s", source)
	case source == sourceImpersonate && !accountEmail.MatchString(spec.Credentials.Impersonate.Name):
		return spec, invalidf("spec.credentials.impersonateServiceAccount.name must be a service account's e-mail address")
	case source != sourceImpersonate && spec.Credentials.Impersonate.Name != "":
		return spec, invalidf("spec.credentials.impersonateServiceAccount needs source ImpersonateServiceAccount")
	}
	if namespaced {
		spec.Credentials.SecretRef.Namespace = config.Namespace
	}
	if spec.Endpoint != nil {
		address, err := url.Parse(spec.Endpoint.URL)
		if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
			return spec, invalidf("spec.endpoint.url must be an http or https URL with no user in it")
		}
		spec.Endpoint.URL, spec.Endpoint.PubSub = strings.TrimSuffix(spec.Endpoint.URL, "/"), cmp.Or(spec.Endpoint.PubSub, address.Host)
	}
	return spec, nil
}

// address returns Google's URL for something, or the given path on the emulator.
func (s configSpec) address(google, emulated string) string {
	if s.Endpoint == nil {
		return google
	}
	return s.Endpoint.URL + emulated
}

// billedProject returns the project whose quota a call uses, if that is not the caller's own.
func (s configSpec) billedProject(project string) string {
	if !s.UserProjectOverride {
		return ""
	}
	return cmp.Or(s.BillingProject, project)
}
