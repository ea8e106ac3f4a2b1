package lifecycle

import (
	"testing"

	"github.com/kedge/kedge/executors"
)

func TestOnlyAnEmptyTwinOfOurOwnMakingIsRemoved(t *testing.T) {
	tagged := []observation{*found("bound", executors.IntentTag, "token"), *found("twin", executors.IntentTag, "token"), *found("copy")}
	for name, c := range map[string]struct {
		kind     *executors.Kind
		policies Policies
		doubted  bool
		removed  int
	}{
		"after a lost reply":  {numbered, everything, true, 1},
		"with no lost reply":  {numbered, everything, false, 0},
		"if it may hold data": {numberedData, everything, true, 0},
		"without the policy":  {numbered, ParsePolicies(nil, "Orphan"), true, 0},
	} {
		remove, report := Twins(c.kind, c.policies, State{ID: "bound", Intent: Intent{Token: "token", Doubted: c.doubted}}, tagged)
		if len(remove) != c.removed || len(report) != 2-c.removed || c.removed == 1 && remove[0].ID != "twin" {
			t.Errorf("%s: removes %v and reports %v", name, remove, report)
		}
	}
}

func TestChooseNeverGuesses(t *testing.T) {
	tagged := []observation{*found("copy"), *found("made", executors.IntentTag, "token")}
	if chosen, ok := Choose(State{}, tagged); ok || chosen != nil {
		t.Errorf("with no intent it chose %v", chosen)
	}
	if chosen, ok := Choose(State{Intent: Intent{Token: "token"}}, tagged); !ok || chosen.ID != "made" {
		t.Errorf("with an intent it chose %v", chosen)
	}
}

func TestADoubtOutlivesTheResourceAndRemovesNothing(t *testing.T) {
	state := State{ID: "a", Intent: Intent{Token: "token", Doubted: true}}
	if state.Unbind(); !state.Intent.Doubted || state.Bound() {
		t.Errorf("the state is %+v", state)
	}
	if remove, report := Twins(numbered, everything, state, []observation{*found("copy")}); len(remove) != 0 || len(report) != 1 {
		t.Errorf("it removes %v and reports %v", remove, report)
	}
	// With a fixed name there can be no twin, and a doubt could pass a stranger off as ours.
	state.Intent = Intent{Token: "token", ID: "db", Doubted: true}
	if state.Unbind(); state.Intent != (Intent{}) {
		t.Errorf("the state is %+v", state)
	}
}
