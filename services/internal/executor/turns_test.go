package executor

import (
	"testing"
	"time"

	"github.com/kedge/kedge/internal/store"
)

func TestTurnsGoInOrderAndAnAbandonedOneLapses(t *testing.T) {
	q, now := newTurns(), time.Unix(1e9, 0)
	join := func(parent, name string, first bool) {
		t.Helper()
		if q.join(parent, store.Key{Name: name}, now) != first {
			t.Errorf("that %s has the turn is not %t", name, first)
		}
	}
	settle := func(name string, stays bool, next string) {
		t.Helper()
		if got := q.settle(store.Key{Name: name}, stays, now).Name; got != next {
			t.Errorf("after %s the turn passes to %q, want %q", name, got, next)
		}
	}
	for i, name := range []string{"a", "b", "c", "d"} {
		join("db", name, i == 0)
	}
	join("other", "x", true)
	settle("a", true, "")
	settle("b", false, "")
	settle("a", false, "c")
	join("db", "d", false)
	now = now.Add(placeLapses)
	join("db", "d", true)
	settle("d", false, "")
	settle("x", false, "")
	if len(q.lines)+len(q.parentOf) > 0 {
		t.Errorf("it still holds %v and %v", q.lines, q.parentOf)
	}
}
