package drift

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// drain takes tokens at one instant until it is told to wait.
func drain(b Budget, fullAt, now time.Time, priority Priority) (next time.Time, taken int) {
	for ; taken < 1000; taken++ {
		var wait time.Duration
		if fullAt, wait = b.Take(fullAt, now, priority); wait > 0 {
			break
		}
	}
	return fullAt, taken
}

func TestSweepsLeaveHalfOfTheBucket(t *testing.T) {
	budget := Budget{Burst: 20, PerSecond: 3}
	fullAt, background := drain(budget, time.Time{}, noon, Background)
	if _, urgent := drain(budget, fullAt, noon, Urgent); background != 10 || urgent != 10 {
		t.Errorf("sweeps took %d and left %d, want 10 and 10", background, urgent)
	}
}

func TestATinyShareStillAdmitsACall(t *testing.T) {
	if _, taken := drain(Budget{Burst: 5, PerSecond: 5}.Share(0.01), time.Time{}, noon, Background); taken != 1 {
		t.Errorf("took %d, want 1", taken)
	}
}

func TestThrottlingEmptiesTheBucketForAsLongAsAsked(t *testing.T) {
	budget := Budget{Burst: 20, PerSecond: 10}
	fullAt := budget.Throttled(time.Time{}, noon, time.Minute)
	fullAt = budget.Throttled(fullAt, noon, 0)
	for after, want := range map[time.Duration]int{0: 0, time.Minute: 0, time.Minute + time.Second: 10, time.Hour: 20} {
		if _, taken := drain(budget, fullAt, noon.Add(after), Urgent); taken != want {
			t.Errorf("took %d after %s, want %d", taken, after, want)
		}
	}
}

func TestNoWindowExceedsTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := Budget{Burst: rapid.Float64Range(1, 20).Draw(t, "burst"), PerSecond: rapid.Float64Range(0.1, 100).Draw(t, "rate")}
		now, fullAt := noon, time.Time{}
		var admitted []time.Time
		for range 100 {
			now = now.Add(rapid.SampledFrom([]time.Duration{0, 0, 0, time.Millisecond, 70 * time.Millisecond, time.Minute}).Draw(t, "pause"))
			priority := rapid.SampledFrom([]Priority{Urgent, Background}).Draw(t, "priority")
			next, wait := budget.Take(fullAt, now, priority)
			if wait > 0 {
				if !next.Equal(fullAt) {
					t.Fatal("a refusal spent a token")
				}
				now = now.Add(wait)
				if next, wait = budget.Take(fullAt, now, priority); wait > 0 {
					t.Fatalf("waited as told, and must wait %s more", wait)
				}
			}
			fullAt, admitted = next, append(admitted, now)
		}
		const rounding = 1e-4
		for first := range admitted {
			for last := first; last < len(admitted); last++ {
				window := admitted[last].Sub(admitted[first])
				if calls := last - first + 1; float64(calls) > budget.Burst+budget.PerSecond*window.Seconds()+rounding {
					t.Fatalf("%d calls in %s", calls, window)
				}
			}
		}
	})
}
