package drift

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// drain takes tokens at one instant until it would have to wait.
func drain(b Budget, s Balance, now time.Time, priority Priority) (_ Balance, taken int) {
	for ; ; taken++ {
		next, wait, _ := b.Take(s, now, Ask{Cost: 1, Priority: priority})
		if wait > 0 {
			return s, taken
		}
		s = next
	}
}

func TestEachPriorityLeavesRoomForThoseAbove(t *testing.T) {
	var s Balance
	var taken [3]int
	for i, priority := range []Priority{Background, Watchful, Urgent} {
		s, taken[i] = drain(Budget{Burst: 20, PerSecond: 4}, s, noon, priority)
	}
	if taken != [3]int{10, 4, 6} {
		t.Errorf("they took %v", taken)
	}
}

func TestATinyShareStillAdmitsACall(t *testing.T) {
	if _, taken := drain(Budget{Burst: 5, PerSecond: 5}.Share(0.01), Balance{}, noon, Background); taken != 1 {
		t.Errorf("took %d, want 1", taken)
	}
}

func TestThrottlingEmptiesTheBucketForAsLongAsAskedAndThenItRecovers(t *testing.T) {
	budget := Budget{Burst: 30, PerSecond: 10}
	s := budget.Throttled(budget.Throttled(Balance{}, noon, time.Minute), noon, 0)
	for after, want := range map[time.Duration]int{0: 0, time.Minute: 0, 2 * time.Minute: 16, 10 * time.Minute: 30} {
		if _, taken := drain(budget, s, noon.Add(after), Urgent); taken != want {
			t.Errorf("took %d after %s, want %d", taken, after, want)
		}
	}
}

// caller asks for one token after another, as fast as it is allowed.
type caller struct {
	ask    Ask
	next   time.Time
	booked bool
}

// contend returns whenever one of the callers makes a call, until the time is up.
func contend(b Budget, s *Balance, callers []*caller, span time.Duration, call func(*caller)) {
	for {
		c := slices.MinFunc(callers, func(x, y *caller) int { return x.next.Compare(y.next) })
		if c.next.Sub(noon) >= span {
			return
		}
		if c.booked {
			call(c)
			c.ask.Waited = 0
		}
		var wait time.Duration
		*s, wait, c.booked = b.Take(*s, c.next, c.ask)
		c.next, c.ask.Waited = c.next.Add(wait), c.ask.Waited+wait
	}
}

func TestSweepsGiveWayButNeverStarve(t *testing.T) {
	calls := map[Priority]int{}
	callers := []*caller{{ask: Ask{Cost: 1}, next: noon}, {ask: Ask{Cost: 1, Priority: Background}, next: noon}}
	contend(Budget{Burst: 10, PerSecond: 5}, &Balance{}, callers, 200*time.Second, func(c *caller) { calls[c.ask.Priority]++ })
	if calls[Background] < 100 || calls[Urgent] < 750 {
		t.Errorf("of about 1,000 calls, sweeps had %d and repairs %d", calls[Background], calls[Urgent])
	}
}

func TestABusyNeighbourCostsUnderOneCallInAHundred(t *testing.T) {
	for _, limit := range []Budget{{Burst: 20, PerSecond: 10}, {Burst: 50, PerSecond: 5}, {Burst: 100, PerSecond: 20}} {
		ours, left := limit.Share(0.5), 0.2*limit.PerSecond
		tokens, at := limit.Burst, noon
		var s Balance
		var calls, throttled float64
		contend(ours, &s, []*caller{{ask: Ask{Cost: 1}, next: noon}}, time.Hour, func(c *caller) {
			tokens, at = min(limit.Burst, tokens+left*c.next.Sub(at).Seconds()), c.next
			if calls++; tokens >= 1 {
				tokens--
				return
			}
			s, throttled = ours.Throttled(s, c.next, 0), throttled+1
		})
		if throttled == 0 || throttled > calls/100 || calls < 0.6*left*3600 {
			t.Errorf("under %v, %v of %v calls were throttled, with room for %v", limit, throttled, calls, left*3600)
		}
	}
}

func TestNoWindowExceedsTheBudget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		budget := Budget{Burst: rapid.Float64Range(1, 20).Draw(t, "burst"), PerSecond: rapid.Float64Range(0.5, 20).Draw(t, "rate")}
		var callers []*caller
		for _, priority := range rapid.SliceOfN(rapid.SampledFrom([]Priority{Urgent, Watchful, Background}), 1, 4).Draw(t, "callers") {
			callers = append(callers, &caller{ask: Ask{Cost: 1, Priority: priority}, next: noon.Add(time.Duration(rapid.IntRange(0, 5000).Draw(t, "start")) * time.Millisecond)})
		}
		var admitted []time.Time
		contend(budget, &Balance{}, callers, 8*time.Second, func(c *caller) { admitted = append(admitted, c.next) })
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
