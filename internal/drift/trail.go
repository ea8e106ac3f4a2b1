package drift

import (
	"slices"
	"time"
)

const (
	// AuditPrecision is how much earlier than its call an audit event may be dated.
	AuditPrecision = time.Second
	// trailLength bounds what each resource remembers of its drifts and their events.
	trailLength = 8
)

// Trail matches one resource's audit events to its drift records, though they come late or twice.
type Trail struct {
	// Unexplained are the latest records that have no event, oldest first.
	Unexplained []Unexplained `json:"unexplained,omitempty"`
	// Used are the ids of the latest events that a record has accounted for.
	Used []string `json:"used,omitempty"`
}

// Unexplained is a record whose change was made between two times.
type Unexplained struct {
	Record string    `json:"record"`
	After  time.Time `json:"after,omitzero"`
	Found  time.Time `json:"found"`
}

// Await notes a record that was made with no event in hand.
func (t *Trail) Await(record Unexplained) { t.Unexplained = latest(append(t.Unexplained, record)) }

// Use notes that a record has accounted for an event.
func (t *Trail) Use(event, record string) {
	t.Used = latest(append(t.Used, event))
	t.Unexplained = slices.DeleteFunc(t.Unexplained, func(u Unexplained) bool { return u.Record == record })
}

// Spent reports whether a record has accounted for an event.
func (t *Trail) Spent(event string) bool { return slices.Contains(t.Used, event) }

// RecordOf returns the unexplained record whose change an event of that date made, if any.
func (t *Trail) RecordOf(dated time.Time) string {
	for _, u := range t.Unexplained {
		if !dated.After(u.Found) && !Predates(dated, u.After) {
			return u.Record
		}
	}
	return ""
}

// Predates reports whether the call behind an event of that date was certainly made before a time.
func Predates(dated, moment time.Time) bool { return !dated.Add(AuditPrecision).After(moment) }

func latest[T any](items []T) []T { return items[max(len(items)-trailLength, 0):] }
