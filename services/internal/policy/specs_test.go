package policy

import (
	"testing"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

func TestADeletedSpecIsForgottenOnceNothingCanBringItBack(t *testing.T) {
	s := specs[drift.Policy]{byName: map[string]version[drift.Policy]{}}
	present := &object.Object{Object: map[string]any{"spec": map[string]any{}}}
	read := func(name string, revision uint64, o *object.Object) { s.put(nil, store.Key{Name: name}, revision, o) }
	hear := func(name string, revision uint64, o *object.Object) {
		read(name, revision, o)
		s.prune(revision, false)
	}

	hear("read late", 2, nil)
	read("read late", 1, present)
	read("heard late", 4, nil)
	s.prune(0, true)
	hear("heard late", 3, present)
	s.each(func(*drift.Policy) { t.Error("a deleted spec is back") })

	hear("heard late", 4, nil)
	hear("passing", 5, present)
	hear("passing", 6, nil)
	hear("kept", 7, present)
	if len(s.byName) != 1 || s.byName["kept"].spec == nil {
		t.Errorf("the entries are %v", s.byName)
	}
}
