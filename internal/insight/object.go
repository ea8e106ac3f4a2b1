// Package insight holds what the API tells an operator beyond the objects themselves, for the
// command line and the console alike. All of it is pure.
package insight

import (
	"encoding/json"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
)

// Detail is what kedge knows of one object beside the object.
type Detail struct {
	Row
	// Parent made the object, and Root is the top of its tree. Both are zero on a root.
	Parent store.Key `json:"parent,omitzero"`
	Root   store.Key `json:"root,omitzero"`
	// TraceID is that of the object's latest write.
	TraceID string `json:"traceId,omitempty"`
	// Fields, Verified and Writes are a managed resource's. Writes and Events have the latest first.
	Fields   []Comparison       `json:"fields,omitempty"`
	Verified drift.Verification `json:"verified,omitzero"`
	Writes   []Write            `json:"writes,omitempty"`
	Events   []Event            `json:"events"`
}

// Comparison is one field of spec.forProvider beside the latest read of it.
type Comparison struct {
	Field string `json:"field"`
	// Declared is nil for a field that only the cloud has, and Actual for one that it does not report.
	Declared any `json:"declared"`
	Actual   any `json:"actual"`
	// Differs is kedge's own verdict, which allows for the cloud's other spellings.
	Differs bool `json:"differs,omitempty"`
}

// Write is a change that kedge asked of the cloud.
type Write struct {
	At     time.Time `json:"at"`
	Action string    `json:"action"`
	Fields []string  `json:"fields,omitempty"`
	// Cause says why, and DriftID names the record if that was a drift.
	Cause   string `json:"cause"`
	DriftID string `json:"driftId,omitempty"`
	// Error is the cloud's refusal, and Repeats counts the earlier tries that met the same.
	Error   string `json:"error,omitempty"`
	Repeats int    `json:"repeats,omitempty"`
	TraceID string `json:"traceId,omitempty"`
}

// Event is one line of an object's recent past: an edit, a write to the cloud, a drift or an outcome.
type Event struct {
	At time.Time `json:"at"`
	// Object is the one that it happened to, which may be beneath the one asked about.
	Object  store.Key `json:"object"`
	Type    string    `json:"type"`
	Message string    `json:"message,omitempty"`
	Warning bool      `json:"warning,omitempty"`
	DriftID string    `json:"driftId,omitempty"`
	TraceID string    `json:"traceId,omitempty"`
}

// Version is a spec that an object has had. At and By are not known of the earliest, if the
// history has been cut.
type Version struct {
	Generation int64           `json:"generation"`
	At         time.Time       `json:"at,omitzero"`
	By         string          `json:"by,omitempty"`
	TraceID    string          `json:"traceId,omitempty"`
	Spec       json.RawMessage `json:"spec"`
	// Changes lead here from the version before, if that is known.
	Changes []FieldChange `json:"changes,omitempty"`
}

// FieldChange is one changed value of a spec. From is nil for one that was added, and To for one removed.
type FieldChange struct {
	Path string `json:"path"`
	From any    `json:"from"`
	To   any    `json:"to"`
}

// Check is the answer to a request to read one managed resource now.
type Check struct {
	Object store.Key `json:"object"`
	// At is when the cloud was read. It is zero if it was not, and then Message says why.
	At time.Time `json:"at,omitzero"`
	// Differences are what that read found, before any repair.
	Differences []drift.Change `json:"differences"`
	// InSync says that the resource was as declared when the pass ended.
	InSync  bool   `json:"inSync"`
	Message string `json:"message,omitempty"`
	TraceID string `json:"traceId,omitempty"`
}
