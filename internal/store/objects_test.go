package store

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/internal/object"
)

func TestAStaleWriteConflicts(t *testing.T) {
	h := newHarness(t)
	beforeCreate := h.get("a")
	h.write("a", spec("first"))
	beforeEdit := h.get("a")
	h.write("a", spec("second"))
	beforeDelete := h.get("a")
	h.write("a", remove)
	for name, stale := range map[string]*Record{"create": beforeCreate, "edit": beforeEdit, "delete": beforeDelete} {
		stale.Cause = "late"
		if err := h.objects.Put(t.Context(), stale); !errors.Is(err, ErrConflict) {
			t.Errorf("a write from before the %s gave %v", name, err)
		}
	}
}

func TestAnUnchangedRecordIsNotWritten(t *testing.T) {
	h := newHarness(t)
	fill := func(r *Record) {
		spec(map[string]any{"html": "<a&b>", "large": int64(1<<62 + 1), "whole": 2.0, "none": nil, "empty": []any{}})(r)
		r.Uses, r.Connection, r.State = []Key{}, map[string][]byte{"key": {0xff}}, []byte(`{ "id": "<a>" }`)
	}
	written := h.write("a", fill)
	h.put(written)
	h.put(h.get("a"))
	h.write("a", fill)
	if got := must(h.objects.Revision(t.Context())); got != 1 || written.Object.GetResourceVersion() != "1" {
		t.Errorf("the store is at revision %d", got)
	}
	if got := object.Value(h.get("a").Object, "spec", "large"); got != int64(1<<62+1) {
		t.Errorf("a large number came back as %v", got)
	}
}

func TestAnEditInPlaceIsWritten(t *testing.T) {
	h := newHarness(t)
	written := h.write("a", func(r *Record) { r.Uses, r.Aliases, r.Mentions = []Key{thing("b")}, []string{"b"}, []string{"b"} })
	edits := []func(*Record){
		func(r *Record) { r.Uses[0].Name += "x" }, func(r *Record) { r.Aliases[0] += "x" }, func(r *Record) { r.Mentions[0] += "x" },
	}
	for _, edit := range edits {
		edit(written)
		h.put(written)
	}
	for _, edit := range edits {
		h.write("a", edit)
	}
	if got := h.get("a"); got.Revision != 7 {
		t.Errorf("7 changes made %d writes, and left %+v", got.Revision, got.Links)
	}
}

func TestATombstoneKeepsTheOrderAndNoContent(t *testing.T) {
	h := newHarness(t)
	origin := Origin{Sequence: 7, Seen: []string{"event"}}
	h.write("a", func(r *Record) {
		spec("hunter2")(r)
		r.Object.SetAnnotations(map[string]string{"password": "hunter2"})
		r.Private = Private{Origin: origin, Connection: map[string][]byte{"password": []byte("hunter2")}, State: []byte(`"hunter2"`)}
	})
	h.write("a", remove)
	tombstone := h.get("a")
	h.put(tombstone)
	if tombstone.Object != nil || tombstone.Revision != 2 || !cmp.Equal(tombstone.Private, Private{Origin: origin}) {
		t.Errorf("the tombstone is %+v", tombstone)
	}
	if must(tombstone.Stored()).GetUID() != "uid-a" || strings.Contains(string(tombstone.loaded.Object), "hunter2") {
		t.Errorf("it keeps %s", tombstone.loaded.Object)
	}
}

func TestForgetRemovesOnlyATombstone(t *testing.T) {
	h, ctx := newHarness(t), t.Context()
	h.write("a", spec("first"))
	stale := h.write("a", remove)
	live := h.write("a", spec("second"))
	for name, record := range map[string]*Record{"an old tombstone": stale, "a live record": live} {
		if _ = h.objects.Forget(ctx, record); h.get("a").Object == nil {
			t.Fatalf("forgetting %s removed the object", name)
		}
	}
	if err := h.objects.Forget(ctx, h.write("a", remove)); err != nil || h.get("a").Revision != 0 {
		t.Fatalf("the tombstone stays: %v", err)
	}
	h.write("a", spec("third"))
}

func TestTheLargestRecordFitsAndALargerIsRefused(t *testing.T) {
	h := newHarness(t)
	largest := h.write("a", spec(strings.Repeat("x", maxRecordBytes-200)))
	spec(strings.Repeat("x", maxRecordBytes))(largest)
	if err := h.objects.Put(t.Context(), largest); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
