package executor

import (
	"testing"
	"time"

	"github.com/kedge/kedge/internal/insight"
)

func TestWhatNoSweepHasSeenSinceARestoreMayHaveBeenDeletedBeforeIt(t *testing.T) {
	restored := time.Unix(1e9, 0)
	latest := insight.Restoration{Restored: restored, Resumed: restored.Add(time.Minute)}
	before, soon, late := restored.Add(-time.Hour), restored.Add(10*time.Minute), restored.Add(72*time.Hour)
	for name, c := range map[string]struct {
		restedAt, now time.Time
		unswept, want bool
	}{
		"missing at its first sweep":      {before, soon, false, true},
		"swept for days":                  {before, late, false, false},
		"paused or unreadable for days":   {before, late, true, true},
		"read since, and then unreadable": {soon, late, true, false},
	} {
		if got := inShadowOf(latest, c.restedAt, c.unswept, c.now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
