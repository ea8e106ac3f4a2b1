// Package preview is what `kedge diff` and the server say to each other, and the pure comparison
// behind it.
package preview

import "encoding/json"

// Path is the API's route for a preview.
const Path = "/diff"

// Request asks what applying some manifests would do.
type Request struct {
	// Namespace is for those that need one and name none.
	Namespace string            `json:"namespace,omitempty"`
	Manifests []json.RawMessage `json:"manifests"`
}

// Line is one line of the answer. Only the last has a Report or an Error.
type Line struct {
	// Passes counts the renders and the reads of the cloud so far.
	Passes int     `json:"passes"`
	Report *Report `json:"report,omitempty"`
	Error  string  `json:"error,omitempty"`
}

// Report is what would happen.
type Report struct {
	// Verdicts are for the manifests that are refused or warned of. If any is refused, that is all.
	Verdicts []Verdict `json:"verdicts,omitempty"`
	Changes  []Change  `json:"changes"`
	// Observed are the resources that are only observed, before the manifests or after them.
	Observed []Observed `json:"observed,omitempty"`
	// Failures are renders that would fail, and Waits what cannot be rendered until later.
	Failures []Remark `json:"failures,omitempty"`
	Waits    []Remark `json:"waits,omitempty"`
	// Warnings are the guardrails' on composed objects.
	Warnings []Remark `json:"warnings,omitempty"`
	// Hidden counts the changes that are left out, since the caller may not read their objects.
	Hidden int `json:"hidden,omitempty"`
}

// Verdict is what the server makes of one manifest.
type Verdict struct {
	// Manifest is its position in the Request.
	Manifest int       `json:"manifest"`
	Errors   []Problem `json:"errors,omitempty"`
	Warnings []Problem `json:"warnings,omitempty"`
}

// Problem is what is wrong with a field.
type Problem struct {
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
}

// Object names one object.
type Object struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Action is what would happen to an object.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Orphan deletes the object and leaves its cloud resource.
	Orphan Action = "orphan"
	// Observe makes an object that only reads a resource, and Control lets such a one change it.
	Control Action = "control"
	Observe Action = "observe"
	Detach  Action = "detach"
	Move    Action = "move"
)

// Change is what would happen to one object.
type Change struct {
	Action Action `json:"action"`
	Object Object `json:"object"`
	// Cloud says that it stands for a cloud resource.
	Cloud bool `json:"cloud,omitempty"`
	// Root is the claim or composite at the top of its tree, and Resource its name in its Composition.
	Root         Object  `json:"root,omitzero"`
	Resource     string  `json:"resource,omitempty"`
	ExternalName string  `json:"externalName,omitempty"`
	Fields       []Field `json:"fields,omitempty"`
}

// Field is one value that would change. A side on which it is absent is nil.
type Field struct {
	Path   string `json:"path"`
	Before any    `json:"before,omitempty"`
	After  any    `json:"after,omitempty"`
	// Immutable says that the cloud cannot change it, so the resource would stall.
	Immutable bool `json:"immutable,omitempty"`
}

// Remark is something to know about a claim or a composite.
type Remark struct {
	Object  Object `json:"object"`
	Root    Object `json:"root,omitzero"`
	Message string `json:"message"`
}
