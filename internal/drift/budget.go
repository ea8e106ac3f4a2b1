package drift

import "time"

const (
	// A throttled call cuts the rate to a third. It then climbs back, over at most ten minutes:
	// slowly enough that finding the ceiling again costs under one call in a hundred.
	slowdown    = 1.0 / 3
	slowestPace = 0.02
	recovery    = 10 * time.Minute
	// sameEpisode is how long after a cut that calls already on their way may still be throttled.
	sameEpisode = 2 * time.Second
	// sweepTurn is how many tokens a sweep lets urgent calls have before it takes one regardless.
	sweepTurn = 4
)

// Budget is a token bucket's size and rate.
type Budget struct {
	Burst     float64
	PerSecond float64
}

// Balance is a bucket's whole state, so replicas can share it with one compare-and-set a call.
type Balance struct {
	// FullAt is when the bucket will be full again.
	FullAt time.Time `json:"fullAt,omitzero"`
	// Pace is the fraction of the rate that was left at Slowed, when the cloud last throttled a call.
	Pace   float64   `json:"pace,omitempty"`
	Slowed time.Time `json:"slowed,omitzero"`
}

// Priority says who is asking for a call.
type Priority int

// The priorities.
const (
	// Urgent calls are repairs and users' changes.
	Urgent Priority = iota
	// Watchful calls are sweeps of what has drifted lately, or decides who can reach what.
	Watchful
	// Background calls are other sweeps.
	Background
)

// usable is the part of a bucket that each priority may empty.
var usable = [...]float64{Urgent: 1, Watchful: 0.7, Background: 0.5}

// Share returns a fraction of the budget, keeping room for at least one call.
func (b Budget) Share(fraction float64) Budget {
	return Budget{Burst: max(1, b.Burst*fraction), PerSecond: b.PerSecond * fraction}
}

// paceAt returns the fraction of the budget that is in use, after the cloud's throttling.
func (s Balance) paceAt(now time.Time) float64 {
	if s.Slowed.IsZero() {
		return 1
	}
	return min(1, s.Pace+max(0, now.Sub(s.Slowed).Seconds()/recovery.Seconds()))
}

// Ask is a request for tokens.
type Ask struct {
	Cost     float64
	Priority Priority
	// Waited is how long the caller has been turned away so far.
	Waited time.Duration
}

// Take returns the bucket's new state, and how long to wait. If booked, the tokens are the
// caller's once it has waited. Otherwise it is to ask again then.
func (b Budget) Take(s Balance, now time.Time, ask Ask) (next Balance, wait time.Duration, booked bool) {
	b = b.Share(s.paceAt(now))
	next = s
	next.FullAt = later(s.FullAt, now).Add(b.refill(ask.Cost))
	waitWithin := func(part float64) time.Duration {
		return max(0, next.FullAt.Sub(now)-b.refill(max(ask.Cost, b.Burst*part)))
	}
	patience := b.refill(sweepTurn*ask.Cost) - ask.Waited
	if wait = waitWithin(usable[ask.Priority]); wait > 0 && ask.Priority != Urgent && patience > 0 {
		return s, min(wait, patience), false
	}
	return next, waitWithin(1), true
}

// Throttled returns the state after the cloud has refused a call: slower, empty, and staying so
// for as long as the cloud asked.
func (b Budget) Throttled(s Balance, now time.Time, retryAfter time.Duration) Balance {
	if now.Sub(s.Slowed) > sameEpisode {
		s.Pace, s.Slowed = max(slowestPace, s.paceAt(now)*slowdown), now
	}
	b = b.Share(s.Pace)
	s.FullAt = later(s.FullAt, now.Add(b.refill(b.Burst)+retryAfter))
	return s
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
