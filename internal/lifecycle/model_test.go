package lifecycle

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
)

const fixedName = "db"

var kinds = map[string]*executors.Kind{"named": named, "tagged late": taggedLate, "untagged": untagged, "numbered": numbered, "numbered with data": numberedData}

// world is one object, its store and its cloud.
type world struct {
	cloud
	t      *rapid.T
	kind   *executors.Kind
	faulty bool
	serial int
	stored []byte

	declared   fields
	policies   Policies
	annotation string
	deleting   bool
	restraint  Restraint

	// late holds the creates of frozen replicas.
	late  []func() bool
	froze bool
}

func TestThePlannerIsSafeAndConverges(t *testing.T) {
	for name, kind := range kinds {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			w := newWorld(t, kind)
			for _, what := range rapid.SliceOfN(rapid.SampledFrom(happenings), 6, 40).Draw(t, "story") {
				t.Log(what)
				w.happen(what)
				w.pass()
				if !w.froze && len(w.ours()) > 1 {
					t.Fatal("there are two resources, and no replica froze")
				}
			}
			w.calm()
			w.checkOutcome()
		}))
	}
}

func newWorld(t *rapid.T, kind *executors.Kind) *world {
	w := &world{t: t, kind: kind, faulty: true, stored: []byte("{}"), declared: fields{"size": int64(1)}}
	w.now, w.policies = noon.Add(-time.Hour), everything
	switch rapid.SampledFrom([]string{"nothing", "nothing", "nothing", "a stranger", "a rival", "one to adopt"}).Draw(t, "already there") {
	case "one to adopt":
		w.annotation = fixedName
		fallthrough
	case "a stranger":
		w.add(fixedName, true, fields{"size": int64(9)})
	case "a rival":
		w.add(fixedName, true, fields{"size": int64(9), "tags": fields{executors.OwnerTag: "other"}})
	}
	w.now = noon
	return w
}

var happenings = []string{"nothing", "a moment", "a moment", "a while", "a while", "an edit", "meddling", "removal", "takeover", "thaw", "policies", "restraint", "deletion"}

func (w *world) happen(what string) {
	bound := w.get(w.load().State.ID)
	rarely := func() bool { return rapid.IntRange(0, 2).Draw(w.t, "really") == 2 }
	switch {
	case what == "a moment":
		w.now = w.now.Add(3 * time.Second)
	case what == "a while":
		w.now = w.now.Add(21 * time.Second)
	case what == "an edit":
		w.declared = fields{"size": rapid.Int64Range(1, 2).Draw(w.t, "size")}
		if w.kind.Tag != nil && rapid.Bool().Draw(w.t, "tagged") {
			w.declared["tags"] = fields{"team": "a"}
		}
	case what == "meddling" && bound != nil:
		w.change(bound, drift.Change{Field: "size", Declared: int64(7)})
	case what == "removal" && bound != nil && rarely():
		w.remove(bound)
	case what == "takeover" && bound != nil && w.kind.Find == nil && w.kind.Tag != nil && rarely():
		// No planner can help a write that races with the swap, so reads get time to show it.
		w.remove(bound)
		w.add(bound.id, true, fields{"size": int64(9), "tags": fields{executors.OwnerTag: "other"}})
		w.now = w.now.Add(time.Minute)
	case what == "thaw":
		w.thaw()
	case what == "policies":
		w.policies = rapid.SampledFrom([]Policies{everything, everything, {}, {Create: true, Update: true}, {Create: true, Delete: true}}).Draw(w.t, "policies")
	case what == "restraint":
		w.restraint = rapid.SampledFrom([]Restraint{
			{}, {Hold: &drift.Hold{}}, {Policy: drift.Policy{Mode: drift.Report}}, {Policy: drift.Policy{IgnoreFields: []string{"size"}, Vanished: drift.Wait}},
		}).Draw(w.t, "restraint")
	case what == "deletion" && rarely():
		w.deleting = true
	}
}

func (w *world) thaw() {
	for _, land := range w.late {
		land()
	}
	w.late = nil
}

// calm ends the faults and gives the planner time.
func (w *world) calm() {
	w.restraint = Restraint{}
	w.faulty = false
	w.thaw()
	for range 8 {
		w.now = w.now.Add(time.Minute)
		w.pass()
	}
}

// aboutTo holds each call to what the user has allowed.
func (w *world) aboutTo(action Action, target *thing) {
	allowed := map[Action]bool{Create: w.policies.Create && !w.deleting, Update: w.policies.Update, Delete: w.policies.Delete && w.deleting}
	if !allowed[action] {
		w.t.Fatalf("sent %s with policies %+v and deletion request %v", action, w.policies, w.deleting)
	}
	if target != nil && target.foreign && target.id != w.annotation {
		w.t.Fatalf("sent %s to someone else's resource", action)
	}
}

func (w *world) aboutToRemoveTwin(twin *thing, state State) {
	if twin.foreign || twin.id == state.ID || w.kind.HoldsData || !w.policies.Delete {
		w.t.Fatalf("removed %+v as a twin", twin)
	}
}

func (w *world) checkOutcome() {
	end := w.load()
	if w.deleting {
		if !end.Released {
			w.t.Fatal("the object never went")
		}
		// A frozen create may land after the object has gone, where nothing can know of it.
		if !end.Orphaned && !w.froze && len(w.ours()) > 0 {
			w.t.Fatal("the object went and its resource stayed")
		}
		return
	}
	for _, made := range w.ours() {
		if made.id != end.State.ID && !slices.Contains(end.Twins, made.id) {
			w.t.Fatalf("nothing knows of %s: %+v", made.id, end)
		}
	}
	occupant := w.get(fixedName)
	blocked := w.annotation == "" && w.kind.Find == nil && occupant != nil && occupant.foreign ||
		w.annotation != "" && w.kind.Find != nil && occupant == nil
	if blocked || !w.policies.Create || !w.policies.Update {
		return
	}
	bound := w.get(end.State.ID)
	if bound == nil || !end.State.Usable() {
		w.t.Fatalf("there is no usable resource: %+v", end)
		return
	}
	have := bound.at(w.now)
	if have["size"] != w.declared["size"] || drift.Tags(have)["team"] != drift.Tags(w.declared)["team"] {
		w.t.Fatalf("the cloud has %v for %v", have, w.declared)
	}
	writes, stored := len(bound.history), string(w.stored)
	if w.calm(); len(bound.history) != writes || string(w.stored) != stored {
		w.t.Fatal("something was written at rest")
	}
}
