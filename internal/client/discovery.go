package client

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const parallelRequests = 8

// Discover returns every kind that the server serves now.
func (c *Client) Discover(ctx context.Context) (Resources, error) {
	var groups metav1.APIGroupList
	if _, err := c.send(ctx, c.rest.Get().AbsPath("/apis"), &groups); err != nil {
		return nil, err
	}
	versions := servedVersions(groups)
	lists := make([]metav1.APIResourceList, len(versions))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(parallelRequests)
	for i, version := range versions {
		requests.Go(func() error {
			_, err := c.send(ctx, c.rest.Get().AbsPath(groupPath(version)), &lists[i])
			return ignoreNotFound(err) // its XRD has just been deleted
		})
	}
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	var resources Resources
	for i, list := range lists {
		resources = resources.with(versions[i], list.APIResources)
	}
	return resources, nil
}

// servedVersions puts each group's preferred version before its others.
func servedVersions(groups metav1.APIGroupList) []schema.GroupVersion {
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range groups.Groups {
		for _, served := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			if version := (schema.GroupVersion{Group: group.Name, Version: served.Version}); version.Version != "" && !slices.Contains(versions, version) {
				versions = append(versions, version)
			}
		}
	}
	return versions
}

func (r Resources) with(version schema.GroupVersion, served []metav1.APIResource) Resources {
	for _, resource := range served {
		if strings.Contains(resource.Name, "/") {
			continue // a subresource
		}
		kind := version.WithKind(resource.Kind)
		if known := r.Kind(kind.GroupKind()); known != nil {
			known.Versions = append(known.Versions, version.Version)
			continue
		}
		r = append(r, &Resource{
			GroupVersionKind: kind, Versions: []string{version.Version}, Plural: resource.Name,
			ShortNames: resource.ShortNames, Categories: resource.Categories, Namespaced: resource.Namespaced,
		})
	}
	return r
}

func groupPath(version schema.GroupVersion) string {
	if version.Group == "" {
		return "/api/" + version.Version
	}
	return "/apis/" + version.String()
}
