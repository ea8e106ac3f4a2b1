package measure

import (
	"testing"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

func TestStalenessShowsALateSweepAStoppedOneAndAMissingMark(t *testing.T) {
	at := func(seconds int) time.Time { return time.Unix(int64(seconds), 0) }
	mark := func(verified int, unlisted ...string) []drift.Mark {
		return []drift.Mark{{Resources: 10, Verified: at(verified), Took: 5 * time.Second, Suspects: unlisted}}
	}
	var s staleness
	for _, step := range []struct {
		name                        string
		marks                       []drift.Mark
		now, oldest, gap, unvouched int
	}{
		{"a sweep is under way", mark(0), 64, 64, 59, 0},
		{"it began late", mark(63), 66, 64, 63, 0},
		{"no other follows", mark(63, "a"), 163, 100, 95, 1},
		{"the mark is gone", nil, 164, 100, 95, 10},
	} {
		s.look(step.marks, 10, at(step.now))
		if int(s.oldest.Seconds()) != step.oldest || int(s.longestGap.Seconds()) != step.gap || s.unvouched != step.unvouched {
			t.Errorf("%s: got %s, %s and %d", step.name, s.oldest, s.longestGap, s.unvouched)
		}
	}
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	var r round
	for delay := time.Duration(150); delay > 0; delay-- {
		r.repairs = append(r.repairs, rig.Repair{Landed: time.Time{}.Add(delay)})
	}
	for percent, want := range map[int]time.Duration{50: 75, 99: 149, 100: 150} {
		if got := r.percentile(percent); got != want {
			t.Errorf("p%d is %d, want %d", percent, got, want)
		}
	}
}
