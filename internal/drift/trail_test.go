package drift

import (
	"testing"
	"time"
)

func TestAnEventBelongsToTheFirstDriftFoundAfterIt(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(1e9+second, 0) }
	var trail Trail
	trail.Await(Unexplained{Record: "first", After: at(10), Found: at(20)})
	trail.Await(Unexplained{Record: "second", After: at(20), Found: at(30)})
	for second, want := range map[int64]string{5: "", 10: "first", 20: "first", 21: "second", 31: ""} {
		if got := trail.RecordOf(at(second)); got != want {
			t.Errorf("an event at %d belongs to %q, want %q", second, got, want)
		}
	}
	if trail.Use("event", "first"); !trail.Spent("event") || trail.RecordOf(at(15)) != "" {
		t.Errorf("an explained record still takes events: %+v", trail)
	}
}
