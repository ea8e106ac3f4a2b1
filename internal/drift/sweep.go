package drift

import (
	"hash/fnv"
	"time"
)

// nextSweep returns the first time after now at which a scope is due. Each scope has its own
// fixed place in the interval, which spreads sweeps out and holds across restarts and replicas.
func nextSweep(scope string, interval time.Duration, now time.Time) time.Time {
	hash := fnv.New64a()
	hash.Write([]byte(scope))
	due := now.Truncate(interval).Add(time.Duration(hash.Sum64() % uint64(interval)))
	if due.After(now) {
		return due
	}
	return due.Add(interval)
}

// NextLook returns a scope's next moment, or its deadline if that comes first, as it does after an
// overdue sweep that ran past a moment.
func NextLook(scope string, interval time.Duration, deadline, now time.Time) (at time.Time, isMoment bool) {
	if at = nextSweep(scope, interval, now); deadline.After(now) && deadline.Before(at) {
		return deadline, false
	}
	return at, true
}

// Due reports whether a scope is to be swept at one of its moments in the tight interval. It is
// if waiting for the next would leave it staler than allowed, or if this is its own moment in the
// allowed interval, which spreads relaxed sweeps too.
func Due(scope string, tight, allowed time.Duration, last, now time.Time) bool {
	jitter := tight / 10
	return last.IsZero() || now.Sub(last)+tight > allowed+jitter || !nextSweep(scope, allowed, last.Add(tight/2)).After(now.Add(tight/2))
}
