package drift

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAScopeKeepsItsPlaceInEveryInterval(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scope := rapid.String().Draw(t, "scope")
		interval := time.Duration(rapid.Int64Range(1, 86400).Draw(t, "seconds")) * time.Second
		now := noon.Add(time.Duration(rapid.Int64Range(0, 1e15).Draw(t, "now")))
		due := nextSweep(scope, interval, now)
		if !due.After(now) || due.Sub(now) > interval {
			t.Fatalf("due in %s", due.Sub(now))
		}
		if restarted := nextSweep(scope, interval, due.Add(-1).In(time.FixedZone("", 19800))); !restarted.Equal(due) {
			t.Fatalf("a replica elsewhere makes it %s, not %s", restarted, due)
		}
		if gap := nextSweep(scope, interval, due).Sub(due); gap != interval {
			t.Fatalf("the next follows after %s", gap)
		}
	})
}

func TestSweepsAreSpreadOut(t *testing.T) {
	var tenths [10]int
	for account := range 500 {
		tenths[nextSweep(fmt.Sprintf("aws|%012d|us-east-1|vpcs", account), time.Minute, noon).Second()/6]++
	}
	for _, count := range tenths {
		if count > 100 {
			t.Fatalf("the tenths of a minute hold %v", tenths)
		}
	}
}
