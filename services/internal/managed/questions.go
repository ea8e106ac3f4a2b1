package managed

import (
	"encoding/json"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/survey"
	"github.com/kedge/kedge/services/internal/platform"
)

// Surveys is how a cloud's executor is asked what exists.
func Surveys(cloud string) platform.Topic[survey.Query, survey.Line] {
	return platform.Topic[survey.Query, survey.Line]("survey." + cloud)
}

// Comparisons is how a cloud's executor is asked what it would change if it were in control.
func Comparisons(cloud string) platform.Topic[Proposal, *Comparison] {
	return platform.Topic[Proposal, *Comparison]("compare." + cloud)
}

// Proposal is an object as it would be stored, with what its references would resolve to.
type Proposal struct {
	Key    store.Key       `json:"key"`
	Path   string          `json:"path,omitempty"`
	Object json.RawMessage `json:"object"`
	Links  map[string]Link `json:"links,omitempty"`
}

// Comparison is what a read finds of a Proposal's resource.
type Comparison struct {
	// Missing says that there is none.
	Missing      bool             `json:"missing,omitempty"`
	ExternalName string           `json:"externalName,omitempty"`
	Observed     executors.Fields `json:"observed,omitempty"`
	Differences  []drift.Change   `json:"differences,omitempty"`
}
