package store

import (
	"log/slog"
	"slices"
	"testing"
)

func (h *harness) index() *Index {
	return must(h.objects.Index(h.Context(), slog.New(slog.DiscardHandler)))
}

func (h *harness) sync(index *Index) {
	h.Helper()
	if err := index.Sync(h.Context()); err != nil {
		h.Fatal(err)
	}
}

func linkedTo(name string) func(*Record) {
	return func(r *Record) {
		r.Links = Links{Parent: thing(name), Uses: []Key{thing(name)}, Aliases: []string{name}, Mentions: []string{name}}
	}
}

func TestLookUpsFollowTheStore(t *testing.T) {
	h := newHarness(t)
	for _, name := range []string{"d", "c", "b", "a"} {
		h.write(name, linkedTo("old"))
	}
	following := h.index()
	h.write("b", linkedTo("new"))
	h.write("c", remove)
	h.sync(following)

	for name, index := range map[string]*Index{"following": following, "rebuilt": h.index()} {
		expect := func(entries []Entry, want ...string) {
			t.Helper()
			if !slices.EqualFunc(entries, want, func(entry Entry, name string) bool { return entry.Key.Name == name }) {
				t.Errorf("the %s index gave %v, want %v", name, entries, want)
			}
		}
		for term, want := range map[string][]string{"old": {"a", "d"}, "new": {"b"}} {
			expect(index.Children(thing(term)), want...)
			expect(index.Users(thing(term)), want...)
			expect(index.KnownAs(term), want...)
			expect(index.Mentioning(term), want...)
		}
		expect(index.OfKind(thing("").GroupKind(), nil), "a", "b", "d")
		if gone := index.Get(thing("c")); gone.Exists() || !gone.Gone || len(slices.Collect(index.All())) != 4 {
			t.Errorf("the %s index has the tombstone as %+v", name, gone)
		}
	}
}

func TestListenersHearOfAChangeOnceItShows(t *testing.T) {
	h := newHarness(t)
	record, index := h.write("a", spec("first")), h.index()
	var heard []Change
	index.Listen(func(change Change) {
		if index.Get(change.After.Key).Revision == change.After.Revision {
			heard = append(heard, change)
		}
	})
	spec("second")(record)
	if err := h.objects.Put(WithWriter(t.Context(), thing("writer")), record); err != nil {
		t.Fatal(err)
	}
	h.sync(index)
	if len(heard) != 1 || heard[0].Before.Revision != 1 || heard[0].Writer() != thing("writer") || must(heard[0].Object()).Object["spec"] != "second" {
		t.Errorf("heard %+v", heard)
	}
}

func TestADamagedValueDoesNotStopTheIndex(t *testing.T) {
	h := newHarness(t)
	h.write("a", spec("fine"))
	must(h.js.Publish(t.Context(), h.objects.bucket.prefix+thing("b").Encode(), []byte("damaged")))
	if all := slices.Collect(h.index().All()); len(all) != 1 {
		t.Errorf("the index holds %v", all)
	}
}
