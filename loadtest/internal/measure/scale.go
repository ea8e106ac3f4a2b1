package measure

import (
	"time"

	"github.com/kedge/kedge/loadtest/internal/estate"
)

const (
	// latency is how long the sandbox holds each call.
	latency = 30 * time.Millisecond
	seed    = 1
)

// Scale is how large and how long the measurements are.
type Scale struct {
	quick               bool
	estate, large, huge estate.Estate
	// sweep and healthySweep are kedge's intervals. timing holds the flags that set them, unless
	// they are its defaults.
	sweep, healthySweep time.Duration
	timing              []string
	// freshness is the longest that anything may go unverified with a healthy feed, and
	// maxStaleness what a DriftPolicy asks for security groups.
	freshness, maxStaleness time.Duration
	// The cloud takes from leastDelay to mostDelay to deliver an audit event.
	leastDelay, mostDelay time.Duration
	// slowCall is how long a call takes while executors are compared.
	slowCall time.Duration
	// thinning divides each number of drifts.
	thinning int
	// patience bounds a wait for work that should take a few minutes at most.
	patience time.Duration
}

// Full is the scale that the targets are set for.
var Full = Scale{
	estate: estate.Reference, large: 10 * estate.Reference, huge: 100_000 / estate.ResourcesPerClaim,
	sweep: time.Minute, healthySweep: 14 * time.Minute, freshness: 15 * time.Minute, maxStaleness: 10 * time.Second,
	leastDelay: 3 * time.Second, mostDelay: 62 * time.Second, slowCall: 400 * time.Millisecond,
	thinning: 1, patience: 10 * time.Minute,
}

// Quick only shows that the measurements work.
var Quick = Scale{
	quick: true, estate: 24, large: 48, huge: 72,
	sweep: 3 * time.Second, healthySweep: 9 * time.Second, timing: []string{"--sweep-interval=3s", "--healthy-sweep-interval=9s"},
	freshness: 10 * time.Second, maxStaleness: time.Second,
	leastDelay: 100 * time.Millisecond, mostDelay: 2 * time.Second, slowCall: 200 * time.Millisecond,
	thinning: 25, patience: time.Minute,
}

func (s Scale) drifts(atFullScale int) int { return max(atFullScale/s.thinning, 2) }
