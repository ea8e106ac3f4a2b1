package composer

import (
	"context"
	"slices"
	"sync"

	engine "github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

// Rehearsed is what a rehearsal found, beside what it wrote to its draft.
type Rehearsed struct {
	// Outcomes has an entry for each claim and composite that had a pass.
	Outcomes map[store.Key]*Outcome
	// Connections are the connection details that the renders were given.
	Connections map[store.Key]map[string][]byte
	// Warnings are the guardrails', by composed object.
	Warnings map[store.Key][]string
}

// Outcome is how the last pass over a claim or a composite ended.
type Outcome struct {
	// Dropped are the children that it would delete, once its others were ready.
	Dropped []store.Key
	// Setbacks are its own, and never one passed up from a child.
	Setbacks []control.Setback

	applied bool
}

// Rehearse composes the objects on a draft, with the very passes that a composer makes. Only its
// garbage is reported and not deleted, since nothing becomes ready there.
func Rehearse(ctx context.Context, draft *platform.Role, call engine.Caller, keys []store.Key, passed func()) (Rehearsed, error) {
	notes := &rehearsal{Rehearsed: Rehearsed{Outcomes: map[store.Key]*Outcome{}, Connections: map[store.Key]map[string][]byte{}, Warnings: map[store.Key][]string{}}}
	s := newReconciler(draft, call)
	s.rehearsal = notes
	err := control.Rehearse(ctx, draft, s.config(), keys, readerKey, passed)
	return notes.Rehearsed, err
}

// rehearsal takes notes of the passes. Its methods do nothing if it is nil.
type rehearsal struct {
	mu sync.Mutex
	Rehearsed
}

func (h *rehearsal) note(take func()) {
	if h != nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		take()
	}
}

func (h *rehearsal) begin(key store.Key) { h.note(func() { h.Outcomes[key] = &Outcome{} }) }

// noteApplied marks the point from which a pass's setback may be a child's.
func (h *rehearsal) noteApplied(key store.Key, troubles []trouble) {
	h.note(func() {
		h.Outcomes[key].applied = true
		for _, t := range troubles {
			if t.unapplied != "" {
				h.Outcomes[key].Setbacks = append(h.Outcomes[key].Setbacks, t.Setback)
			}
		}
	})
}

func (h *rehearsal) noteDropped(key store.Key, s state, dropped []string) {
	h.note(func() {
		for _, name := range dropped {
			h.Outcomes[key].Dropped = append(h.Outcomes[key].Dropped, s.Children[name].Key)
		}
	})
}

func (h *rehearsal) noteWarning(key store.Key, warning string) {
	h.note(func() {
		if !slices.Contains(h.Warnings[key], warning) {
			h.Warnings[key] = append(h.Warnings[key], warning)
		}
	})
}

func (h *rehearsal) noteConnections(children existing) {
	h.note(func() {
		for _, record := range children {
			if len(record.Connection) > 0 {
				h.Connections[record.Key] = record.Connection
			}
		}
	})
}

func (h *rehearsal) end(record *store.Record, setback *control.Setback) {
	h.note(func() {
		if outcome := h.Outcomes[record.Key]; setback != nil && !outcome.applied && record.Object != nil && !object.Deleting(record.Object) {
			outcome.Setbacks = append(outcome.Setbacks, *setback)
		}
	})
}
