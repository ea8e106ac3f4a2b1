package lifecycle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"pgregory.net/rapid"
)

// record is what the store holds. A crash loses all else.
type record struct {
	State State
	// Last is the latest observation, and Wanted the fields that were wanted then.
	Last     fields
	Wanted   []string
	Twins    []string
	Released bool
	// Orphaned says that the policies kept the resource.
	Orphaned bool
}

// fault is what goes wrong with one call or one write to the store.
type fault string

const (
	none      fault = ""
	crash     fault = "crash"
	refused   fault = "refused"
	lostCall  fault = "lost call"
	lostReply fault = "lost reply"
	// frozen is a create that lands at any later time.
	frozen fault = "frozen"
)

// executor takes the planner's steps in the order of services/internal/executor, and must be kept
// in step with it. Each method says whether the pass goes on.
type executor struct {
	*world
	record
	crashed bool
}

func (w *world) pass() {
	e := &executor{world: w, record: w.load()}
	switch {
	case e.Released:
		return
	case w.deleting && (!w.policies.Delete || !e.State.Bound()):
		e.Released, e.Orphaned = true, !w.policies.Delete
	case w.deleting || e.State.Rename(w.annotation):
		for range 6 {
			if found, ok := e.look(); !ok || !e.step(found) {
				break
			}
		}
	}
	e.save()
}

func (w *world) load() (r record) {
	if err := json.Unmarshal(w.stored, &r); err != nil {
		w.t.Fatal(err)
	}
	return r
}

func (w *world) fault(possible ...fault) fault {
	if !w.faulty || rapid.IntRange(0, 3).Draw(w.t, "luck") < 3 {
		return none
	}
	return rapid.SampledFrom(possible).Draw(w.t, "fault")
}

func (e *executor) save() bool {
	if e.crashed = e.crashed || e.fault(crash) == crash; !e.crashed {
		e.stored, _ = json.Marshal(e.record)
	}
	return !e.crashed
}

func (e *executor) want() fields { return Desire(e.kind, e.declared, e.State, me) }

func (e *executor) look() (*observation, bool) {
	id := cmp.Or(e.State.ID, e.State.Named)
	if e.kind.Find == nil {
		id = cmp.Or(id, e.State.Intent.ID, fixedName)
	}
	return Choose(e.State, e.read(id, e.lag()))
}

func (e *executor) step(found *observation) bool {
	facts := Facts{Now: e.now, Kind: e.kind, Policies: e.policies, State: e.State, Deleting: e.deleting, Want: e.want(), Owner: me, Found: found}
	facts.Restraint = e.restraint
	bound := found != nil && e.State.ID != "" && !facts.Replaced()
	if bound {
		e.State.Note(facts.Notice(e.Last, e.Wanted))
		facts.State = e.State
	}
	step := Plan(facts)
	e.t.Logf("%s: found %v: %s %s", e.now.Sub(noon), found, step.Action, step.Message)
	if bound {
		e.State.Observe(found)
		e.Last, e.Wanted = found.State, slices.Sorted(maps.Keys(facts.Want))
	}
	switch step.Action {
	case Rest:
		if len(step.Changes) == 0 {
			e.State.Converged(e.kind, e.declared)
		}
		e.State.Fresh = false
		e.settleTwins()
	case Fail:
		e.State.Write.Digest = ""
	case Doubt:
		e.State.Doubt(e.now)
		return e.step(found)
	case Recover, Adopt:
		e.State.Bind(found.ID, step.Action == Recover)
		return e.step(found)
	case Forget:
		e.State.Unbind()
		e.Twins = nil
	case Create:
		if e.Last != nil && e.restraint.SparesVanished(time.Time{}, false, e.policies, e.now).Reason != "" {
			return false
		}
		return e.create()
	case Update, Delete:
		if e.deleting && e.restraint.Hold != nil {
			return false
		}
		return e.mutate(step)
	case Release:
		e.settleTwins()
		e.Released = true
	}
	return false
}

func (e *executor) create() bool {
	e.serial++
	id, asked := fmt.Sprint("id-", e.serial), ""
	if e.kind.Find == nil {
		id, asked = fixedName, fixedName
	}
	e.State.Intend(fmt.Sprint("token-", e.serial), asked)
	e.State.Declaring(e.kind, e.declared)
	if !e.save() {
		return false
	}
	e.aboutTo(Create, nil)
	want := maps.Clone(e.want())
	if e.kind.TagsFollowCreate || e.kind.Tag == nil {
		delete(want, "tags")
	}
	land := func() bool {
		free := e.get(id) == nil
		if free {
			e.add(id, false, want)
		}
		return free
	}
	fault := e.fault(refused, lostCall, lostReply, frozen)
	switch {
	case fault == frozen && e.kind.Find != nil:
		e.late, e.froze, e.crashed = append(e.late, land), true, true
	case fault == none && land():
		e.State.CreateSucceeded(id, e.now)
		return e.save()
	case fault == none, fault == refused:
		e.State.CreateRefused()
	case fault == lostReply:
		land()
		fallthrough
	default:
		e.State.Doubt(e.now)
	}
	return false
}

func (e *executor) mutate(step Step) bool {
	e.State.Declaring(e.kind, e.declared)
	e.State.Sending(step)
	if !e.save() {
		return false
	}
	target := e.get(e.State.ID)
	e.aboutTo(step.Action, target)
	fault := e.fault(refused, lostReply)
	switch {
	case fault == refused, target == nil && step.Action == Update:
		return false
	case step.Action == Update:
		e.change(target, step.Changes...)
	case target != nil:
		e.remove(target)
	}
	if fault == none {
		e.State.Sent(step, e.now)
	}
	return e.save() && fault == none
}

// settleTwins runs at every rest, where the real one waits for a sweep's hint.
func (e *executor) settleTwins() {
	if e.kind.Find == nil || !e.State.Intent.Doubted {
		return
	}
	remove, report := Twins(e.kind, e.policies, e.State, e.read("", e.lag()))
	for _, twin := range remove {
		if target := e.get(twin.ID); target != nil {
			e.aboutToRemoveTwin(target, e.State)
			e.remove(target)
		}
	}
	e.Twins = nil
	for _, twin := range report {
		e.Twins = append(e.Twins, twin.ID)
	}
}

// lag is how old the next read is. The slow kind always lags by nearly its whole window. Others
// go back and forth, within the shorter window that the planner allows a resource it has seen.
func (w *world) lag() time.Duration {
	if w.kind.Consistency > 0 {
		return w.kind.Consistency - time.Second
	}
	if !w.faulty {
		return 0
	}
	return rapid.SampledFrom([]time.Duration{0, time.Second, seenConsistency - time.Second}).Draw(w.t, "lag")
}
