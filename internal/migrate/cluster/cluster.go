// Package cluster reads Crossplane's objects from a Kubernetes cluster. It only gets and lists.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedge/kedge/internal/migrate"
	"github.com/kedge/kedge/internal/object"
)

const (
	pageSize       = 500
	requestsPerSec = 50
	requestTimeout = time.Minute
)

// categories are those that Crossplane and its providers give their kinds.
var categories = []string{"crossplane", "managed", "composite", "claim"}

type reader struct {
	api   *dynamic.DynamicClient
	kinds map[schema.GroupKind]metav1.APIResource
	// listed are the kinds of which every object is wanted, in the order that the cluster gave them.
	listed []schema.GroupKind
}

// Export returns Crossplane's objects, with the Secrets and other objects that they name. An empty
// context is the file's current one.
func Export(ctx context.Context, kubeconfig, contextName string, note func(string)) (objects []*object.Object, err error) {
	r, err := open(kubeconfig, contextName, note)
	if err != nil {
		return nil, fmt.Errorf("reaching the cluster of %s: %w", kubeconfig, err)
	}
	if len(r.listed) == 0 {
		return nil, fmt.Errorf("the cluster of %s has none of Crossplane's kinds; check --context", kubeconfig)
	}
	for _, kind := range r.listed {
		all, err := r.list(ctx, kind)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind, err)
		}
		if objects = append(objects, all...); len(all) > 0 {
			note(fmt.Sprintf("%s: %d found", kind, len(all)))
		}
	}
	for _, ref := range migrate.Lacking(objects) {
		if _, served := r.kinds[ref.GroupKind]; !served {
			continue
		}
		o, err := r.resource(ref.GroupKind, ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		switch {
		case err == nil:
			objects = append(objects, o)
		case !apierrors.IsNotFound(err):
			return nil, fmt.Errorf("reading %s: %w", ref, err)
		}
	}
	return objects, nil
}

func open(kubeconfig, contextName string, note func(string)) (*reader, error) {
	// The deferred loader would fall back on the identity of a pod that this runs in.
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: kubeconfig}).Load()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, contextName, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent, config.WarningHandler = "kedge-import", rest.NoWarnings{}
	config.QPS, config.Burst, config.Timeout = requestsPerSec, requestsPerSec, requestTimeout
	catalog, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	lists, err := catalog.ServerPreferredResources()
	if partial, isPartial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); isPartial {
		note("warning: " + partial.Error())
	} else if err != nil {
		return nil, err
	}
	r := &reader{kinds: map[schema.GroupKind]metav1.APIResource{}}
	for _, list := range lists {
		for _, resource := range list.APIResources {
			gvk := schema.FromAPIVersionAndKind(list.GroupVersion, resource.Kind)
			resource.Version = gvk.Version
			r.kinds[gvk.GroupKind()] = resource
			if !migrate.IsMachinery(gvk.GroupKind()) && slices.ContainsFunc(resource.Categories, func(category string) bool { return slices.Contains(categories, category) }) {
				r.listed = append(r.listed, gvk.GroupKind())
			}
		}
	}
	r.api, err = dynamic.NewForConfig(config)
	return r, err
}

func (r *reader) resource(kind schema.GroupKind, namespace string) dynamic.ResourceInterface {
	served := r.kinds[kind]
	if !served.Namespaced {
		namespace = ""
	}
	return r.api.Resource(schema.GroupVersionResource{Group: kind.Group, Version: served.Version, Resource: served.Name}).Namespace(namespace)
}

func (r *reader) list(ctx context.Context, kind schema.GroupKind) (all []*object.Object, err error) {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		page, err := r.resource(kind, "").List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range page.Items {
			all = append(all, &page.Items[i])
		}
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return all, nil
		}
	}
}
