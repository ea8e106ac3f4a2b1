package terraform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/mirror"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/schemas"
)

const configKind = "ProviderConfig"

// whereabouts are the settings that usually say which server or account a provider reaches.
var whereabouts = []string{"account", "accountId", "address", "apiUrl", "baseUrl", "endpoint", "host", "hostname", "organization", "owner", "project", "region", "url"}

// Others returns a provider called "terraform-NAME" for each Terraform provider in the folder that is
// not a cloud's. One that cannot be run is left out, and named in the error.
func (h *Host) Others(ctx context.Context) (providers []executors.Provider, err error) {
	found, err := mirror.Find(h.options.Dir)
	for _, binary := range found {
		if slices.ContainsFunc(slices.Collect(maps.Values(clouds)), func(cloud traits) bool { return cloud.binary == binary.Name }) {
			continue
		}
		if provider, failure := h.other(ctx, binary); failure != nil {
			err = errors.Join(err, failure)
		} else {
			providers = append(providers, provider)
		}
	}
	return providers, err
}

func (h *Host) other(ctx context.Context, binary mirror.Binary) (executors.Provider, error) {
	catalog, err := plugin.OpenCatalog(ctx, binary, h.options.CacheDir)
	if err != nil {
		return executors.Provider{}, err
	}
	types, err := catalog.Types()
	kinds := &otherKinds{provider: binary.Name, types: map[string]string{}}
	for _, name := range types {
		if kind := upbound.OtherKind(binary.Name, name).Kind; kind != configKind {
			kinds.types[kind] = name
		}
	}
	bridge := &bridge{host: h, binary: binary.Name, source: kinds, catalog: catalog}
	return executors.Provider{
		Name: kinds.cloud(), Bridge: bridge, Services: []string{binary.Name}, Connect: bridge.connectOther, Close: h.close,
		Configs: []schemas.Kind{{
			Group: binary.Name + upbound.OtherDomain, Kind: configKind, Plural: object.Plural(configKind), Versions: []string{upbound.OtherVersion},
			Class: schemas.ProviderConfig, Cloud: kinds.cloud(), Fields: catalog.Settings.Members.Describe(mapping.Style{ListIn: []string{unserved}}),
		}},
	}, err
}

func (b *bridge) connectOther(ctx context.Context, config executors.Config) (*executors.Session, error) {
	how, secrets := executors.TerraformLaunch{}, map[schemas.SecretKeyRef]string{}
	if err := json.Unmarshal(config.Spec, &how.Settings); err != nil {
		return nil, invalidf("spec: %v", err)
	}
	for _, ref := range b.catalog.Settings.Members.SecretRefs(how.Settings) {
		value, err := config.Secret(ctx, ref)
		if err != nil {
			return nil, err
		}
		secrets[ref] = string(value)
		how.Identity = digest.Of(how.Identity, value)
	}
	session := &executors.Session{Account: accountOf(b.binary, how.Settings), Client: func(string) any { return nil }}
	ready := client{host: b.host, config: config, account: session.Account, access: executors.TerraformAccess{
		Request: func(account, _, service string, mutates bool) executors.Request {
			// Nothing says what such a provider's limits are, so this is a cautious guess.
			return executors.Request{Account: account, Service: service, Mutates: mutates, Limits: []executors.Limit{{Scope: account, Burst: 40, PerSecond: 20}}}
		},
	}}
	ready.launch = sync.OnceValues(func() (launch, error) { return newLaunch(how, secrets), nil })
	session.Bridged = func(_, _ string) any { return &ready }
	_, release, err := ready.process(ctx, b.catalog)
	if err != nil {
		return nil, err
	}
	release()
	return session, nil
}

// accountOf changes with where the settings lead, so that a resource is not looked for, missed and
// made again on another server.
func accountOf(provider string, settings executors.Fields) string {
	where := maps.Clone(settings)
	maps.DeleteFunc(where, func(name string, _ any) bool { return !slices.Contains(whereabouts, name) })
	if len(where) == 0 {
		return provider
	}
	return fmt.Sprintf("%s-%.8s", provider, digest.Of(where))
}

// otherKinds is the kinds of a provider that is no cloud's, by their names.
type otherKinds struct {
	provider string
	types    map[string]string
}

func (o *otherKinds) cloud() string { return "terraform-" + o.provider }

func (o *otherKinds) groups() (cluster, inNamespace string) {
	return o.provider + upbound.OtherDomain, o.provider + ".m" + upbound.OtherDomain
}

func (o *otherKinds) all() (names []schema.GroupKind) {
	cluster, inNamespace := o.groups()
	for _, kind := range slices.Sorted(maps.Keys(o.types)) {
		names = append(names, schema.GroupKind{Group: cluster, Kind: kind}, schema.GroupKind{Group: inNamespace, Kind: kind})
	}
	return names
}

func (o *otherKinds) find(name schema.GroupKind) (outline, bool) {
	if o.types[name.Kind] == "" {
		return outline{}, false
	}
	cluster, inNamespace := o.groups()
	return outline{
		typeName: o.types[name.Kind], service: o.provider, global: true, style: mapping.Style{ListIn: []string{unserved}},
		schema: schemas.Kind{
			Group: name.Group, Kind: name.Kind, Plural: object.Plural(name.Kind), Versions: []string{upbound.OtherVersion}, Namespaced: name.Group == inNamespace,
			Cloud: o.cloud(), Resource: o.provider + "/" + name.Kind, Config: schema.GroupKind{Group: cluster, Kind: configKind},
		},
	}, name.Group == cluster || name.Group == inNamespace
}
