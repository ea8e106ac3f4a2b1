package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lineage"
	"github.com/kedge/kedge/internal/object"
)

var (
	noon     = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)
	boxes    = &client.Resource{GroupVersionKind: schema.GroupVersionKind{Group: "a.test", Version: "v1", Kind: "Box"}, Categories: []string{"composite"}, Namespaced: true}
	isReady  = object.True(object.Ready, object.ReasonAvailable)
	isSynced = object.True(object.Synced, object.ReasonSuccess)
)

// shelf holds Boxes by name.
type shelf map[string]*object.Object

func (s shelf) put(name string, children []string, conditions ...object.Condition) *object.Object {
	o := &object.Object{Object: map[string]any{}}
	o.SetGroupVersionKind(boxes.GroupVersionKind)
	o.SetName(name)
	o.SetGeneration(1)
	var refs []any
	for _, child := range children {
		refs = append(refs, map[string]any{"apiVersion": "a.test/v1", "kind": "Box", "name": child})
	}
	object.Set(o, refs, "spec", "crossplane", "resourceRefs")
	object.SetConditions(o, noon, conditions...)
	s[name] = o
	return o
}

func (s shelf) look(ref client.Ref) (*object.Object, bool) { return s[ref.Name], true }

func (s shelf) tree() *lineage.Node {
	return lineage.Grow(boxes.Ref("team", "top"), client.Resources{boxes}, s.look)
}

func TestStatesInWords(t *testing.T) {
	unsynced := func(reason string) object.Condition { return object.False(object.Synced, reason, "why") }
	stuck := object.Condition{Type: object.Stalled, Status: "True", Message: "why"}
	for _, c := range []struct {
		conditions []object.Condition
		want       object.Standing
	}{
		{nil, object.Standing{Level: object.Unseen, Word: "Pending"}},
		{[]object.Condition{isReady, isSynced}, object.Standing{Level: object.Well, Word: "Ready"}},
		{[]object.Condition{object.False(object.Ready, object.ReasonCreating, "soon"), isSynced}, object.Standing{Level: object.UnderWay, Word: "Creating", Message: "soon"}},
		{[]object.Condition{isReady, unsynced(object.ReasonUpdating)}, object.Standing{Level: object.UnderWay, Word: "Updating", Message: "why"}},
		{[]object.Condition{unsynced(object.ReasonWaiting)}, object.Standing{Level: object.UnderWay, Word: "Waiting", Message: "why"}},
		{[]object.Condition{unsynced(object.ReasonPaused)}, object.Standing{Level: object.Resting, Word: "Paused", Message: "why"}},
		{[]object.Condition{isReady, unsynced(object.ReasonError)}, object.Standing{Level: object.Failing, Word: "Failing", Message: "why"}},
		{[]object.Condition{unsynced(object.ReasonError), stuck}, object.Standing{Level: object.Stuck, Word: "Stalled", Message: "why"}},
	} {
		o := shelf{}.put("a", nil, c.conditions...)
		if got := object.StandingOf(o, true); got != c.want {
			t.Errorf("%v: got %+v, want %+v", c.conditions, got, c.want)
		}
		if o.SetGeneration(2); object.StandingOf(o, true).Word != "Pending" {
			t.Errorf("%v: a new spec is %s", c.conditions, object.StandingOf(o, true))
		}
	}
}

