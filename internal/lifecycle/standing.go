package lifecycle

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
)

// Standing is someone else's change that is still in the cloud. Any other difference from the
// spec is an edit, which no Restraint holds up.
type Standing struct {
	Field string `json:"field"`
	// Spec stands for what the spec said of the field. Once it says otherwise, the field is edited.
	Spec  string    `json:"spec"`
	Since time.Time `json:"since"`
	// Undeclared changes are to be reverted to what the field Was.
	Undeclared bool `json:"undeclared,omitempty"`
	Was        any  `json:"was,omitempty"`
}

// Noticed is what a read shows of other people's doings.
type Noticed struct {
	// Changes are new since the last read, and worth a record.
	Changes []drift.Change
	// Standing and Awaited replace the state's.
	Standing []Standing
	Awaited  map[string]string
	// Differences are all the ways in which the resource is not as wanted, whoever made them.
	Differences []drift.Change
}

// Note keeps what the next read is to be judged by.
func (s *State) Note(noticed Noticed) {
	s.Standing, s.Write.Awaited = noticed.Standing, noticed.Awaited
}

// Notice compares the found resource with the last observation, for which lastWanted were the
// wanted top-level fields.
func (f Facts) Notice(last executors.Fields, lastWanted []string) Noticed {
	noticed, policy := Noticed{Standing: f.State.Standing, Awaited: f.State.Write.Awaited}, f.Restraint.Policy
	inFlux := f.Found.Phase == executors.Creating || f.Found.Phase == executors.Deleting
	if !inFlux {
		noticed.Differences = append(f.Differences(), f.reverts()...)
		noticed.Awaited = f.awaited(noticed.Differences)
	}
	noticed.Changes = slices.DeleteFunc(f.Drift(last, noticed.Differences), func(change drift.Change) bool {
		// A field that has just entered or left the spec may have been read one time and not the other.
		_, wanted := f.Want[change.TopField()]
		return wanted != slices.Contains(lastWanted, change.TopField()) ||
			policy.Ignores(change.Field) || change.Undeclared && (policy.Undeclared == drift.Ignore || f.isInitial(change))
	})
	if f.Deleting && f.State.Seen && !inFlux {
		noticed.Standing = slices.Concat(noticed.Standing, f.movedGuards(last))
	}
	if inFlux || f.State.Fresh || f.Deleting {
		return noticed
	}

	var standing []Standing
	for _, difference := range noticed.Differences {
		known, stands := f.standing(difference)
		moved := slices.ContainsFunc(noticed.Changes, func(change drift.Change) bool { return change.Field == difference.Field })
		switch {
		case difference.Undeclared && policy.Undeclared != drift.Revert:
		case stands:
			standing = append(standing, known)
		case policy.Ignores(difference.Field), moved && !f.edited(difference.Field, last):
			standing = append(standing, Standing{Field: difference.Field, Spec: f.specOf(difference.Field), Since: f.Now})
		}
	}
	for _, change := range noticed.Changes {
		_, stands := f.standing(change)
		withdrawn := slices.ContainsFunc(noticed.Differences, func(other drift.Change) bool { return other.Field == change.Field })
		if change.Undeclared && policy.Undeclared == drift.Revert && !stands && !withdrawn && !slices.Contains(f.Parted, change.Field) && drift.Revertible(&f.Kind.Schema, change) {
			revert := Standing{Field: change.Field, Spec: f.specOf(change.Field), Since: f.Now, Undeclared: true, Was: change.Declared}
			if _, needed := f.revertOf(revert); needed {
				standing = append(standing, revert)
			}
		}
	}
	noticed.Standing = standing
	return noticed
}

func (f Facts) isInitial(change drift.Change) bool {
	return slices.Contains(f.Initial, change.Field) || slices.Contains(f.Initial, change.TopField())
}

// movedGuards returns the changes of deletion protection that are first seen during a deletion,
// when no other drift matters.
func (f Facts) movedGuards(last executors.Fields) (moved []Standing) {
	for _, guard := range f.guards() {
		_, stands := f.standing(guard)
		_, awaited := f.State.Write.Awaited[guard.Field]
		if !stands && !awaited && !f.edited(guard.Field, last) {
			moved = append(moved, Standing{Field: guard.Field, Spec: f.specOf(guard.Field), Since: f.Now})
		}
	}
	return moved
}

