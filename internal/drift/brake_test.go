package drift

import (
	"testing"
	"time"
)

func TestTheBrake(t *testing.T) {
	var brake Brake
	limit, now := BrakeLimit{Threshold: 2, Window: time.Minute}, time.Unix(1e9, 0)
	want := func(why string, asked uint64, admitted bool) {
		t.Helper()
		if got := brake.Admit(limit, asked, 1, now); got != admitted {
			t.Errorf("%s: admitted is %t", why, got)
		}
	}
	want("the first", 1, true)
	now = now.Add(time.Minute)
	want("the first of a new window", 2, true)
	want("its retry", 2, true)
	want("the second", 3, true)
	brake.Release(100)
	want("one too many, after a release in advance", 4, false)
	want("a retry of one that got through", 3, true)
	now = now.Add(time.Hour)
	want("long after", 5, false)
	if !brake.Admit(BrakeLimit{}, 5, 1, now) {
		t.Error("a brake that is turned off held a request back")
	}

	brake.Release(9)
	for asked := uint64(4); asked <= 11; asked++ {
		want("those that waited, and two more", asked, true)
	}
	want("a third after the release", 12, false)
}

func TestARequestCountsOnceForEachOfItsResources(t *testing.T) {
	var brake Brake
	limit, now := BrakeLimit{Threshold: 5, Window: time.Minute}, time.Unix(1e9, 0)
	if !brake.Admit(limit, 1, 3, now) || !brake.Admit(limit, 2, 1, now) {
		t.Error("four resources were held back")
	}
	if brake.Admit(limit, 3, 2, now) || !brake.Engaged() {
		t.Error("six resources were let through")
	}
}
