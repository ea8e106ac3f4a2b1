package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

const (
	defaultConsistency = 15 * time.Second
	// seenConsistency is how long after a write a resource that reads have already found may
	// seem to be missing. It applies only where a wrong guess is harmless: a second create under
	// the same name is refused.
	seenConsistency = 10 * time.Second
)

const createInDoubt = "waiting to see whether an interrupted create went through"

// Facts is all that a decision rests on.
type Facts struct {
	Now       time.Time
	Kind      *executors.Kind
	Policies  Policies
	Restraint Restraint
	State     State
	// Deleting says that the object bears a stored deletion request.
	Deleting bool
	// Want is the result of Desire, and Owner the value of the resource's owner tag.
	Want  executors.Fields
	Owner string
	// Found is what a successful read or look has just returned. Nil is a direct not-found.
	Found           *executors.Observation[executors.Fields]
	PasswordChanged bool
	// Alerted says that an audit event has reported someone else's change since our last write.
	Alerted bool
	// Initial are the fields and tags that were given a starting value, and so are expected to move.
	Initial []string
	// Parted are the fields that other objects declare parts of, and so are never reverted.
	Parted []string
}

// Action is what a step does.
type Action string

// The actions.
const (
	Rest    Action = "rest"    // the resource is as it should be
	Wait    Action = "wait"    // read again soon
	Fail    Action = "fail"    // show Message, and read again after a backoff
	Stall   Action = "stall"   // show Message, and do nothing until something is changed
	Doubt   Action = "doubt"   // record that a create's outcome is unknown
	Recover Action = "recover" // bind a resource that kedge made
	Adopt   Action = "adopt"   // bind a resource that a user named
	Forget  Action = "forget"  // unbind a resource that has vanished
	Create  Action = "create"
	Update  Action = "update"
	Delete  Action = "delete"
	Release Action = "release" // let the object go
)

// Step is the next thing to do.
type Step struct {
	Action Action
	// Message, on a Delete, is advice to show if the cloud refuses it.
	Message string
	// Changes are what an Update changes. Other steps carry the differences they leave standing.
	Changes []drift.Change

	plannedAt time.Time
	// specs stand for what the spec says of each field that an Update changes.
	specs map[string]string
}

func (s Step) digest() string { return digest.Of(s.Action, s.Changes) }

// Plan returns the next step.
func Plan(f Facts) Step {
	switch {
	case f.Deleting && !f.Policies.Delete:
		return Step{Action: Release}
	case f.State.ID == "" && f.Found == nil:
		return planAbsent(f)
	case f.State.ID == "":
		return planUnbound(f)
	case f.Found == nil:
		return planMissing(f)
	case f.Replaced():
		return f.leaveAlone("now belongs to a resource that this object did not make", "delete this object, which will not touch it, and declare it again")
	case f.Deleting:
		return planDeletion(f)
	default:
		return planUpdate(f)
	}
}

// planAbsent handles an object that has no resource, where a look has found none.
func planAbsent(f Facts) Step {
	switch {
	case f.State.Intent.InFlight:
		return Step{Action: Doubt}
	case f.State.Intent.Doubted && f.readsMayLag():
		return Step{Action: Wait, Message: createInDoubt}
	case InDoubt(f.Kind, f.State):
		return Step{Action: Fail, Message: "a create was interrupted, and nothing shows whether it made the resource, so no second one is sent"}
	case f.Deleting:
		return Step{Action: Release}
	}
	if obstacle := f.createObstacle(); obstacle != "" {
		return Step{Action: Fail, Message: obstacle}
	}
	return Step{Action: Create}
}

// InDoubt reports whether a create may have made a resource that a look would miss. A bridged kind
// whose id the cloud picks can be found only by a tag, in an index that is neither complete nor current.
func InDoubt(kind *executors.Kind, state State) bool {
	return kind.Schema.Bridged && kind.Find != nil && state.ID == "" && state.Intent.Doubted && state.Intent.Token != ""
}

func (f Facts) createObstacle() string {
	subject := "the resource"
	if f.State.Named != "" {
		subject = fmt.Sprintf("%q", f.State.Named)
	}
	missing := model.MissingFields(&f.Kind.Schema, f.Want)
	switch {
	case !f.Policies.Create:
		return subject + " does not exist in the cloud, and spec.managementPolicies does not allow Create"
	case f.State.Named != "" && f.Kind.Find != nil:
		return subject + " does not exist in the cloud; correct the " + object.ExternalNameAnnotation + " annotation, or remove it to have a new resource made"
	case len(missing) > 0:
		return subject + " does not exist in the cloud, and creating it needs spec.forProvider." + strings.Join(missing, ", spec.forProvider.")
	}
	return ""
}

