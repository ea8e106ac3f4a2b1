package drift

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestSweepsAreNeverStalerThanAllowedNorMuchMoreFrequent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scope, tight := rapid.String().Draw(t, "scope"), time.Duration(rapid.IntRange(1, 120).Draw(t, "tight"))*time.Second
		allowed := tight * time.Duration(rapid.IntRange(1, 20).Draw(t, "relaxed by"))
		const cycles = 10
		var last time.Time
		sweeps := 0
		for now := nextSweep(scope, tight, noon); now.Before(noon.Add(cycles * allowed)); now = nextSweep(scope, tight, now) {
			if !Due(scope, tight, allowed, last, now) {
				continue
			}
			if sweeps++; !last.IsZero() && now.Sub(last) > allowed {
				t.Fatalf("%s between sweeps", now.Sub(last))
			}
			last = now.Add(time.Millisecond)
		}
		if sweeps < cycles || sweeps > cycles+1 {
			t.Fatalf("%d sweeps in %d intervals", sweeps, cycles)
		}
	})
}

func TestASweepThatRanPastItsMomentIsFollowedInTime(t *testing.T) {
	moment := nextSweep("scope", time.Minute, noon)
	now := moment.Add(5 * time.Second)
	for started, want := range map[time.Duration]time.Duration{-12 * time.Second: 48 * time.Second, time.Millisecond: time.Minute, -time.Hour: time.Minute} {
		at, isMoment := NextLook("scope", time.Minute, moment.Add(started+time.Minute), now)
		if at.Sub(moment) != want || isMoment != (want == time.Minute) {
			t.Errorf("after a start at %s: got %s and %v, want %s", started, at.Sub(moment), isMoment, want)
		}
	}
}
