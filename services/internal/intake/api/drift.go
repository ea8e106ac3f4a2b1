package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/kedge/kedge/drift"
)

func (s *Server) serveDrift(w http.ResponseWriter, r *http.Request) error {
	limit, err := number(r, "limit")
	if err != nil {
		return err
	}
	stored, err := s.role.Drift.All(r.Context())
	if err != nil {
		return err
	}
	query, records := r.URL.Query(), []drift.Record{}
	for _, item := range slices.Backward(stored) {
		if driftMatches(item.Value, query) {
			records = append(records, item.Value)
		}
	}
	// The store's order is that of the last write, and a record is written again at its repair.
	slices.SortStableFunc(records, func(a, b drift.Record) int { return b.DetectedAt.Compare(a.DetectedAt) })
	if 0 < limit && limit < uint64(len(records)) {
		records = records[:limit]
	}
	return respond(w, http.StatusOK, records)
}

func driftMatches(record drift.Record, query url.Values) bool {
	namespace, kind, name := query.Get("namespace"), query.Get("kind"), query.Get("name")
	return (namespace == "" || record.Object.Namespace == namespace || strings.HasPrefix(record.Claim, namespace+"/")) &&
		(kind == "" || strings.EqualFold(record.Object.Kind, kind)) &&
		(name == "" || record.Object.Name == name)
}
