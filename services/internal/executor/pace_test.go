package executor

import (
	"fmt"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
)

func TestARefusalBacksOffToMinutes(t *testing.T) {
	var p pace
	var pauses []time.Duration
	for now := time.Unix(1e9, 0); len(pauses) < 10; now = p.due {
		p = p.afterError(now, "create it", &executors.Error{Class: executors.Refused})
		if pauses = append(pauses, p.due.Sub(now)); !p.holdsBack(now) || p.holdsBack(p.due) {
			t.Fatalf("pause %d does not hold back just until it is over", len(pauses))
		}
	}
	if got := fmt.Sprint(pauses); got != "[2s 4s 8s 16s 32s 1m4s 2m8s 4m16s 5m0s 5m0s]" {
		t.Errorf("the pauses are %s", got)
	}
}

func TestRereadsEndWithTheConsistencyWindow(t *testing.T) {
	start := time.Unix(1e9, 0)
	for window, want := range map[time.Duration]string{
		0: "[]", 15 * time.Second: "[250ms 1.25s 5.25s 15s]", time.Hour: "[250ms 1.25s 5.25s 21.25s 1m21.25s]",
	} {
		var reads []time.Duration
		for p := (pace{}).reread(start, start.Add(window)); p.waiting(); p = p.reread(p.due, start.Add(window)) {
			reads = append(reads, p.due.Sub(start))
		}
		if got := fmt.Sprint(reads); got != want {
			t.Errorf("in a window of %s the reads come at %s, want %s", window, got, want)
		}
	}
}
