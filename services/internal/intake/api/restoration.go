package api

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/policy"
)

func (s *Server) serveRestoration(w http.ResponseWriter, r *http.Request) error {
	restoration, err := policy.Restoration(r.Context(), s.role.Objects)
	if err != nil {
		return err
	}
	if restoration.Paused() {
		if restoration.Unchecked, err = s.countUnchecked(r.Context(), restoration.Restored); err != nil {
			return err
		}
	}
	return respond(w, http.StatusOK, restoration)
}

// countUnchecked counts the resources whose objects may not yet show what a resume would do to them.
// A backup holds no marks, so each is from after the restore.
func (s *Server) countUnchecked(ctx context.Context, restored time.Time) (unchecked int, err error) {
	policies, err := s.driftPolicies(ctx)
	if err != nil {
		return 0, err
	}
	marks := map[string]drift.Mark{}
	for _, entry := range slices.Collect(s.role.Index.All()) {
		if !entry.Exists() || entry.Scope.Account == "" {
			continue
		}
		key := managed.MarkKey(entry.Key.GroupKind(), entry.Scope, policies.For(entry).MaxStaleness.Duration)
		if _, known := marks[key]; !known {
			stored, err := s.role.Marks.Get(ctx, key)
			if err != nil {
				return 0, err
			}
			marks[key] = stored.Value
		}
		// Only what a sweep has left out or found changed costs a read of its record.
		switch mark := marks[key]; {
		case mark.Started.IsZero():
			unchecked++
		case mark.VerifiedAt(managed.MarkName(entry.Key)).IsZero():
			record, err := s.role.Objects.Get(ctx, entry.Key)
			if err != nil {
				return 0, err
			}
			if !answeredSince(record, mark, restored) {
				unchecked++
			}
		}
	}
	return unchecked, nil
}

// answeredSince reports whether an executor has read the resource since then, or says that it leaves it alone.
func answeredSince(record *store.Record, mark drift.Mark, restored time.Time) bool {
	if record.Object == nil {
		return true
	}
	state, _ := store.LoadState[managed.State](record) // one that does not decode has no times
	if state.AtRest == "" {
		// With no sweep that got through, any other setback may be that the cloud cannot be read.
		return !mark.Verified.IsZero() || object.FindCondition(record.Object, object.Synced).Reason == object.ReasonPaused ||
			object.Value(record.Object, "status", drift.WouldWriteField) != nil
	}
	return state.RestedAt.After(restored) || state.Check.At.After(restored)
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
