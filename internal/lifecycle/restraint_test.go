package lifecycle

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

var restraints = map[string]Restraint{
	"a hold":         {Hold: &drift.Hold{Until: noon.Add(time.Hour)}},
	"report-only":    {Policy: drift.Policy{Mode: drift.Report}},
	"a grace period": {Policy: drift.Policy{GracePeriod: metav1.Duration{Duration: time.Hour}}},
}

// story follows one resource from rest, through reads and the updates that they lead to.
type story struct {
	Facts
	recorded int
}

func atRest(declared fields) *story {
	return &story{Facts: Facts{Now: noon, Kind: named, Policies: everything, Want: declared, State: State{ID: "id", Seen: true}, Found: &observation{State: declared}}}
}

func (s *story) read(phase executors.Phase, have fields) Step {
	last := s.Found.State
	s.Now, s.Found = s.Now.Add(time.Minute), &observation{ID: "id", Phase: phase, State: have}
	noticed := s.Notice(last, slices.Sorted(maps.Keys(s.Want)))
	s.State.Note(noticed)
	s.recorded += len(noticed.Changes)
	step := Plan(s.Facts)
	if step.Action == Update {
		s.State.Sending(step)
		s.State.Sent(step, s.Now)
	}
	return step
}

func TestAHotfixJustAfterAWriteIsRecordedAndLeft(t *testing.T) {
	for name, restraint := range restraints {
		for write, c := range map[string]struct{ want, first, meanwhile, hotfix, recorded int }{
			"a repair that a read has shown": {1, 7, 1, 7, 2},
			"a repair that none has":         {1, 7, 7, 8, 2},
			"an edit":                        {2, 1, 2, 7, 1},
		} {
			s := atRest(fields{"size": 1})
			s.Want = fields{"size": c.want}
			s.read(executors.Available, fields{"size": c.first})
			s.Restraint = restraint
			s.read(executors.Modifying, fields{"size": c.meanwhile})
			if step := s.read(executors.Available, fields{"size": c.hotfix}); step.Action != Rest || s.recorded != c.recorded {
				t.Errorf("%s, after %s: the plan is to %s, with %d changes recorded", name, write, step.Action, s.recorded)
			}
		}
	}
}

func TestAnEditThatIsTakenBackWhileItLandsIsNoHotfix(t *testing.T) {
	s := atRest(fields{"size": 1})
	s.Restraint, s.Want = restraints["a hold"], fields{"size": 2}
	s.read(executors.Available, fields{"size": 1})
	s.Want = fields{"size": 1}
	s.read(executors.Modifying, fields{"size": 1})
	if step := s.read(executors.Available, fields{"size": 2}); step.Action != Update || s.recorded != 0 {
		t.Errorf("the plan is to %s, with %d changes recorded", step.Action, s.recorded)
	}
}

func TestADeletionLeavesProtectionThatIsSpared(t *testing.T) {
	on, off := fields{"protected": true}, fields{"protected": false}
	all := maps.Clone(restraints)
	all["an ignored field"] = Restraint{Policy: drift.Policy{IgnoreFields: []string{"protected"}}}
	for name, restraint := range all {
		for _, seenBefore := range []bool{true, false} {
			s := atRest(off)
			if s.Restraint = restraint; seenBefore {
				s.read(executors.Available, on)
			}
			s.Deleting = true
			for range 2 {
				if step := s.read(executors.Available, on); step.Action != Delete || !strings.Contains(step.Message, "leaves protected") {
					t.Errorf("%s, seen before %v: the plan is %+v", name, seenBefore, step)
				}
			}
			if s.Restraint = (Restraint{}); s.read(executors.Available, on).Action != Update {
				t.Errorf("the protection outlasts %s", name)
			}
		}

		s := atRest(on)
		s.Restraint, s.Deleting = restraint, true
		if step := s.read(executors.Available, off); step.Action != Fail {
			t.Errorf("%s: the plan is to %s what is declared as protected", name, step.Action)
		}
	}
	for name, restraint := range restraints {
		s := atRest(on)
		s.Restraint, s.Deleting, s.Want = restraint, true, off
		if step := s.read(executors.Available, on); step.Action != Update {
			t.Errorf("%s holds up an edit: the plan is to %s", name, step.Action)
		}
	}
}
