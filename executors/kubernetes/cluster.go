package kubernetes

import (
	"context"
	"encoding/json"
	"net/http"
	"path"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
)

var coreVersion = schema.GroupVersion{Version: "v1"}

// cluster is one API server, as one ProviderConfig reaches it.
type cluster struct {
	*background
	config        executors.Config
	host, account string
	wire          metered

	raw      *rest.RESTClient
	objects  dynamic.Interface
	metadata metadata.Interface
	// served holds a []metav1.APIResource for each schema.GroupVersion that has been asked about.
	served sync.Map
}

func newCluster(work *background, config executors.Config, host, account string, wire http.RoundTripper) (c *cluster, err error) {
	c = &cluster{background: work, config: config, host: host, account: account}
	c.wire = metered{next: wire, transport: config.Transport, describe: describeClusterCall(account)}
	access := c.accessThrough(c.wire)
	if c.raw, err = rest.UnversionedRESTClientFor(dynamic.ConfigFor(access)); err != nil {
		return nil, invalidf("the cluster's address cannot be used")
	}
	c.objects = dynamic.New(c.raw)
	c.metadata, err = metadata.NewForConfig(access)
	return c, err
}

// accessThrough turns client-go's own rate limit off, since the wire has the shared one.
func (c *cluster) accessThrough(wire metered) *rest.Config {
	return &rest.Config{Host: c.host, Transport: wire, UserAgent: c.config.Agent, QPS: -1, WarningHandler: rest.NoWarnings{}}
}

// address names an object whatever its version.
type address struct {
	schema.GroupKind
	namespace, name string
}

func addressOf(o *object.Object) address {
	return address{o.GroupVersionKind().GroupKind(), o.GetNamespace(), o.GetName()}
}

// String is an Object's id, such as Deployment.apps/shop/web or Namespace/shop.
func (a address) String() string {
	if a.namespace == "" {
		return a.GroupKind.String() + "/" + a.name
	}
	return a.GroupKind.String() + "/" + a.namespace + "/" + a.name
}

func parseAddress(id string) address {
	kind, name, _ := strings.Cut(id, "/")
	at := address{GroupKind: schema.ParseGroupKind(kind), name: name}
	if namespace, name, namespaced := strings.Cut(name, "/"); namespaced {
		at.namespace, at.name = namespace, name
	}
	return at
}

// place is an address as one cluster serves it. It has a namespace only if its kind does.
type place struct {
	address
	resource schema.GroupVersionResource
}

func (c *cluster) at(p place) dynamic.ResourceInterface {
	return c.objects.Resource(p.resource).Namespace(p.namespace)
}

// discover reads one document of the cluster's discovery. One that does not exist leaves into alone.
func (c *cluster) discover(ctx context.Context, at string, into any) error {
	result := c.raw.Get().AbsPath(at).Do(ctx)
	// An API server has no Status for a group that it lacks, only a bare 404.
	if err := result.Error(); apierrors.IsNotFound(err) && strings.HasPrefix(at, "/apis/") {
		// A proxy that has lost its backend says the same of everything.
		return c.discover(ctx, "/api", &metav1.APIVersions{})
	} else if err != nil {
		return classify(err)
	}
	if body, _ := result.Raw(); json.Unmarshal(body, into) != nil {
		return refusedf("the cluster's address does not answer as an API server does")
	}
	return nil
}

func (c *cluster) resourcesOf(ctx context.Context, version schema.GroupVersion) ([]metav1.APIResource, error) {
	at := path.Join("/apis", version.Group, version.Version)
	if version.Group == "" {
		at = path.Join("/api", version.Version)
	}
	var list metav1.APIResourceList
	if err := c.discover(ctx, at, &list); err != nil {
		return nil, err
	}
	c.served.Store(version, list.APIResources)
	return list.APIResources, nil
}

// locateIn returns nil if that version of the kind is not served.
func (c *cluster) locateIn(ctx context.Context, at address, version string) (*place, error) {
	groupVersion := schema.GroupVersion{Group: at.Group, Version: version}
	if version == "" || at.Group == "" && groupVersion != coreVersion || strings.ContainsAny(version, "./") || strings.Contains(at.Group, "..") {
		return nil, nil
	}
	cached, _ := c.served.Load(groupVersion)
	resources, _ := cached.([]metav1.APIResource)
	served := findKind(resources, at.Kind)
	if served == nil {
		resources, err := c.resourcesOf(ctx, groupVersion)
		if served = findKind(resources, at.Kind); served == nil {
			return nil, err
		}
	}
	switch {
	case !served.Namespaced:
		at.namespace = ""
	case at.namespace == "":
		return nil, invalidf("%s needs a namespace; give it one", at)
	}
	return &place{at, groupVersion.WithResource(served.Name)}, nil
}

func findKind(resources []metav1.APIResource, kind string) *metav1.APIResource {
	for i, resource := range resources {
		if resource.Kind == kind && !strings.Contains(resource.Name, "/") {
			return &resources[i]
		}
	}
	return nil
}

// locate falls back on any other version, so that one being retired does not pass for the object's deletion.
func (c *cluster) locate(ctx context.Context, at address, version string) (*place, error) {
	found, err := c.locateIn(ctx, at, version)
	if found != nil || err != nil {
		return found, err
	}
	if at.Group == "" {
		return c.locateIn(ctx, at, coreVersion.Version)
	}
	var group metav1.APIGroup
	if err := c.discover(ctx, path.Join("/apis", at.Group), &group); err != nil {
		return nil, err
	}
	for _, other := range group.Versions {
		if found, err := c.locateIn(ctx, at, other.Version); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// get returns a nil object if the cluster says that there is none, and a nil place too if it lacks the kind.
func (c *cluster) get(ctx context.Context, at address, version string) (*place, *object.Object, error) {
	for retried := false; ; retried = true {
		p, err := c.locate(ctx, at, version)
		if p == nil {
			return nil, nil, err
		}
		live, err := c.at(*p).Get(ctx, p.name, metav1.GetOptions{})
		switch {
		case isAbsent(err):
			return p, nil, nil
		case apierrors.IsNotFound(err) && !retried:
			// Its definition may have gone since it was discovered.
			c.served.Delete(p.resource.GroupVersion())
		default:
			return p, live, classify(err)
		}
	}
}

// apply makes the manager's fields those of the manifest, whoever has them now.
func (c *cluster) apply(ctx context.Context, manifest *object.Object, manager string, dryRun bool) (*object.Object, error) {
	p, err := c.locateIn(ctx, addressOf(manifest), manifest.GroupVersionKind().Version)
	if err != nil {
		return nil, err
	}
	if p == nil {
		return nil, refusedf("the cluster has no kind %.80q in %.120q; correct it, or install its CustomResourceDefinition", manifest.GetKind(), manifest.GetAPIVersion())
	}
	manifest.SetNamespace(p.namespace)
	body, err := manifest.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{FieldManager: manager, Force: new(true), FieldValidation: metav1.FieldValidationStrict}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	applied, err := c.at(*p).Patch(ctx, p.name, "application/apply-patch+yaml", body, options)
	return applied, classify(err)
}

// create is an apply that fails if the object exists. An API server passes over the resourceVersion
// where it does not, and no object has the version 1.
func (c *cluster) create(ctx context.Context, manifest *object.Object, manager string) (*object.Object, error) {
	manifest.SetResourceVersion("1")
	return c.apply(ctx, manifest, manager, false)
}
