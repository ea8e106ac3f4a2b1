package drift

import "time"

// Budget is a token bucket whose whole state is one instant: when it will be full again. That
// lets replicas share it with one compare-and-set for each call.
type Budget struct {
	Burst     float64
	PerSecond float64
}

// Priority says who is asking for a call.
type Priority int

// The priorities.
const (
	// Urgent calls are repairs and users' changes.
	Urgent Priority = iota
	// Background calls are sweeps. They leave half of the bucket for urgent ones.
	Background
)

// Share returns a fraction of the budget, keeping room for at least one call.
func (b Budget) Share(fraction float64) Budget {
	return Budget{Burst: max(1, b.Burst*fraction), PerSecond: b.PerSecond * fraction}
}

// Take spends one token and returns the bucket's new state, or says how long to wait for one.
func (b Budget) Take(fullAt, now time.Time, priority Priority) (next time.Time, wait time.Duration) {
	usable := b.Burst
	if priority == Background {
		usable = max(1, b.Burst/2)
	}
	next = later(fullAt, now).Add(b.refill(1))
	if wait = next.Sub(now) - b.refill(usable); wait > 0 {
		return fullAt, wait
	}
	return next, 0
}

// Throttled returns the state after the cloud has refused a call: empty, and staying so for as
// long as the cloud asked.
func (b Budget) Throttled(fullAt, now time.Time, retryAfter time.Duration) time.Time {
	return later(fullAt, now.Add(b.refill(b.Burst)+retryAfter))
}

func (b Budget) refill(tokens float64) time.Duration {
	return time.Duration(tokens / b.PerSecond * float64(time.Second))
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
