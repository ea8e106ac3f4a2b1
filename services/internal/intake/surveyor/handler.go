// Package surveyor passes a question about what exists in a cloud to that cloud's executor.
package surveyor

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/platform"
)

// Handler answers a survey.Query with survey.Lines.
func Handler(role *platform.Role, registry *admission.Registry) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var query survey.Query
		if err := json.NewDecoder(r.Body).Decode(&query); err != nil {
			http.Error(w, `the body must be JSON with a "kind" and a "config"`, http.StatusBadRequest)
			return
		}
		catalog, err := registry.Catalog(r.Context())
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		kind := catalog.Kind(query.Kind)
		if kind == nil || kind.Class != schemas.Managed {
			http.Error(w, fmt.Sprintf("%.200q is not a kind of cloud resource that this server has", query.Kind), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/x-ndjson")
		lines, last := json.NewEncoder(w), survey.Line{Done: true}
		err = managed.Surveys(kind.Cloud).Ask(r.Context(), role.Platform, query, func(line survey.Line) error {
			if line.Instead != "" {
				last.Instead = line.Instead
				return nil
			}
			if err := lines.Encode(line); err != nil {
				return err
			}
			return http.NewResponseController(w).Flush()
		})
		if err != nil {
			last.Error = err.Error()
		}
		_ = lines.Encode(last) // a caller that has gone cannot be told
	})
}
