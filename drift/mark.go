package drift

import (
	"slices"
	"time"
)

// maxUnlisted keeps a mark small.
const maxUnlisted = 100

// Scope is the resources that are swept together.
type Scope struct {
	Place
	// Kind is written with its group, and Config names the ProviderConfig.
	Kind   string `json:"kind"`
	Config string `json:"config"`
	// MaxStaleness is that of the resources' DriftPolicy, if it sets one.
	MaxStaleness time.Duration `json:"maxStaleness,omitempty"`
}

// Mark is how a scope's sweeps are going. One write of it says when each resource was last verified.
// In JSON, its durations are nanoseconds.
type Mark struct {
	Scope     Scope `json:"scope"`
	Resources int   `json:"resources"`
	// Interval is the time between sweeps that is asked for now, and Feed the verdict behind it.
	Interval time.Duration `json:"interval"`
	Feed     Health        `json:"feed"`

	// These describe the latest sweep. BudgetWait is the part of Took that it spent waiting for tokens.
	Started    time.Time     `json:"started"`
	Took       time.Duration `json:"took"`
	BudgetWait time.Duration `json:"budgetWait,omitempty"`
	Calls      int           `json:"calls"`
	Error      string        `json:"error,omitempty"`

	// Verified is the start of the latest sweep that saw every resource at rest, bar those Unlisted.
	Verified time.Time `json:"verified,omitzero"`
	// Unlisted holds the objects, as namespace/name, that it left to the executor's own read.
	Unlisted []string `json:"unlisted,omitempty"`
}

// Complete records a sweep that ran to its end.
func (m *Mark) Complete(unlisted []string) {
	if len(unlisted) <= maxUnlisted {
		m.Verified, m.Unlisted = m.Started, unlisted
	}
}

// VerifiedAt returns when a resource that is at rest was last seen by a sweep, or the zero time.
func (m Mark) VerifiedAt(object string) time.Time {
	if slices.Contains(m.Unlisted, object) {
		return time.Time{}
	}
	return m.Verified
}

// Reached returns the time between checks that the scope really gets.
func (m Mark) Reached() time.Duration { return max(m.Interval, m.Took) }

// OverBudget reports whether it is the call budget that keeps the scope from its Interval.
func (m Mark) OverBudget() bool { return m.Took > m.Interval && m.BudgetWait > m.Took/2 }

// Verification says when one resource was last seen as declared, and how often it is looked at.
// Either is zero where it is not known.
type Verification struct {
	At    time.Time     `json:"at,omitzero"`
	Every time.Duration `json:"every,omitempty"`
}
