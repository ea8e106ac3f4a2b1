package drift

import (
	"slices"
	"time"
)

// BrakeLimit is how many resources may be deleted or re-created within a window.
type BrakeLimit struct {
	// Threshold is 0 for no limit.
	Threshold int           `json:"threshold"`
	Window    time.Duration `json:"window"`
}

// Brake stops a mass deletion or re-creation. All replicas share one.
type Brake struct {
	// EngagedAt is set from the request that would have broken Limit until the release.
	EngagedAt time.Time  `json:"engagedAt,omitzero"`
	Limit     BrakeLimit `json:"limit,omitzero"`
	// Passed are the requests that count against the limit, each once for each of its resources.
	Passed []Passage `json:"passed,omitempty"`
	// Released is the store's revision at the latest release, which covers all asked for by then.
	Released uint64 `json:"released,omitempty"`
}

// Passage is a request that the brake let through.
type Passage struct {
	Asked uint64    `json:"asked"`
	At    time.Time `json:"at"`
}

// Engaged reports whether the brake is on.
func (b *Brake) Engaged() bool { return !b.EngagedAt.IsZero() }

// Admit reports whether a request for some resources may go ahead, and counts them once however often
// it is made. A request is known by the store's revision of the write that asked for it.
func (b *Brake) Admit(limit BrakeLimit, asked uint64, resources int, now time.Time) bool {
	counted := slices.ContainsFunc(b.Passed, func(p Passage) bool { return p.Asked == asked })
	if limit.Threshold == 0 || asked <= b.Released || counted {
		return true
	}
	if b.Engaged() {
		return false
	}
	b.Limit = limit
	b.Passed = slices.DeleteFunc(b.Passed, func(p Passage) bool { return now.Sub(p.At) >= limit.Window })
	if len(b.Passed)+resources > limit.Threshold {
		b.EngagedAt = now
		return false
	}
	b.Passed = append(b.Passed, slices.Repeat([]Passage{{Asked: asked, At: now}}, resources)...)
	return true
}

// Release lets go all that was asked for up to a revision, and starts the count afresh. It does
// nothing to a brake that is off, so that it cannot be used to clear the way in advance.
func (b *Brake) Release(revision uint64) {
	if b.Engaged() {
		*b = Brake{Released: revision}
	}
}
