package api

import (
	"net/http"

	"github.com/kedge/kedge/services/internal/policy"
)

func (s *Server) serveRestoration(w http.ResponseWriter, r *http.Request) error {
	restoration, err := policy.Restoration(r.Context(), s.role.Objects)
	if err != nil {
		return err
	}
	marks, err := s.role.AllMarks(r.Context())
	if err != nil {
		return err
	}
	if restoration.Paused() {
		for entry := range s.role.Index.All() {
			if entry.Exists() && entry.Scope.Account != "" {
				restoration.Unchecked++
			}
		}
		// A backup holds no marks, so each is from after the restore.
		for _, mark := range marks {
			if !mark.Verified.IsZero() {
				restoration.Unchecked = max(0, restoration.Unchecked-mark.Resources)
			}
		}
	}
	return respond(w, http.StatusOK, restoration)
}

// resume answers with the restoration as it was.
func (s *Server) resume(w http.ResponseWriter, r *http.Request) error {
	before, err := policy.Restoration(r.Context(), s.role.Objects)
	if resumed := before; err == nil && before.Paused() {
		resumed.Resumed = s.role.Now().UTC()
		err = policy.SetRestoration(r.Context(), s.role.Objects, resumed)
		s.role.Log.Warn("an operator has resumed the restored store", "backup", before.Taken)
	}
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, before)
}
