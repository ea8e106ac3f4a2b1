package watcher

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/managed"
)

type (
	resource = executors.Resource[executors.Fields]
)

// note is what a sweep needs of one object, as of one revision.
type note struct {
	name string
	key  store.Key

	Revision uint64 `json:"revision"`
	// Fingerprint stands for the latest read. It is empty while the executor is itself polling or
	// retrying the resource.
	Fingerprint string    `json:"fingerprint,omitempty"`
	Resource    resource  `json:"resource,omitzero"`
	DriftedAt   time.Time `json:"driftedAt,omitzero"`
	Bridged     bool      `json:"bridged,omitempty"`
	// Doubted says that a create was once interrupted, and Twins are the duplicates known so far.
	Doubted bool     `json:"doubted,omitempty"`
	Twins   []string `json:"twins,omitempty"`
}

func fingerprint(phase executors.Phase, state executors.Fields) string {
	return digest.Of(phase, state)
}

// notesOn returns the notes of the members that a sweep is to check, most lately drifted first.
// It reads from the store only the objects that have been written since their notes were.
func (s *Service) notesOn(ctx context.Context, in scope, members []store.Entry) ([]note, error) {
	known, err := s.notebook.notes(in.name())
	if err != nil {
		return nil, err
	}
	var notes, fresh []note
	for _, member := range members {
		name := managed.MarkName(member.Key)
		current := known[name]
		delete(known, name)
		if current.Revision < member.Revision {
			if current, err = s.takeNote(ctx, in, member.Key); err != nil {
				return nil, err
			}
			current.name = name
			fresh = append(fresh, current)
		}
		if current.key = member.Key; current.Fingerprint != "" {
			notes = append(notes, current)
		}
	}
	slices.SortStableFunc(notes, func(a, b note) int { return b.DriftedAt.Compare(a.DriftedAt) })
	if err := s.notebook.revise(in.name(), fresh, slices.Collect(maps.Keys(known))); err != nil {
		s.role.Log.Warn("cannot write the watcher's file; sweeps go on without it", "error", err)
	}
	return notes, nil
}

func (s *Service) takeNote(ctx context.Context, in scope, key store.Key) (note, error) {
	record, err := s.role.Objects.Get(ctx, key)
	if err != nil {
		return note{}, err
	}
	taken := note{Revision: record.Revision}
	if record.Object == nil || record.Scope != in.Scope {
		return taken, nil
	}
	subject, err := managed.Load(nil, record, s.role.Installation.ID)
	if err == nil {
		taken.Bridged = subject.State.Bridged
		subject.Kind, err = s.kinds.Get(ctx, in.Kind, taken.Bridged)
	}
	if state := subject.State; err == nil && state.Seen && (state.AtRest != "" || object.Holds(record.Object, object.Stalled)) {
		taken.Fingerprint, taken.Resource = fingerprint(state.Phase, subject.Observed()), subject.Resource()
		taken.Resource.Last = nil
		taken.DriftedAt, taken.Doubted, taken.Twins = state.DriftedAt, state.Intent.Doubted, state.Twins
	}
	return taken, err
}
