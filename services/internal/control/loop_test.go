package control

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func idle(context.Context, *Pass) error { return nil }

func TestAWriteWakesWhoeverLastReadIt(t *testing.T) {
	h := newHarness(t)
	h.start(func(ctx context.Context, pass *Pass) error {
		_, err := pass.Read(ctx, input(pass.Index.Get(pass.Key).Labels["label"]))
		return err
	})
	h.expect(thing("a"), "x", "a")
	h.expect(thing("b"), "x", "b")
	h.expect(input("x"), "made", "a", "b")
	h.expect(input("y"), "made")
	h.expect(thing("b"), "y", "b")
	h.expect(input("x"), "gone", "a")
	h.expect(input("y"), "edited", "b")
}

func TestASelectionWakesOnJoiningAndLeaving(t *testing.T) {
	h := newHarness(t)
	h.start(func(_ context.Context, pass *Pass) error {
		pass.Select(input("").GroupKind(), func(entry store.Entry) bool { return entry.Labels["label"] == "in" })
		return nil
	})
	h.expect(thing("a"), "", "a")
	h.expect(input("x"), "out")
	h.expect(input("x"), "in", "a")
	h.expect(input("x"), "out", "a")
	h.expect(input("y"), "in", "a")
	h.expect(input("y"), "gone", "a")
}

func TestAWriteDuringThePassThatReadItIsNotLost(t *testing.T) {
	h := newHarness(t)
	h.start(func(ctx context.Context, pass *Pass) error {
		if _, err := pass.Read(ctx, input("x")); err != nil {
			return err
		}
		h.write(t.Context(), input("x"), "made")
		return pass.Index.Sync(ctx)
	})
	h.expect(thing("a"), "", "a", "a")
}

func TestAPassIsWokenByNoWriteOfItsOwnBarItsDeletion(t *testing.T) {
	h := newHarness(t)
	h.start(func(ctx context.Context, pass *Pass) error {
		entry := pass.Index.Get(pass.Key)
		if next, ok := map[string]string{"new": "done", "doomed": "gone"}[entry.Labels["label"]]; ok {
			pass.Watch(input("x"))
			h.write(ctx, input("x"), next)
			h.write(ctx, pass.Key, next)
		}
		return pass.Index.Sync(ctx)
	})
	h.expect(thing("a"), "new", "a")
	h.expect(thing("a"), "doomed", "a", "a")
}

// A replica whose index trails may take a shard first, and only then hear of an object in it,
// through a write that the shard's previous holder made.
func TestAnObjectFirstSeenThroughItsOwnWriteIsWoken(t *testing.T) {
	h := newHarness(t)
	h.start(idle)
	h.write(store.WithWriter(t.Context(), thing("a")), thing("a"), "half done")
	if got := h.settle(); got["a"] != 1 {
		t.Errorf("made the passes %v", got)
	}
}

func TestTakingAShardWakesAllInItUnderALease(t *testing.T) {
	h := newHarness(t)
	h.start(idle)
	h.expect(thing("seen"), "", "seen")
	h.stop()
	h.write(t.Context(), thing("missed"), "")
	h.write(t.Context(), thing("deleted"), "gone")
	h.write(t.Context(), input("not ours"), "")
	h.start(func(ctx context.Context, _ *Pass) error {
		if err := lease.Check(ctx); err != nil {
			t.Error(err)
		}
		return nil
	})
	if got := h.settle(); !maps.Equal(got, map[string]int{"seen": 1, "missed": 1, "deleted": 1}) {
		t.Errorf("made the passes %v", got)
	}
}

func TestErrorsConflictsAndTimersBringAnotherPass(t *testing.T) {
	h := newHarness(t)
	h.start(func(_ context.Context, pass *Pass) error {
		switch h.count("a") {
		case 0:
			return errors.New("the store is away")
		case 1:
			return store.ErrConflict
		case 2:
			pass.WakeAfter(time.Millisecond)
		}
		return nil
	})
	h.write(t.Context(), thing("a"), "")
	h.await("a", 4)
	if got := h.settle(); got["a"] != 4 {
		t.Errorf("made the passes %v", got)
	}
}

func TestStoppingLetsAPassRecordItsOutcome(t *testing.T) {
	h := newHarness(t)
	began := make(chan struct{})
	h.start(func(ctx context.Context, _ *Pass) error {
		close(began)
		for !h.loop.queue.ShuttingDown() {
			time.Sleep(time.Millisecond)
		}
		if err := errors.Join(ctx.Err(), lease.Check(ctx)); err != nil {
			t.Error(err)
		}
		return nil
	})
	h.write(t.Context(), thing("a"), "")
	<-began
	if h.stop(); h.count("a") != 1 {
		t.Error("the loop returned before its pass")
	}
}

func TestWorkersStartAsWorkComesUpToTheirNumber(t *testing.T) {
	h := newHarness(t)
	h.workers = 5
	var began atomic.Int64
	release := make(chan struct{})
	h.start(func(context.Context, *Pass) error {
		began.Add(1)
		<-release
		return nil
	})
	// Each has a lane of its own, so only the number of workers holds any back.
	for i := range 8 {
		record := &store.Record{Key: thing(fmt.Sprint(i)), Object: &object.Object{}, Links: store.Links{Lane: fmt.Sprint(i)}}
		record.Object.SetName(record.Key.Name)
		if err := h.Objects.Put(t.Context(), record); err != nil {
			t.Fatal(err)
		}
	}
	platformtest.Eventually(t, "five at work and three waiting", func() bool { return began.Load() == 5 && h.loop.lanes.backlog() == 3 })
	close(release)
	h.await("7", 1)
}
