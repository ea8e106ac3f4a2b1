package lifecycle

import (
	"slices"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/executors"
)

// Drift returns what someone else has changed since the last observation, given the differences
// that Plan found.
func (f Facts) Drift(last executors.Fields, differences []drift.Change) []drift.Change {
	if !f.State.Seen || f.State.Fresh || f.Deleting {
		return nil
	}
	behind := drift.Behind(differences, drift.Moved(f.Kind.Schema.Fields, last, f.Found.State), f.Want)
	unconfirmed := f.State.Write.Fields
	if len(unconfirmed) == 0 {
		return behind
	}
	// Our own write is still landing, and may move undeclared fields as it does.
	return slices.DeleteFunc(behind, func(change drift.Change) bool {
		return change.Undeclared || !f.Alerted && slices.Contains(unconfirmed, change.Field)
	})
}
