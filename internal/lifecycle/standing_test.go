package lifecycle

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/internal/drift"
)

// reading is one read of a resource, with the spec at that moment.
type reading struct{ want, have fields }

// afterReadings returns the facts at the last of several reads, of which the first finds no drift.
func afterReadings(restraint Restraint, readings ...reading) Facts {
	facts := Facts{Now: noon, Kind: named, Policies: everything, Restraint: restraint, State: State{ID: "id", Seen: true}}
	for i, next := range readings[1:] {
		last := readings[i]
		facts.Want, facts.Found = next.want, &observation{ID: "id", State: next.have}
		facts.State.Standing = facts.Notice(last.have, slices.Sorted(maps.Keys(last.want))).Standing
	}
	return facts
}

func TestDriftIsSparedAndEditsAreNot(t *testing.T) {
	size := func(want, have int) reading { return reading{fields{"size": want}, fields{"size": have}} }
	extra := func(name string, value any) reading {
		return reading{fields{"size": 1}, fields{"size": 1, name: value}}
	}
	held := Restraint{Hold: &drift.Hold{Until: noon.Add(time.Hour)}}
	policy := func(p drift.Policy) Restraint { return Restraint{Policy: p} }
	reverting := policy(drift.Policy{Undeclared: drift.Revert})
	var fight drift.Bouts
	for range 5 {
		fight = fight.Repaired("size", "", noon)
	}
	for name, test := range map[string]struct {
		restraint Restraint
		readings  []reading
		updated   string
	}{
		"drift is repaired":                  {Restraint{}, []reading{size(1, 1), size(1, 7)}, "[size]"},
		"a hold spares it":                   {held, []reading{size(1, 1), size(1, 7), size(1, 7), size(1, 8)}, "[]"},
		"so does report-only":                {policy(drift.Policy{Mode: drift.Report}), []reading{size(1, 1), size(1, 7)}, "[]"},
		"and a grace period":                 {policy(drift.Policy{GracePeriod: metav1.Duration{Duration: time.Minute}}), []reading{size(1, 1), size(1, 7)}, "[]"},
		"and a fight":                        {Restraint{Bouts: fight}, []reading{size(1, 1), size(1, 7)}, "[]"},
		"an edit lands under a hold":         {held, []reading{size(1, 1), size(2, 1)}, "[size]"},
		"also of the drifted field":          {held, []reading{size(1, 1), size(1, 7), size(2, 7)}, "[size]"},
		"also when one read finds both":      {held, []reading{size(1, 1), size(2, 7), size(2, 7)}, "[size]"},
		"an ignored field takes no edit":     {policy(drift.Policy{IgnoreFields: []string{"size"}}), []reading{size(1, 1), size(2, 1)}, "[]"},
		"an undeclared change is left":       {Restraint{}, []reading{size(1, 1), extra("rules", []any{"a"})}, "[]"},
		"unless it is to be reverted":        {reverting, []reading{size(1, 1), extra("rules", []any{"a"}), extra("rules", []any{"a", "b"})}, "[rules]"},
		"as is a foreign tag":                {reverting, []reading{size(1, 1), extra("tags", fields{"aws:stack": "a", "b": "c"})}, "[tags.b]"},
		"but no immutable field":             {reverting, []reading{extra("zone", "a"), extra("zone", "b")}, "[]"},
		"and never protection from deletion": {reverting, []reading{size(1, 1), extra("protected", true)}, "[]"},
		"nor what has been undone":           {reverting, []reading{size(1, 1), extra("rules", []any{"a"}), size(1, 1)}, "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			step := Plan(afterReadings(test.restraint, test.readings...))
			updated := []string{}
			for _, change := range step.Changes {
				updated = append(updated, change.Field)
			}
			if fmt.Sprint(updated) != test.updated || (step.Action == Update) != (len(updated) > 0) {
				t.Errorf("the plan is to %s %v, want %s", step.Action, updated, test.updated)
			}
		})
	}
}

func TestAnUpdateCarriesTheHotfixAlong(t *testing.T) {
	facts := afterReadings(Restraint{Hold: &drift.Hold{}},
		reading{fields{"size": 1, "protected": false}, fields{"size": 1}},
		reading{fields{"size": 1, "protected": true}, fields{"size": 7}})
	if got := drift.Show(facts.Target(Plan(facts))); got != `{"protected":true,"size":7}` {
		t.Errorf("the update would leave %s", got)
	}
}

func TestAReleaseAnswersThePolicyAndNotAHold(t *testing.T) {
	restraint := Restraint{Policy: drift.Policy{Vanished: drift.Wait}}
	reason := func(released bool) Reason { return restraint.SparesVanished(noon, released, everything, noon).Reason }
	got := []Reason{reason(false), reason(true)}
	restraint.Hold = &drift.Hold{}
	if got = append(got, reason(true)); !slices.Equal(got, []Reason{AwaitingRelease, "", Held}) {
		t.Errorf("the reasons are %q", got)
	}
}
