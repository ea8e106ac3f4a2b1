package azure

import (
	"cmp"
	"net/netip"
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// The sources of credentials.
const (
	sourceSecret         = "Secret"
	sourceSystemIdentity = "SystemAssignedManagedIdentity"
	sourceUserIdentity   = "UserAssignedManagedIdentity"
	sourceTokenFile      = "OIDCTokenFile"
)

// configSpec is the spec of every Azure ProviderConfig kind.
type configSpec struct {
	Credentials struct {
		Source    string                `json:"source" kedge:"required" enum:"Secret,SystemAssignedManagedIdentity,UserAssignedManagedIdentity,OIDCTokenFile"`
		SecretRef *schemas.SecretKeyRef `json:"secretRef"`
	} `json:"credentials" kedge:"required"`
	SubscriptionID    string `json:"subscriptionID"`
	TenantID          string `json:"tenantID"`
	ClientID          string `json:"clientID"`
	Environment       string `json:"environment"`
	MSIEndpoint       string `json:"msiEndpoint"`
	OIDCTokenFilePath string `json:"oidcTokenFilePath"`
	// StorageUseAzureAD lists a container's blobs with the identity's own token, not a signature.
	StorageUseAzureAD bool `json:"storageUseAzureAD"`
	// Endpoint is an emulator that gets every request.
	Endpoint string `json:"endpoint"`
}

func configKinds() []schemas.Kind {
	kind := func(group, name string, namespaced bool) schemas.Kind {
		return schemas.Kind{
			Group: group, Kind: name, Plural: object.Plural(name), Versions: oneVersion,
			Namespaced: namespaced, Class: schemas.ProviderConfig, Cloud: cloudName,
			Fields: schemas.FieldsOf[configSpec](), Unsupported: []string{"features", "reconciliationPolicy"},
		}
	}
	return []schemas.Kind{
		kind(upboundGroup, "ProviderConfig", false),
		kind("azure.m.upbound.io", "ClusterProviderConfig", false),
		kind("azure.m.upbound.io", "ProviderConfig", true),
	}
}

// environment is one of Azure's clouds.
type environment struct {
	cloud               cloud.Configuration
	armHost, serviceBus string
}

var environments = map[string]environment{
	"public":       {cloud.AzurePublic, "management.azure.com", ".servicebus.windows.net"},
	"usgovernment": {cloud.AzureGovernment, "management.usgovcloudapi.net", ".servicebus.usgovcloudapi.net"},
	"china":        {cloud.AzureChina, "management.chinacloudapi.cn", ".servicebus.chinacloudapi.cn"},
}

// settings is a spec that can be honoured in full.
type settings struct {
	configSpec
	environment
	emulator, identityEndpoint *url.URL
}

func parseConfig(config executors.Config) (s settings, err error) {
	if err := jsonvalue.DecodeStrictly(config.Spec, &s.configSpec); err != nil {
		return s, invalidf("spec: %v", err)
	}
	source, namespaced := s.Credentials.Source, config.Namespace != ""
	s.environment = environments[strings.ToLower(cmp.Or(s.Environment, "public"))]
	switch {
	case s.armHost == "":
		return s, invalidf("spec.environment must be public, usgovernment or china")
	case namespaced && source != sourceSecret:
		return s, invalidf("spec.credentials.source must be Secret in a namespaced ProviderConfig")
	case namespaced && s.Endpoint != "":
		return s, invalidf("spec.endpoint cannot be set in a namespaced ProviderConfig")
	case source == sourceSecret && s.Credentials.SecretRef == nil:
		return s, invalidf("spec.credentials.secretRef is needed with the source Secret")
	case s.MSIEndpoint != "" && source != sourceSystemIdentity && source != sourceUserIdentity:
		return s, invalidf("spec.msiEndpoint applies only to a managed identity")
	case s.OIDCTokenFilePath != "" && source != sourceTokenFile:
		return s, invalidf("spec.oidcTokenFilePath applies only to the source OIDCTokenFile")
	}
	if namespaced {
		s.Credentials.SecretRef.Namespace = config.Namespace
	}
	if s.MSIEndpoint != "" {
		if s.identityEndpoint, err = url.Parse(s.MSIEndpoint); err != nil || s.identityEndpoint.Host == "" {
			return s, invalidf("spec.msiEndpoint must be a URL")
		}
	}
	if s.Endpoint != "" {
		if s.emulator, err = url.Parse(s.Endpoint); err != nil || !isLoopback(s.emulator) {
			return s, invalidf("spec.endpoint must be an emulator on loopback, such as http://127.0.0.1:4577, since it is sent the credentials")
		}
	}
	return s, nil
}

func isLoopback(u *url.URL) bool {
	ip, _ := netip.ParseAddr(u.Hostname())
	return (u.Scheme == "http" || u.Scheme == "https") && strings.Trim(u.Path, "/") == "" && (ip.IsLoopback() || u.Hostname() == "localhost")
}
