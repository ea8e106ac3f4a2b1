package drift

import (
	"slices"
	"time"

	"github.com/kedge/kedge/events"
)

// Source is how a drift was found.
type Source string

// The ways that drift is found.
const (
	ByEvent Source = "event"
	// BySweep covers every read that no audit event asked for.
	BySweep Source = "sweep"
)

// Status is what became of a drift.
type Status string

// The statuses of a drift.
const (
	// Open drift has yet to be put right.
	Open Status = "open"
	// Repaired drift was put back by kedge, and read back as declared.
	Repaired Status = "repaired"
	// Resolved drift went away with no repair: it was undone, or the spec changed to match.
	Resolved Status = "resolved"
	// Recorded drift is left alone: the field is undeclared, or the policies forbid a repair.
	Recorded Status = "recorded"
	// Held drift is put right once a hold ends, or a person releases it.
	Held Status = "held"
)

// Existence is the Field of the change that records a resource's disappearance.
const Existence = "exists"

// Record is one change made behind kedge's back.
type Record struct {
	ID     string           `json:"id"`
	Object events.ObjectRef `json:"object"`
	// Claim is the claim that the object was composed for, as namespace/name.
	Claim        string   `json:"claim,omitempty"`
	ExternalName string   `json:"externalName"`
	Fields       []Change `json:"fields"`
	Status       Status   `json:"status"`
	FoundBy      Source   `json:"foundBy"`
	// Hold is the hold that protected the change, if one did.
	Hold *Hold `json:"hold,omitempty"`
	// DataLost says that a resource which held data was deleted.
	DataLost bool `json:"dataLost,omitempty"`
	// Repeats counts the further audit events that came while the record was open.
	Repeats int `json:"repeats,omitempty"`
	// Actor, Operation, EventID and ChangedAt come from the audit event, if there was one.
	Actor      string    `json:"actor,omitempty"`
	Operation  string    `json:"operation,omitempty"`
	EventID    string    `json:"eventId,omitempty"`
	ChangedAt  time.Time `json:"changedAt,omitzero"`
	DetectedAt time.Time `json:"detectedAt"`
	// RepairSentAt is when the first repair call left, and RepairedAt when a read confirmed it.
	RepairSentAt time.Time `json:"repairSentAt,omitzero"`
	RepairedAt   time.Time `json:"repairedAt,omitzero"`
	TraceID      string    `json:"traceId,omitempty"`
}

// Behind picks out what someone else did from two lists: what differs from the declaration, and
// what has Moved since the last read. A difference that did not move comes from an edit of the
// spec. A declared field that moved and still does not differ is a move that the kind tolerates.
func Behind(differences, moved []Change, declared map[string]any) []Change {
	declaredTags := Tags(declared)
	var behind []Change
	for _, move := range moved {
		tag, isTag := move.Tag()
		_, isDeclared := declared[move.Field]
		if isTag {
			_, isDeclared = declaredTags[tag]
		}
		if !isDeclared {
			behind = append(behind, move)
			continue
		}
		for _, difference := range differences {
			if difference.Field == move.Field || !isTag && difference.TopField() == move.Field {
				behind = append(behind, difference)
			}
		}
	}
	return behind
}

// Add merges more changes into the record, keeping the latest value of each field.
func (r *Record) Add(changes []Change) {
	for _, change := range changes {
		r.Fields = slices.DeleteFunc(r.Fields, func(known Change) bool { return known.Field == change.Field })
		r.Fields = append(r.Fields, change)
	}
}

// Over returns what to store in place of an earlier version of the record. One that has ended can
// still gain its event, and nothing else.
func (r Record) Over(stored Record) Record {
	next, other := r, stored
	if stored.Status == Repaired || stored.Status == Resolved {
		next, other = stored, r
	}
	if next.EventID == "" {
		next.Actor, next.Operation, next.EventID, next.ChangedAt = other.Actor, other.Operation, other.EventID, other.ChangedAt
	}
	return next
}

// Among returns the changes that are of a field which one of the others is of too.
func Among(changes, others []Change) []Change {
	return slices.DeleteFunc(slices.Clone(changes), func(change Change) bool {
		return !slices.ContainsFunc(others, func(other Change) bool { return other.Field == change.Field })
	})
}
