package drift

import (
	"testing"
	"time"
)

func TestAFeedIsHealthyOnlyOnEvidence(t *testing.T) {
	trust := Trust{Patience: 2 * time.Minute, Grudge: 10 * time.Minute}
	var e Evidence
	now := noon
	hear := func(lag time.Duration) { trust.Hear(&e, "feed", now.Add(-lag), now) }
	for i, step := range []struct {
		after time.Duration
		then  func()
		want  string
		probe bool
	}{
		{0, func() { e.Owe(Unreported{Record: "before any feed", Found: now}) }, NoEvidence, true},
		{0, func() { e.Probed = now }, NoEvidence, false},
		{time.Minute, func() { hear(time.Minute) }, Healthy, false},
		{3 * time.Minute, func() {}, Healthy, true},
		{2 * time.Minute, func() {}, Quiet, true},
		{0, func() { hear(0) }, Healthy, false},
		{time.Second, func() { hear(3 * time.Minute) }, Lagging, false},
		{time.Minute, func() { hear(time.Second) }, Healthy, false},
		{0, func() { e.Owe(Unreported{Record: "late", Found: now}) }, Healthy, false},
		{3 * time.Minute, func() { hear(0) }, MissedDrift, false},
		{0, func() { e.Settle("late") }, Healthy, false},
		{0, func() { e.Owe(Unreported{Record: "lost", Found: now}) }, Healthy, false},
		{11 * time.Minute, func() { hear(0) }, MissedDrift, false},
		{time.Minute, func() { hear(0) }, Healthy, false},
	} {
		now = now.Add(step.after)
		step.then()
		if got, probe := trust.Judge(e, now), trust.NeedsProbe(e, now); got.Reason != step.want || probe != step.probe {
			t.Errorf("step %d: got %v and probe %v, want %s and %v", i, got, probe, step.want, step.probe)
		}
	}
	if len(e.Unreported) != 0 {
		t.Errorf("old grudges are kept: %v", e.Unreported)
	}
}
