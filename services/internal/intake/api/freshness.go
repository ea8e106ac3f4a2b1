package api

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/policy"
)

func (s *Server) serveFreshness(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.role.Marks.All(r.Context())
	if err != nil {
		return err
	}
	marks := []drift.Mark{}
	for _, item := range stored {
		marks = append(marks, item.Value)
	}
	slices.SortFunc(marks, func(a, b drift.Mark) int {
		return cmp.Or(cmp.Compare(a.Scope.String(), b.Scope.String()), cmp.Compare(a.Scope.Kind, b.Scope.Kind),
			cmp.Compare(a.Scope.Config, b.Scope.Config), cmp.Compare(a.Scope.MaxStaleness, b.Scope.MaxStaleness))
	})
	return respond(w, http.StatusOK, marks)
}

// serveVerification joins an object's own last change with its scope's mark.
func (s *Server) serveVerification(w http.ResponseWriter, r *http.Request) error {
	key := store.NewKey(schema.ParseGroupKind(r.PathValue("kind")), r.URL.Query().Get("namespace"), r.PathValue("name"))
	record, err := s.existing(r.Context(), key)
	if err != nil {
		return err
	}
	// The state of any other class has none of these fields, or does not decode.
	state, _ := store.LoadState[managed.State](record)
	policies, err := s.driftPolicies(r.Context())
	if err != nil {
		return err
	}
	staleness := policies.For(s.role.Index.Get(key)).MaxStaleness.Duration
	mark, err := s.role.Marks.Get(r.Context(), managed.MarkKey(key.GroupKind(), record.Scope, staleness))
	if err != nil {
		return err
	}
	verification := drift.Verification{At: state.RestedAt}
	if state.AtRest != "" {
		verification.Every = mark.Value.Reached()
		verification.At = slices.MaxFunc([]time.Time{state.RestedAt, mark.Value.VerifiedAt(managed.MarkName(key))}, time.Time.Compare)
	}
	return respond(w, http.StatusOK, verification)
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
	if !s.role.Index.Get(key).Exists() {
		return nil, apierrors.NewNotFound(schema.GroupResource{Group: key.Group, Resource: key.Kind}, key.Name)
	}
	return s.role.Objects.Get(ctx, key)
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