// planUnbound handles a resource that a look found before the object had one.
func planUnbound(f Facts) Step {
	owner, intent := f.foundOwner(), drift.Tags(f.Found.State)[executors.IntentTag]
	cannotBearTag := f.Kind.Tag == nil || f.Kind.TagsFollowCreate && owner == ""
	switch {
	case f.State.Intent.InFlight:
		// This starts the wait for lagging reads. Without it, the next one to miss a resource that
		// was made just before a crash would have it made again.
		return Step{Action: Doubt}
	case intent != "" && intent != f.State.Intent.Token && f.readsMayLag():
		// This may be an old read of the resource that the create was to replace.
		return Step{Action: Wait, Message: createInDoubt}
	case owner == f.Owner, f.Kind.Find != nil && f.State.Named == "", f.State.Intent.Token != "" && cannotBearTag:
		return Step{Action: Recover}
	case f.Deleting:
		// Never having been adopted, it is not ours to delete.
		return f.letGoOfStranger()
	case f.State.Named != "", f.Kind.Overwrites(f.Want):
		return Step{Action: Adopt}
	}
	name := f.Found.ID
	if f.Kind.NameInID {
		name = externalName(f.Found)
	}
	return f.leaveAlone("already exists and was not made by this object",
		"choose another name, or adopt it with the annotation "+object.ExternalNameAnnotation+": "+name)
}

// letGoOfStranger ends the deletion of an object whose name leads to someone else's resource. Just
// after a create, that may be an old read of what had the name before ours.
func (f Facts) letGoOfStranger() Step {
	if f.readsMayLag() {
		return Step{Action: Wait, Message: "the cloud shows another resource under this name; its reads may be lagging a recent write"}
	}
	return Step{Action: Release}
}

func (f Facts) leaveAlone(why, advice string) Step {
	if f.Deleting {
		return f.letGoOfStranger()
	}
	return Step{Action: Fail, Message: fmt.Sprintf("%q %s, so it is left alone; %s", f.Found.ID, why, advice)}
}

// Replaced reports whether the name of a resource that kedge made has passed to another one.
func (f Facts) Replaced() bool {
	if !f.State.Created || f.State.Named != "" || f.Kind.Find != nil || f.foundOwner() == f.Owner {
		return false
	}
	return f.foundOwner() != "" || f.State.Seen && externalName(f.Found) != f.State.ExternalName
}

// planMissing handles a direct not-found for a bound resource.
func planMissing(f Facts) Step {
	switch {
	case f.readsMayLag() && !f.deleteSent():
		return Step{Action: Wait, Message: "the cloud does not show the resource; its reads may be lagging a recent write"}
	case f.Deleting:
		return Step{Action: Release}
	}
	return Step{Action: Forget, Changes: []drift.Change{{Field: drift.Existence, Declared: true, Actual: false}}}
}

func (f Facts) deleteSent() bool { return f.State.Write.Digest == Step{Action: Delete}.digest() }

func planDeletion(f Facts) Step {
	if f.Kind.Lingers && f.deleteSent() {
		return Step{Action: Release}
	}
	if f.Found.Phase == executors.Deleting {
		return Step{Action: Wait, Message: f.progress()}
	}
	if !f.Policies.Update {
		return f.unlessJustSent(Step{Action: Delete})
	}
	var due []drift.Change
	var advice string
	for _, guard := range f.guards() {
		switch {
		case !f.spared(guard) && !f.Restraint.Policy.Ignores(guard.Field):
			due = append(due, guard)
		case guard.Declared == true:
			// It may not be put back, so the cloud would not refuse what the spec forbids.
			return Step{Action: Fail, Message: fmt.Sprintf(
				"spec.forProvider.%s is true, so it is not deleted, though someone has turned that off in the cloud; set it to false to go on", guard.Field)}
		default:
			advice = fmt.Sprintf("kedge leaves %s as it is in the cloud, because of a DriftPolicy; "+
				"turn it off there or change the policy, or keep the resource with deletionPolicy: Orphan", guard.Field)
		}
	}
	if len(due) > 0 {
		return f.unlessJustSent(Step{Action: Update, Changes: due})
	}
	return f.unlessJustSent(Step{Action: Delete, Message: advice})
}

