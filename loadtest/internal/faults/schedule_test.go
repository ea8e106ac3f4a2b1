package faults

import (
	"reflect"
	"testing"
)

func TestASeedFixesTheSchedule(t *testing.T) {
	first, again, other := Plan(7, 200), Plan(7, 200), Plan(8, 200)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first.Faults, other.Faults) || reflect.DeepEqual(first.Work, other.Work) {
		t.Error("the schedule does not follow from the seed")
	}
}

func TestASchedulesFaultsAreOfEveryKind(t *testing.T) {
	for _, count := range []int{len(mix), 200} {
		kinds, schedule := map[Kind]bool{}, Plan(1, count)
		for _, fault := range schedule.Faults {
			kinds[fault.Kind] = true
		}
		if len(kinds) != len(mix) || len(schedule.Faults) != count {
			t.Errorf("asked for %d faults, and got %d of %d kinds", count, len(schedule.Faults), len(kinds))
		}
	}
}
