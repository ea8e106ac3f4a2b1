package drift

import (
	"slices"
	"time"
)

// maxSuspects keeps a mark small.
const maxSuspects = 100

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

	// Skipped counts the resources that it left out, since they were paused, waiting or being worked on.
	Skipped int `json:"skipped,omitempty"`

	// Verified is the start of the latest sweep that found every other resource unchanged, bar
	// the Suspects.
	Verified time.Time `json:"verified,omitzero"`
	// Suspects are the objects, as namespace/name, that it found changed or missing.
	Suspects []string `json:"suspects,omitempty"`
}

// Complete records a sweep that ran to its end. One that checked nothing verifies nothing.
func (m *Mark) Complete(suspects []string) {
	if len(suspects) <= maxSuspects && m.Skipped < m.Resources {
		m.Verified, m.Suspects = m.Started, suspects
	}
}

// Failed reports whether the latest sweep has to be made again soon.
func (m Mark) Failed() bool { return m.Error != "" || !m.Verified.Equal(m.Started) }

// VerifiedAt returns when a resource that is at rest was last seen by a sweep, or the zero time.
func (m Mark) VerifiedAt(object string) time.Time {
	if slices.Contains(m.Suspects, object) {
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
