package terraform

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/mirror"
	"github.com/kedge/kedge/schemas"
)

// bridge is the executors.Bridge to one Terraform provider.
type bridge struct {
	host   *Host
	binary string
	source source

	mu        sync.Mutex
	catalog   *plugin.Catalog
	described map[schema.GroupKind]*executors.Kind
}

// source says which kinds there are.
type source interface {
	all() []schema.GroupKind
	find(kind schema.GroupKind) (outline, bool)
}

// outline is what is known of a kind without its provider.
type outline struct {
	schema   schemas.Kind
	typeName string
	service  string
	traits   traits
	style    mapping.Style
	// nameArgument takes the external name. With defaultsName the cloud has an id of its own, but a
	// required "name" is the object's unless it is declared.
	nameArgument string
	defaultsName bool
	global       bool
}

func (b *bridge) Outlines() (kinds []schemas.Kind) {
	for _, name := range b.source.all() {
		kind, _ := b.Outline(name)
		kinds = append(kinds, kind)
	}
	return kinds
}

func (b *bridge) Outline(kind schema.GroupKind) (schemas.Kind, bool) {
	found, ok := b.source.find(kind)
	found.schema.Class, found.schema.Bridged, found.schema.Open = schemas.Managed, true, true
	return found.schema, ok
}

func (b *bridge) Describe(ctx context.Context, name schema.GroupKind) (*executors.Kind, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if kind := b.described[name]; kind != nil {
		return kind, nil
	}
	outlined, ok := b.source.find(name)
	if !ok {
		return nil, invalidf("there is no kind %s", name)
	}
	if err := b.open(ctx); err != nil {
		return nil, err
	}
	resourceType, err := b.catalog.Type(outlined.typeName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refusedf("%s has no %s; install a version that has, and restart kedge", b.catalog.Binary.Path, outlined.typeName)
	} else if err != nil {
		return nil, err
	}
	if b.described == nil {
		b.described = map[schema.GroupKind]*executors.Kind{}
	}
	b.described[name] = newKind(outlined, resourceType, b.catalog).define()
	return b.described[name], nil
}

// open keeps to the first program that it finds, since kinds have been described from it.
func (b *bridge) open(ctx context.Context) error {
	if b.catalog != nil {
		return nil
	}
	found, err := mirror.Find(b.host.options.Dir)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(found, func(binary mirror.Binary) bool { return binary.Name == b.binary })
	if at < 0 {
		return refusedf("this kind needs the Terraform provider %[1]q, which is not in %[2]s; put terraform-provider-%[1]s there, or run "+
			"`kedge provider install REGISTRY/hashicorp/%[1]s@VERSION --terraform-providers %[2]s`, wherever an executor or a watcher runs", b.binary, b.host.options.Dir)
	}
	catalog, err := plugin.OpenCatalog(ctx, found[at], b.host.options.CacheDir)
	if err == nil {
		b.catalog = catalog
	}
	return err
}

func (b *bridge) serve(session *executors.Session, config executors.Config, access executors.TerraformAccess) {
	var clients sync.Map
	session.Bridged = func(account, region string) any {
		kept, _ := clients.LoadOrStore([2]string{account, region}, &client{
			host: b.host, config: config, access: access, account: account, region: region,
			launch: sync.OnceValues(func() (launch, error) {
				how, err := access.Launch(account, region)
				return newLaunch(how, nil), err
			}),
		})
		return kept
	}
}
