package drift

import (
	"hash/fnv"
	"time"
)

// NextSweep returns the first time after now at which a scope is due. Each scope has its own
// fixed place in the interval, which spreads sweeps out and holds across restarts and replicas.
func NextSweep(scope string, interval time.Duration, now time.Time) time.Time {
	hash := fnv.New64a()
	hash.Write([]byte(scope))
	due := now.Truncate(interval).Add(time.Duration(hash.Sum64() % uint64(interval)))
	if due.After(now) {
		return due
	}
	return due.Add(interval)
}

// SameObservation reports whether two reads of a resource found exactly the same.
func SameObservation(a, b map[string]any) bool { return encode(a) == encode(b) }