func TestTheTreeShowsTheLowestCauseAndSurvivesALoop(t *testing.T) {
	s := shelf{}
	s.put("top", []string{"left", "right", "absent"}, object.False(object.Synced, object.ReasonError, "a part failed"))
	s.put("left", []string{"leaf", "top"}, object.False(object.Synced, object.ReasonWaiting, "for right"))
	s.put("leaf", nil, isReady, isSynced)
	s.put("right", nil, object.False(object.Synced, object.ReasonError, "denied\x1b[2J\nfor good"))
	if cause := s.tree().RootCause(); cause.Name != "right" {
		t.Errorf("the root cause is %s", cause.Name)
	}
	var out strings.Builder
	new(table).print(&out, treeRows(s.tree(), "", "")...)
	want := `Box/top          -      False   Failing: a part failed
├─ Box/left      -      False   Waiting: for right
│  └─ Box/leaf   True   True    Ready
├─ Box/right     -      False   Failing: denied�[2J for good
└─ Box/absent    -      -       Pending: it does not exist yet
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestSymptomsGiveWayToTheirCause(t *testing.T) {
	waiting := func(message string) object.Condition {
		return object.False(object.Synced, object.ReasonWaiting, message)
	}
	s := shelf{}
	s.put("top", []string{"new", "a", "ab"}, waiting("Box team/ab: waiting for a key"))
	s.put("new", nil)
	s.put("a", nil, waiting("waiting for Box team/ab, which is not ready"))
	s.put("ab", nil, waiting("waiting for a key"))
	tree := s.tree()
	if cause := tree.RootCause(); cause.Name != "ab" || cause.OwnState().String() != "Waiting for a key" {
		t.Errorf("the root cause is %s: %s", cause.Name, cause.OwnState())
	}
	if own := tree.OwnState().String(); own != "Waiting" {
		t.Errorf("the top repeats its part: %s", own)
	}
	s.put("top", []string{"a"}, object.False(object.Synced, object.ReasonError, "Box team/a: the patch failed"))
	if own := s.tree().OwnState().Message; own == "" {
		t.Error("the top's own failure is hidden")
	}
}

func TestWaitingIsNotFooledByAnOldCopy(t *testing.T) {
	s := shelf{}
	applied := s.put("top", []string{"part"}, isReady, isSynced).DeepCopy()
	applied.SetGeneration(2)
	part := s.put("part", nil, isSynced)
	judge := allSettled([]found{{boxes.Ref("team", "top"), applied}}, client.Resources{boxes})
	reached := func() bool {
		reports, complete := judge(s.look)
		return complete && len(atLeast(object.Unseen, reports)) == 0
	}
	if reached() {
		t.Error("the last generation passed for the applied one")
	}
	s["top"].SetGeneration(2)
	if object.SetConditions(s["top"], noon, isReady, isSynced); reached() {
		t.Error("a part that is not ready passed")
	}
	if object.SetConditions(part, noon, isReady); !reached() {
		t.Error("a settled tree did not pass")
	}
	delete(s, "top")
	if reports, _ := judge(s.look); len(atLeast(object.Stuck, reports)) != 1 {
		t.Errorf("a deleted object is still waited for: %v", reports)
	}
}

func TestProgressPrintsOnlyChanges(t *testing.T) {
	var out strings.Builder
	p := &progress{out: &out, began: noon, printed: map[string]object.Standing{}}
	creating, ready := object.Standing{Level: object.UnderWay, Word: "Creating", Message: "soon"}, object.Standing{Level: object.Well, Word: "Ready"}
	p.show(noon, []report{{"a", "Box/a", creating}, {"b", "Box/long", ready}})
	p.show(noon.Add(61500*time.Millisecond), []report{{"a", "Box/a", ready}, {"b", "Box/long", ready}})
	want := "   0.0s  Box/a     Creating: soon\n   0.0s  Box/long  Ready\n  61.5s  Box/a     Ready\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestDriftTable(t *testing.T) {
	var out strings.Builder
	new(table).print(&out, driftRows([]drift.Record{{
		Object: events.ObjectRef{Kind: "Box", Namespace: "team", Name: "a"}, Actor: "eve\x1b", FoundBy: drift.ByEvent, Status: drift.Repaired,
		ChangedAt: noon.Add(-3 * time.Second), DetectedAt: noon, RepairedAt: noon.Add(250 * time.Millisecond),
		Fields: []drift.Change{
			{Field: "size", Declared: "small", Actual: "large"},
			{Field: "ports", Declared: []any{80, 443}, Actual: []any{22, 443}},
			{Field: "order", Declared: []any{1, 2}, Actual: []any{2, 1}},
			{Field: "tags.x", Actual: "y", Undeclared: true},
		},
	}, {
		Object: events.ObjectRef{Kind: "Box", Name: "b"}, FoundBy: drift.BySweep, Status: drift.Open, DetectedAt: noon,
		Fields: []drift.Change{{Field: drift.Existence, Declared: true, Actual: false}},
	}}, noon.Add(time.Minute))...)
	want := `AGE   OBJECT       ACTOR     FOUND BY         STATUS              CHANGE
60s   team/Box/a   eve�      event after 3s   repaired in 250ms   size: "small" → "large"
                                                                  ports: added 22
                                                                  ports: removed 80
                                                                  order: [1,2] → [2,1]
                                                                  tags.x (undeclared): unset → "y"
60s   Box/b        unknown   sweep            open                deleted from the cloud
`
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestErrorsKeepTheirLinesAndLoseTheirEscapes(t *testing.T) {
	var out strings.Builder
	printError(&out, errors.New("one\x1b[1m\ntwo"))
	printError(&out, errReported)
	if want := "error: one�[1m\ntwo\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
