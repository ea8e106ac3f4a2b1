package fair

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
)

func TestTenantsTakeTurns(t *testing.T) {
	var q Queue[string]
	for _, item := range strings.Fields("a1 a2 a3 a4 b1 c1 b2") {
		if ticket := q.Push(item[:1], item); item == "a2" || item == "c1" {
			q.Remove(ticket)
		}
	}
	var order []string
	for !q.Empty() {
		order = append(order, q.Pop())
	}
	if got := strings.Join(order, " "); got != "a1 b1 a3 b2 a4" {
		t.Errorf("got %s", got)
	}
}

func TestALockGoesRoundAndSkipsWhoeverGaveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lock Lock
		var order []string
		impatient, giveUp := context.WithCancel(t.Context())
		_ = lock.Acquire(t.Context(), "")
		for _, waiter := range strings.Fields("a1 a2 a3 c1 b1") {
			ctx := t.Context()
			if waiter == "c1" {
				ctx = impatient
			}
			go func() {
				if lock.Acquire(ctx, waiter[:1]) == nil {
					order = append(order, waiter)
					lock.Release()
				}
			}()
			synctest.Wait()
		}
		giveUp()
		synctest.Wait()
		lock.Release()
		synctest.Wait()
		if got := strings.Join(order, " "); got != "a1 b1 a2 a3" || lock.held {
			t.Errorf("got %s, and held is %v", got, lock.held)
		}
	})
}
