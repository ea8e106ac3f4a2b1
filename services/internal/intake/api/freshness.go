package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/policy"
)

func (s *Server) serveFreshness(w http.ResponseWriter, r *http.Request) error {
	marks, err := s.role.AllMarks(r.Context())
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, marks)
}

func (s *Server) serveVerification(w http.ResponseWriter, r *http.Request) error {
	record, err := s.existing(r.Context(), keyIn(r))
	if err != nil {
		return err
	}
	verification, err := s.verification(r.Context(), record)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, verification)
}

// verification joins an object's own last change, or forced read, with its scope's mark.
func (s *Server) verification(ctx context.Context, record *store.Record) (drift.Verification, error) {
	// The state of any other class has none of these fields, or does not decode.
	state, _ := store.LoadState[managed.State](record)
	policies, err := s.driftPolicies(ctx)
	if err != nil {
		return drift.Verification{}, err
	}
	staleness := policies.For(s.role.Index.Get(record.Key)).MaxStaleness.Duration
	mark, err := s.role.Marks.Get(ctx, managed.MarkKey(record.Key.GroupKind(), record.Scope, staleness))
	verification := drift.Verification{At: state.RestedAt}
	if state.AtRest != "" {
		verification.Every = mark.Value.Reached()
		verification.At = slices.MaxFunc([]time.Time{state.RestedAt, state.Check.At, mark.Value.VerifiedAt(managed.MarkName(record.Key))}, time.Time.Compare)
	}
	return verification, err
}

func (s *Server) serveSetAside(w http.ResponseWriter, r *http.Request) error {
	record, err := s.existing(r.Context(), store.NewKey(admission.AuditFeedKind, "", r.PathValue("name")))
	if err != nil {
		return err
	}
	kept, err := store.LoadState[[]drift.SetAside](record)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, append([]drift.SetAside{}, kept...))
}

func (s *Server) existing(ctx context.Context, key store.Key) (*store.Record, error) {
	missing := apierrors.NewNotFound(schema.GroupResource{Group: key.Group, Resource: key.Kind}, key.Name)
	if !s.role.Index.Get(key).Exists() || key.GroupKind() == admission.RegistrationKind {
		return nil, missing
	}
	record, err := s.role.Objects.Get(ctx, key)
	if err == nil && record.Object == nil {
		return nil, missing
	}
	return record, err
}

// driftPolicies starts to follow them when they are first needed.
func (s *Server) driftPolicies(ctx context.Context) (_ *policy.Set, err error) {
	s.policiesMu.Lock()
	defer s.policiesMu.Unlock()
	if s.policies == nil {
		s.policies, err = policy.Follow(ctx, s.role)
	}
	return s.policies, err
}
