package drift

import (
	"fmt"
	"testing"
	"time"
)

func TestAFightSlowsItsRepairsUpToALimit(t *testing.T) {
	var bouts Bouts
	var pauses []time.Duration
	now := time.Unix(1e9, 0)
	for range 11 {
		bouts = bouts.Repaired("size", "scaler", now).Repaired(fmt.Sprint("tags.", len(pauses), now), "", now)
		now = now.Add(time.Millisecond)
		for _, fight := range bouts.Fights(now) {
			pauses, now = append(pauses, fight.NextRepair().Sub(fight.Last)), fight.NextRepair()
		}
	}
	if got := fmt.Sprint(pauses); got != "[1s 2s 4s 8s 16s 30s 30s]" {
		t.Errorf("the pauses are %s", got)
	}
	if left := bouts.Fights(now.Add(fightGap)); len(left) > 0 {
		t.Errorf("%v outlasts the quiet", left)
	}
}

func TestDriftsMinutesApartAreNoFight(t *testing.T) {
	var bouts Bouts
	for round := range 20 {
		now := time.Unix(1e9, 0).Add(time.Duration(round) * 2 * time.Minute)
		if bouts = bouts.Repaired("size", "", now); len(bouts.Fights(now)) > 0 {
			t.Fatalf("drift %d makes a fight", round)
		}
	}
}
