package executor

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
)

// recordTimeout is how long the outcome of a call gets to reach the store, even while stopping.
const recordTimeout = 10 * time.Second

// save writes the record if it has changed.
func (r *run) save(ctx context.Context) error {
	if r.Record.Object != nil {
		r.link()
		if err := r.showExternalName(); err != nil {
			return err
		}
	}
	if err := r.Record.SetState(r.State); err != nil {
		return err
	}
	if err := r.pass.Objects.Put(ctx, r.Record); err != nil {
		return err
	}
	r.stored = r.Record.State
	return nil
}

// saveOutcome is save for what a call came to, which must not be lost to a user's edit that was
// made meanwhile. After such an edit it returns store.ErrConflict, so that the pass starts again.
func (r *run) saveOutcome(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	conflict := r.save(ctx)
	if !errors.Is(conflict, store.ErrConflict) {
		return conflict
	}
	return cmp.Or(store.Retry(ctx, func() error {
		edited, err := r.pass.Objects.Get(ctx, r.Record.Key)
		if err != nil || admission.TornDown(edited) || edited.Object.GetUID() != r.Record.Object.GetUID() || !bytes.Equal(edited.State, r.stored) {
			return err
		}
		edited.State = r.Record.State
		edited.Uses, edited.Aliases, edited.Mentions, edited.Scope = r.Record.Uses, r.Record.Aliases, r.Record.Mentions, r.Record.Scope
		return r.pass.Objects.Put(ctx, edited)
	}), conflict)
}
