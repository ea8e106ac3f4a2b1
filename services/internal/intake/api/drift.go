package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/services/internal/access"
)

func (s *Server) serveDrift(w http.ResponseWriter, r *http.Request) error {
	query, err := insight.ParseDriftQuery(r.URL.Query())
	if err != nil {
		return badRequest("%v", err)
	}
	if query.Among, err = s.visibleIn(r.Context(), access.DriftRecords); err != nil {
		return err
	}
	var later <-chan drift.Record
	if isWatch(r) {
		// Following starts first, so a record may come twice but is never missed.
		if later, err = s.inspector.Drift.Follow(r.Context(), query); err != nil {
			return err
		}
	}
	records, err := s.inspector.Drift.Records(r.Context(), query)
	if err != nil {
		return err
	}
	if later == nil {
		return respond(w, http.StatusOK, records)
	}
	slices.Reverse(records)
	s.streamDrift(w, r, records, later)
	return nil
}

// streamDrift writes a record to a line, until the reader, the server or the log ends it.
func (s *Server) streamDrift(w http.ResponseWriter, r *http.Request, records []drift.Record, later <-chan drift.Record) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	control, lines := http.NewResponseController(w), json.NewEncoder(w)
	for {
		_ = control.SetWriteDeadline(time.Now().Add(sendTimeout))
		for _, record := range records {
			if lines.Encode(record) != nil {
				return
			}
		}
		if control.Flush() != nil {
			return
		}
		_ = control.SetWriteDeadline(time.Time{})
		select {
		case record, open := <-later:
			if records = []drift.Record{record}; !open {
				return
			}
		case <-r.Context().Done():
			return
		case <-s.watching.Done():
			return
		}
	}
}

func (s *Server) serveDriftDetail(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	missing := apierrors.NewNotFound(schema.GroupResource{Resource: "drift"}, id)
	if known, err := s.inspector.Drift.Has(r.Context(), id); err != nil {
		return err
	} else if !known {
		return missing
	}
	stored, err := s.role.Drift.Get(r.Context(), id)
	if err != nil {
		return err
	}
	among, err := s.visibleIn(r.Context(), access.DriftRecords)
	if err != nil {
		return err
	}
	claimed, _, _ := strings.Cut(stored.Value.Claim, "/")
	if stored.Revision == 0 || !among.Has(cmp.Or(stored.Value.Object.Namespace, claimed)) {
		return missing
	}
	detail, err := s.inspector.DriftDetail(r.Context(), stored.Value)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, detail)
}
