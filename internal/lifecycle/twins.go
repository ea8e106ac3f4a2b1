package lifecycle

import (
	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

// Twins sorts the other resources that bear an object's owner tag. One may be removed only if an
// interrupted create of ours made it and it can hold no data. A person may have copied the tags
// onto any other, so those are only reported.
func Twins(kind *executors.Kind, policies Policies, state State, tagged []executors.Observation[executors.Fields]) (remove, report []executors.Observation[executors.Fields]) {
	for _, twin := range tagged {
		madeByUs := state.Intent.Doubted && state.Intent.Token != "" && drift.Tags(twin.State)[executors.IntentTag] == state.Intent.Token
		switch {
		case twin.ID == state.ID:
		case madeByUs && !kind.HoldsData && !kind.Schema.Bridged && policies.Delete:
			remove = append(remove, twin)
		default:
			report = append(report, twin)
		}
	}
	return remove, report
}

// Choose picks the resource to bind from those that bear an object's owner tag. It returns false
// where there are several and nothing tells which is meant.
func Choose(state State, tagged []executors.Observation[executors.Fields]) (chosen *executors.Observation[executors.Fields], ok bool) {
	for i, candidate := range tagged {
		if len(tagged) == 1 || state.Intent.Token != "" && drift.Tags(candidate.State)[executors.IntentTag] == state.Intent.Token {
			return &tagged[i], true
		}
	}
	return nil, len(tagged) == 0
}
