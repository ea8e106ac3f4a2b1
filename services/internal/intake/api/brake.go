package api

import (
	"net/http"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/services/internal/policy"
)

func (s *Server) serveBrake(w http.ResponseWriter, r *http.Request) error {
	brake, err := policy.Brake(r.Context(), s.role.Objects)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, brake)
}

// releaseBrake answers with the brake as it was.
func (s *Server) releaseBrake(w http.ResponseWriter, r *http.Request) error {
	revision, err := s.role.Objects.Revision(r.Context())
	if err != nil {
		return err
	}
	var before drift.Brake
	if err := policy.UpdateBrake(r.Context(), s.role.Objects, func(brake *drift.Brake) {
		before = *brake
		brake.Release(revision)
	}); err != nil {
		return err
	}
	if before.Engaged() {
		s.role.Log.Warn("the brake is released", "engaged", before.EngagedAt, "revision", revision)
	}
	return respond(w, http.StatusOK, before)
}
