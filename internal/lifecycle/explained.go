package lifecycle

import (
	"slices"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// explained returns the differences that the kind has itself told drift from edits in.
func (f Facts) explained() []executors.Difference {
	if f.Found.Compared == nil {
		return nil
	}
	return f.Found.Compared.Differences
}

func (f Facts) explanation(field string) (executors.Difference, bool) {
	at := slices.IndexFunc(f.explained(), func(own executors.Difference) bool { return own.Field == field })
	if at < 0 {
		return executors.Difference{}, false
	}
	return f.explained()[at], true
}

func (f Facts) explainedChanges() (changes []drift.Change) {
	for _, own := range f.explained() {
		changes = append(changes, drift.Change{Field: own.Field, Declared: own.Declared, Actual: own.Actual, Immutable: own.Immutable})
	}
	return changes
}

// withExplained corrects a guess at which differences are new by what the kind says.
func (f Facts) withExplained(guessed, differences []drift.Change) []drift.Change {
	behind := slices.DeleteFunc(guessed, func(change drift.Change) bool {
		_, known := f.explanation(change.Field)
		return known
	})
	for _, difference := range differences {
		if own, _ := f.explanation(difference.Field); own.Moved {
			behind = append(behind, difference)
		}
	}
	return behind
}