// spared reports whether a difference is someone else's change that is to be left for now.
func (f Facts) spared(difference drift.Change) bool {
	known, stands := f.standing(difference)
	return stands && f.Restraint.Spares(known, f.Policies, f.Now).Reason != ""
}

// standing returns the standing change that a difference comes from.
func (f Facts) standing(difference drift.Change) (Standing, bool) {
	for _, known := range f.State.Standing {
		if known.Field == difference.Field && known.Spec == f.specOf(known.Field) {
			return known, true
		}
	}
	return Standing{}, false
}

// edited reports whether the spec asked for a change of the field before anyone else moved it.
func (f Facts) edited(field string, last executors.Fields) bool {
	if own, known := f.explanation(field); known {
		return own.Edited
	}
	f.Found = &executors.Observation[executors.Fields]{State: last}
	return slices.ContainsFunc(f.Differences(), func(earlier drift.Change) bool {
		_, stands := f.standing(earlier)
		return !stands && (drift.Within(earlier.Field, field) || drift.Within(field, earlier.Field))
	})
}

func (f Facts) specOf(field string) string { return digest.Of(valueAt(f.Want, field)) }

// reverts returns the undeclared changes that have yet to be undone.
func (f Facts) reverts() []drift.Change {
	var reverts []drift.Change
	for _, known := range f.State.Standing {
		if !known.Undeclared || known.Spec != f.specOf(known.Field) {
			continue
		}
		if change, needed := f.revertOf(known); needed {
			reverts = append(reverts, change)
		}
	}
	return reverts
}

func (f Facts) revertOf(known Standing) (change drift.Change, needed bool) {
	change = drift.Change{Field: known.Field, Declared: known.Was, Actual: valueAt(f.Found.State, known.Field), Undeclared: true}
	if _, isTag := change.Tag(); isTag {
		return change, change.Declared != change.Actual
	}
	// The kind may tolerate the move, as it does an upgrade that cannot be undone.
	f.Want = f.withReverted(f.Want, change)
	return change, slices.ContainsFunc(f.Differences(), func(other drift.Change) bool { return other.TopField() == known.Field })
}

// due splits the differences into those to be put right now, and those that are left.
func (f Facts) due() (due, spared []drift.Change) {
	for _, difference := range append(f.Differences(), f.reverts()...) {
		if f.spared(difference) {
			spared = append(spared, difference)
		} else {
			due = append(due, difference)
		}
	}
	return due, spared
}

// Target returns what an update is to leave in the cloud. Spared fields have their present values
// in it, since some calls replace a whole resource.
func (f Facts) Target(step Step) executors.Fields {
	target := f.Want
	if f.Deleting || len(f.State.Standing) == 0 {
		return target
	}
	_, spared := f.due()
	for _, change := range spared {
		if _, isTag := change.Tag(); !isTag && !change.Undeclared {
			target = withValue(target, strings.Split(change.Field, "."), valueAt(f.Found.State, change.Field))
		}
	}
	for _, change := range step.Changes {
		if _, isTag := change.Tag(); !isTag && change.Undeclared {
			target = f.withReverted(target, change)
		}
	}
	return target
}

func (f Facts) withReverted(want executors.Fields, change drift.Change) executors.Fields {
	if change.Declared == nil {
		change.Declared = emptyValue(*f.Kind.Schema.Field(change.Field))
	}
	return withValue(want, []string{change.Field}, change.Declared)
}

func valueAt(fields executors.Fields, field string) (value any) {
	if key, isTag := (drift.Change{Field: field}).Tag(); isTag {
		if text, present := drift.Tags(fields)[key]; present {
			return text
		}
		return nil
	}
	for name := range strings.SplitSeq(field, ".") {
		value = fields[name]
		fields, _ = value.(executors.Fields)
	}
	return value
}

// withValue returns a copy with one value replaced, or taken out if it is nil.
func withValue(fields executors.Fields, path []string, value any) executors.Fields {
	if len(path) > 1 {
		inner, _ := fields[path[0]].(executors.Fields)
		value = withValue(inner, path[1:], value)
	}
	changed := executors.Fields{}
	maps.Copy(changed, fields)
	if changed[path[0]] = value; value == nil {
		delete(changed, path[0])
	}
	return changed
}
