package lifecycle

import (
	"slices"

	"github.com/kedge/kedge/internal/drift"
)

// RepairFirst narrows a step to the fields that have drifted, where it has others too. An edit
// that the cloud refuses, or that cannot be made at all, must not keep a hole open.
func (f Facts) RepairFirst(step Step, drifted []drift.Change) Step {
	if f.Deleting || step.Action != Update && step.Action != Stall {
		return step
	}
	repairs := slices.DeleteFunc(drift.Among(step.Changes, drifted), func(change drift.Change) bool { return change.Immutable })
	if len(repairs) == 0 || len(repairs) == len(step.Changes) {
		return step
	}
	return f.unlessJustSent(Step{Action: Update, Changes: repairs})
}