// guards returns the differences in the fields that protect a resource from deletion.
func (f Facts) guards() []drift.Change {
	return slices.DeleteFunc(f.Differences(), func(change drift.Change) bool {
		return !guardsDeletion(f.Kind.Schema.Fields, change.Field)
	})
}

// guardsDeletion reports whether a dotted field, or an object around it, has that trait.
func guardsDeletion(fields []schemas.Field, path string) bool {
	name, rest, _ := strings.Cut(path, ".")
	return slices.ContainsFunc(fields, func(field schemas.Field) bool {
		return field.Name == name && (field.GuardsDeletion || guardsDeletion(field.Fields, rest))
	})
}

func planUpdate(f Facts) Step {
	if f.Found.Phase == executors.Creating || f.Found.Phase == executors.Deleting {
		return Step{Action: Wait, Message: f.progress()}
	}
	changes, _ := f.due()
	fixed := slices.IndexFunc(changes, func(change drift.Change) bool { return change.Immutable })
	unseenTag := f.withdrawnTagLanding()
	switch {
	case f.Found.Phase == executors.Modifying:
		return Step{Action: Wait, Message: f.progress(), Changes: changes}
	case len(changes) == 0 && unseenTag != "":
		return Step{Action: Wait, Message: fmt.Sprintf("waiting to see whether the tag %q reached the cloud before it left the spec", unseenTag)}
	case len(changes) == 0 || !f.Policies.Update:
		return Step{Action: Rest, Changes: changes}
	case fixed >= 0:
		change := changes[fixed]
		return Step{Action: Stall, Changes: changes, Message: fmt.Sprintf(
			"spec.forProvider.%s cannot change after creation: it is %s in the cloud and %s in the spec; undo the edit, or declare a new resource",
			change.Field, drift.Show(mask.Value(change.Field, change.Actual)), drift.Show(mask.Value(change.Field, change.Declared)))}
	}
	return f.unlessJustSent(Step{Action: Update, Changes: changes})
}

// withdrawnTagLanding returns a tag that has left the spec and that reads may be too old to show.
// To rest now would be to forget that it is ours, and leave it in the cloud for good.
func (f Facts) withdrawnTagLanding() string {
	wanted := drift.Tags(f.Want)
	for _, key := range slices.Sorted(maps.Keys(f.State.TagsSent)) {
		if _, isWanted := wanted[key]; !isWanted && f.Now.Sub(f.State.TagsSent[key]) < f.consistency() {
			return key
		}
	}
	return ""
}

// unlessJustSent keeps a lagging read, or a field that the cloud ignores, from repeating a write
// in a tight loop.
func (f Facts) unlessJustSent(step Step) Step {
	if f.State.Write.Digest != step.digest() || f.Alerted {
		step.plannedAt, step.specs = f.Now, map[string]string{}
		for _, change := range step.Changes {
			step.specs[change.Field] = f.specOf(change.Field)
		}
		return step
	}
	if f.Now.Sub(f.State.Write.At) < f.consistency() {
		return Step{Action: Wait, Changes: step.Changes, Message: "waiting for the cloud to show the " + string(step.Action)}
	}
	message := "the cloud accepted the delete, but the resource is still there"
	if step.Action == Update {
		message = "the cloud accepted the update, but these fields still differ: " + strings.Join(f.State.Write.Fields, ", ")
	}
	return Step{Action: Fail, Changes: step.Changes, Message: message}
}

func (f Facts) readsMayLag() bool {
	window := f.consistency()
	if f.State.Seen && !f.State.Fresh && f.Kind.Find == nil && !f.Deleting {
		window = min(window, seenConsistency)
	}
	return f.Now.Sub(f.State.Write.At) < window
}

// Consistency returns how long a kind's reads may lag a write.
func Consistency(kind *executors.Kind) time.Duration {
	return cmp.Or(kind.Consistency, defaultConsistency)
}

func (f Facts) consistency() time.Duration { return Consistency(f.Kind) }

func (f Facts) foundOwner() string { return drift.Tags(f.Found.State)[executors.OwnerTag] }

func (f Facts) progress() string {
	return "the cloud reports it as " + cmp.Or(f.Found.Detail, strings.ToLower(string(f.Found.Phase)))
}
