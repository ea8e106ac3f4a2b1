package insight

import (
	"fmt"
	"net/url"
	"time"

	"github.com/kedge/kedge/internal/drift"
)

// DriftQuery selects drift records. An empty field selects all.
type DriftQuery struct {
	// Namespace also selects what that namespace's claims made. Kind is written with its group, or without.
	Namespace, Kind, Name string
	// Actor is any part of the actor, in any letter case.
	Actor, Status string
	// Since and Until bound the time of detection.
	Since, Until time.Time
	// Limit, if positive, is the most records to return.
	Offset, Limit int
	// Among is set by the server.
	Among *Visible
}

func (q *DriftQuery) fields() (map[string]*string, map[string]*int) {
	return map[string]*string{"namespace": &q.Namespace, "kind": &q.Kind, "name": &q.Name, "actor": &q.Actor, "status": &q.Status},
		map[string]*int{"offset": &q.Offset, "limit": &q.Limit}
}

func (q *DriftQuery) times() map[string]*time.Time {
	return map[string]*time.Time{"since": &q.Since, "until": &q.Until}
}

// Query returns the query as a URL's parameters.
func (q DriftQuery) Query() url.Values {
	query := queryOf(q.fields())
	for name, at := range q.times() {
		if !at.IsZero() {
			query.Set(name, at.UTC().Format(time.RFC3339Nano))
		}
	}
	return query
}

// ParseDriftQuery is the reverse of Query.
func ParseDriftQuery(query url.Values) (q DriftQuery, err error) {
	for name, at := range q.times() {
		if text := query.Get(name); text != "" {
			if *at, err = time.Parse(time.RFC3339, text); err != nil {
				return q, fmt.Errorf("%s must be a time such as 2026-01-31T08:00:00Z, and is %.40q", name, text)
			}
		}
	}
	texts, numbers := q.fields()
	err = parseQuery(query, texts, numbers)
	return q, err
}

// DriftDetail is one record, with what can be done about it.
type DriftDetail struct {
	drift.Record
	// Stands says that the resource still has the change, and that kedge is leaving it.
	Stands bool `json:"stands,omitempty"`
	// Repairable says that a reconcile with repair would undo it.
	Repairable bool `json:"repairable,omitempty"`
	// Accept is the YAML that would declare the change, if any would. For a Composed object it
	// belongs in the Composition.
	Accept   string `json:"accept,omitempty"`
	Composed bool   `json:"composed,omitempty"`
}

// DriftHour counts the records that were detected in one hour, by what has become of them.
type DriftHour struct {
	Start  time.Time            `json:"start"`
	Counts map[drift.Status]int `json:"counts"`
}
