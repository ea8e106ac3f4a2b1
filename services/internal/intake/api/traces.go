package api

import (
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/trace"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/traces"
)

// ServeTraces adds the routes that read the built-in trace store.
func (s *Server) ServeTraces(archive *traces.Archive) {
	s.Route("GET /traces/{id}", func(w http.ResponseWriter, r *http.Request) error { return s.serveTrace(w, r, archive) })
	// An object that has been deleted still has its passes.
	s.Route("GET /reconciles/{kind}/{name}", func(w http.ResponseWriter, r *http.Request) error {
		passes, err := archive.Reconciles(keyIn(r))
		if err != nil {
			return err
		}
		return respond(w, http.StatusOK, passes)
	})
}

func (s *Server) serveTrace(w http.ResponseWriter, r *http.Request, archive *traces.Archive) error {
	id := strings.ToLower(r.PathValue("id"))
	if _, err := trace.TraceIDFromHex(id); err != nil {
		return badRequest("%.40q is not a trace id, which is 32 hexadecimal digits", id)
	}
	found, err := archive.Trace(id)
	if err != nil {
		return err
	}
	rights, err := s.gate.Warden.Rights(r.Context())
	if err != nil {
		return err
	}
	if !rights.Allow(access.Action{Verb: "get", Resource: access.Traces, Name: id}) {
		found.Spans = spansAbout(found.Spans, func(key store.Key) bool { return s.gate.Warden.RequireOver(r.Context(), rights, "get", key) == nil })
	}
	if len(found.Spans) == 0 {
		return failure(http.StatusNotFound, metav1.StatusReasonNotFound,
			"trace %s is not kept: kedge holds the latest %d MiB of spans, for at most %.0f days, and a span arrives about a second after it ends; a collector, if you export to one, may have it",
			id, traces.MaxBytes>>20, traces.Retention.Hours()/24)
	}
	return respond(w, http.StatusOK, found)
}

// spansAbout keeps the spans of work on the wanted objects. One trace can pass through many teams'.
func spansAbout(spans []insight.Span, wanted func(store.Key) bool) (kept []insight.Span) {
	byID := map[string]insight.Span{}
	for _, span := range spans {
		byID[span.ID] = span
	}
	for _, span := range spans {
		// A publisher picks its own span's id, so parents can form a circle.
		at := span
		for steps := len(spans); steps > 0 && at.ID != "" && at.Attributes[insight.KindAttribute] == ""; steps-- {
			at = byID[at.Parent]
		}
		about := at.Attributes
		key := store.Key{Group: about[insight.GroupAttribute], Kind: about[insight.KindAttribute], Namespace: about[insight.NamespaceAttribute], Name: about[insight.NameAttribute]}
		if key.Kind != "" && wanted(key) {
			kept = append(kept, span)
		}
	}
	return kept
}
