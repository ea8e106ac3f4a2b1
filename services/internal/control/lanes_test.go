package control

import (
	"slices"
	"strconv"
	"testing"

	"github.com/kedge/kedge/internal/store"
)

func TestLanesOrderWork(t *testing.T) {
	q := newLanes()
	push := func(name string, in lane) {
		q.note(thing(name), in, "")
		q.Push(thing(name))
	}
	push("old", backlog)
	push("promoted", backlog)
	push("edited", changed)
	q.Push(thing("timer"))
	push("drifted", alerted)
	push("promoted", alerted)
	push("drifted", backlog)
	push("edited", changed)

	var order []string
	for q.Len() > 0 {
		order = append(order, q.Pop().Name)
	}
	if want := []string{"drifted", "promoted", "edited", "timer", "old"}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}

func TestAnAlertsTraceLeadsHoweverManyCameFirst(t *testing.T) {
	q, key := newLanes(), store.Key{}
	for i := range 2 * maxTraces {
		q.note(key, changed, strconv.Itoa(i/2))
	}
	q.note(key, alerted, "alert")
	if traces := q.takeTraces(key); len(traces) != maxTraces || traces[0] != "alert" || traces[2] != "1" || q.takeTraces(key) != nil {
		t.Errorf("got %v", traces)
	}
}
