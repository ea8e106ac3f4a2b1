package claims

import (
	"errors"
	"slices"

	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

// remembered is how many events an object can tell a repeat of.
const remembered = 64

// The reasons that a good event changes nothing.
var (
	errRepeat    = errors.New("this event had been taken already, so it changed nothing")
	errOvertaken = errors.New("a later change had been made already, so this event changed nothing")
)

// change makes the request's change, which takes the given place in the order of claims.
func (r request) change(place uint64) gate.Change {
	return func(record *store.Record, edit admission.Edit) (warnings model.Problems, err error) {
		switch {
		case slices.Contains(record.Seen, r.identity()):
			return nil, errRepeat
		case r.sequence != 0 && r.sequence <= record.Sequence:
			// A bad manifest is rejected, however late it comes.
			if _, err := r.edit(&store.Record{Key: record.Key}, edit); err != nil {
				return nil, err
			}
			return nil, errOvertaken
		}
		if warnings, err = r.edit(record, edit); err != nil {
			return nil, err
		}
		record.Sequence = max(record.Sequence, place)
		record.Seen = append(record.Seen[max(0, len(record.Seen)+1-remembered):], r.identity())
		return warnings, nil
	}
}

func (r request) edit(record *store.Record, edit admission.Edit) (model.Problems, error) {
	switch {
	case r.isDelete():
		// The tombstone of something that never was needs a class too, to be announced.
		record.Class = string(edit.Kind.Class)
		admission.RequestDeletion(record, edit.Now)
		return nil, nil
	case record.Object != nil && object.Deleting(record.Object):
		return nil, gate.BeingDeleted(record.Key)
	}
	return edit.Apply(record, r.document.Object, true)
}
