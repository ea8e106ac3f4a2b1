// Package kubernetes is kedge's provider for Kubernetes clusters: the Object and Release kinds, in
// the shapes that Crossplane's provider-kubernetes and provider-helm give them.
package kubernetes

import (
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	cloud = "kubernetes"

	objectGroup, objectResource   = "kubernetes.crossplane.io", "kubernetes/Object"
	releaseGroup, releaseResource = "helm.crossplane.io", "helm/Release"

	clusterService, chartService, tokenService = "kubernetes", "charts", "google-oauth2"

	// An API server's reads never lag its writes, so this only spaces out repeated ones.
	consistency = time.Second
	listBatch   = 20
)

// background is the work that outlasts a pass, and a session.
type background struct {
	watches watches
	jobs    jobs
}

// Provider returns the Kubernetes provider.
func Provider() executors.Provider {
	work := &background{}
	return executors.Provider{
		Name: cloud,
		Kinds: []executors.Kind{
			objectKind(objectGroup), namespaced(objectKind(namespacedGroup(objectGroup)), "v1alpha1"),
			releaseKind(releaseGroup), namespaced(releaseKind(namespacedGroup(releaseGroup)), "v1beta1"),
		},
		Configs:  append(configKinds(objectGroup, "v1alpha1"), configKinds(releaseGroup, "v1beta1")...),
		Packages: []string{"provider-kubernetes", "provider-helm"},
		Services: []string{clusterService, chartService, tokenService},
		Connect:  work.connect,
		Close: func() {
			work.jobs.stop()
			work.watches.stop()
		},
	}
}

func managedSchema(group, kind, resource string, versions ...string) schemas.Kind {
	return schemas.Kind{
		Group: group, Kind: kind, Plural: object.Plural(kind), Versions: versions, Cloud: cloud, Resource: resource,
		Config: schema.GroupKind{Group: group, Kind: "ProviderConfig"},
	}
}

func namespacedGroup(group string) string { return strings.Replace(group, ".", ".m.", 1) }

func namespaced(kind executors.Kind, version string) executors.Kind {
	kind.Schema.Versions, kind.Schema.Namespaced, kind.Schema.Config.Kind = []string{version}, true, "ClusterProviderConfig"
	return kind
}

func invalidf(format string, args ...any) error {
	return &executors.Error{Class: executors.Invalid, Message: fmt.Sprintf(format, args...)}
}

func refusedf(format string, args ...any) error {
	return &executors.Error{Class: executors.Refused, Message: fmt.Sprintf(format, args...)}
}
