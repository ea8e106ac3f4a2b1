package drift

import "time"

// Hold is the spec of a Hold, which protects a hotfix for a while.
type Hold struct {
	Target Target    `json:"target"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// Target is a managed resource, or a claim or composite with all that is beneath it.
type Target struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (h Hold) String() string { return "until " + h.Until.UTC().Format(time.RFC3339) + ": " + h.Reason }
