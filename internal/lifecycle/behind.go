package lifecycle

import (
	"maps"
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// Drift returns what someone else has changed since the last observation, given the differences
// that Plan found.
func (f Facts) Drift(last executors.Fields, differences []drift.Change) []drift.Change {
	if !f.State.Seen || f.State.Fresh || f.Deleting {
		return nil
	}
	behind := drift.Behind(differences, drift.Moved(f.Kind.Schema.Fields, last, f.Found.State), f.Want)
	if behind = f.withExplained(behind, differences); len(f.State.Write.Fields) == 0 {
		return behind
	}
	// Our own write is still landing, and may move undeclared fields as it does.
	return slices.DeleteFunc(behind, func(change drift.Change) bool {
		_, awaited := f.State.Write.Awaited[change.Field]
		return change.Undeclared || awaited && !f.Alerted && !f.spared(change)
	})
}

// awaited returns the written fields that this read does not show either. Once one has been shown,
// its next move is someone else's, even if the cloud is still busy with the write.
func (f Facts) awaited(differences []drift.Change) map[string]string {
	awaited := maps.Clone(f.State.Write.Awaited)
	maps.DeleteFunc(awaited, func(field, spec string) bool {
		// After another edit, to match the spec says nothing of the write.
		return spec == f.specOf(field) && !slices.ContainsFunc(differences, func(difference drift.Change) bool {
			return drift.Within(difference.Field, field) || drift.Within(field, difference.Field)
		})
	})
	return awaited
}
