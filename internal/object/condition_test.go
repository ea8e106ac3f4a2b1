package object

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func settled() *Object {
	o := &Object{}
	o.SetGeneration(1)
	SetConditions(o, noon, True(Ready, ReasonAvailable), True(Synced, ReasonSuccess))
	return o
}

func TestSayingTheSameLaterChangesNothing(t *testing.T) {
	o := settled()
	SetSynced(o, noon.Add(time.Hour), True(Synced, ReasonSuccess), false)
	if diff := cmp.Diff(settled(), o); diff != "" {
		t.Errorf("an object at rest would be written:\n%s", diff)
	}
}

func TestAnEditUnsettlesUntilBothConditionsAreRenewed(t *testing.T) {
	o := settled()
	o.SetGeneration(2)
	for _, condition := range []Condition{True(Synced, ReasonSuccess), True(Ready, ReasonAvailable)} {
		if Settled(o) {
			t.Errorf("settled before %s was renewed", condition.Type)
		}
		SetConditions(o, noon, condition)
	}
	if !Settled(o) {
		t.Error("not settled")
	}
}

func TestStalledIsPresentOnlyWhileTrue(t *testing.T) {
	o := settled()
	SetSynced(o, noon.Add(time.Hour), False(Synced, ReasonError, "no"), true)
	if !Holds(o, Stalled) || FindCondition(o, Stalled).Message != "no" || !FindCondition(o, Synced).LastTransitionTime.After(noon) {
		t.Errorf("got %v", Conditions(o))
	}
	SetSynced(o, noon, False(Synced, ReasonWaiting, "soon"), false)
	if FindCondition(o, Stalled).Type != "" {
		t.Errorf("got %v", Conditions(o))
	}
}

func TestALongMessageIsCutBetweenCharacters(t *testing.T) {
	o := settled()
	SetConditions(o, noon, False(Synced, ReasonError, strings.Repeat("名", 2*maxMessage)))
	if got := FindCondition(o, Synced).Message; got != strings.Repeat("名", maxMessage)+"…" {
		t.Errorf("got %d bytes", len(got))
	}
}
