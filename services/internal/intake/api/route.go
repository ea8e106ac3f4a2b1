package api

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/schemas"
)

// target is the object or collection that a request's path names.
type target struct {
	catalog *model.Catalog
	kind    *schemas.Kind
	version string
	// namespace is empty for a cluster-scoped kind, and for all namespaces.
	namespace string
	// name is empty for a collection.
	name string
}

func (t target) key() store.Key { return store.NewKey(t.kind.GroupKind(), t.namespace, t.name) }

func (t target) resource() schema.GroupResource {
	return schema.GroupResource{Group: t.kind.Group, Resource: t.kind.Plural}
}

func (t target) served() schema.GroupVersionKind { return t.kind.GroupKind().WithVersion(t.version) }

func (t target) notFound() error { return apierrors.NewNotFound(t.resource(), t.name) }

// present converts an object, in place, to the version that was asked for.
func (t target) present(o *object.Object) *object.Object {
	model.Convert(t.kind, o, t.version)
	return o
}

// serveObjects hands a request about objects to its verb.
func (s *Server) serveObjects(w http.ResponseWriter, r *http.Request) error {
	t, err := s.resolve(r)
	if err != nil {
		return err
	}
	switch named := t.name != ""; {
	case isWatch(r):
		return s.watch(w, r, t)
	case r.Method == http.MethodGet && named:
		return s.get(w, r, t)
	case r.Method == http.MethodGet:
		return s.list(w, r, t)
	case r.Method == http.MethodPost && !named && t.kind.Namespaced == (t.namespace != ""):
		return s.traced("create", s.create, w, r, t)
	case r.Method == http.MethodPut && named:
		return s.traced("update", s.update, w, r, t)
	case r.Method == http.MethodPatch && named:
		return s.traced("patch", s.patch, w, r, t)
	case r.Method == http.MethodDelete && named:
		return s.traced("delete", s.delete, w, r, t)
	}
	return apierrors.NewMethodNotSupported(t.resource(), r.Method)
}

func (s *Server) traced(verb string, serve func(http.ResponseWriter, *http.Request, target) error, w http.ResponseWriter, r *http.Request, t target) error {
	ctx, span := s.startSpan(r, verb+" "+t.kind.Kind)
	r = r.WithContext(ctx)
	err := serve(w, r, t)
	if endSpan(span, err); err != nil {
		// Here, so that its log line names the trace.
		s.fail(w, r, err)
	}
	return nil
}

func (s *Server) startSpan(r *http.Request, name string) (context.Context, trace.Span) {
	return s.role.StartSpan(telemetry.WithParent(r.Context(), r.Header.Get(telemetry.Header)), name,
		trace.WithSpanKind(trace.SpanKindServer), trace.WithAttributes(attribute.String("http.request.method", r.Method)))
}

// endSpan gives a failure only by its reason. Its words may quote the manifest, where a password
// can have been put by mistake.
func endSpan(span trace.Span, err error) {
	if err != nil {
		status := statusOf(err)
		span.SetAttributes(attribute.Int("http.response.status_code", int(status.Code)))
		span.SetStatus(codes.Error, string(status.Reason))
	}
	span.End()
}

func (s *Server) resolve(r *http.Request) (target, error) {
	served := groupVersionOf(r)
	namespace, plural, name, ok := splitPath(r.PathValue("path"))
	if !ok {
		return target{}, errNoRoute
	}
	catalog, err := s.gate.Registry.CatalogWith(r.Context(), func(c *model.Catalog) bool { return kindAt(c, served, plural) != nil })
	if err != nil {
		return target{}, err
	}
	if kindAt(catalog, served, plural) == nil && r.Method != http.MethodGet {
		if catalog, err = s.activateAt(r.Context(), served, plural); err != nil {
			return target{}, err
		}
	}
	kind := kindAt(catalog, served, plural)
	if kind == nil || !kind.Namespaced && namespace != "" || kind.Namespaced && namespace == "" && name != "" {
		return target{}, errNoRoute
	}
	return target{catalog: catalog, kind: kind, version: served.Version, namespace: namespace, name: name}, nil
}

// splitPath reads [namespaces/NAMESPACE/]PLURAL[/NAME].
func splitPath(path string) (namespace, plural, name string, ok bool) {
	parts := strings.Split(strings.TrimSuffix(path, "/"), "/")
	if slices.Contains(parts, "") {
		return "", "", "", false
	}
	if len(parts) > 2 && parts[0] == "namespaces" {
		namespace, parts = parts[1], parts[2:]
	}
	if len(parts) == 2 {
		name = parts[1]
	}
	return namespace, parts[0], name, len(parts) <= 2
}

func kindAt(catalog *model.Catalog, served schema.GroupVersion, plural string) *schemas.Kind {
	for _, kind := range catalog.Kinds() {
		if kind.Plural == plural && serves(kind, served) {
			return kind
		}
	}
	return nil
}

func isWatch(r *http.Request) bool { return r.Method == http.MethodGet && isSet(r, "watch") }

func isSet(r *http.Request, parameter string) bool {
	set, _ := strconv.ParseBool(r.URL.Query().Get(parameter))
	return set
}

// number reads a query parameter that is 0 when absent.
func number(r *http.Request, parameter string) (uint64, error) {
	text := r.URL.Query().Get(parameter)
	if text == "" {
		return 0, nil
	}
	value, err := strconv.ParseUint(text, 10, 63)
	if err != nil {
		return 0, badRequest("%s must be a whole number, not %.40q", parameter, text)
	}
	return value, nil
}
