// Package survey is what is asked of an executor about resources that kedge does not control, and
// what it answers. It changes nothing in the cloud.
package survey

import (
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// Path is the API's route for a Query. Only an administrator has the right to it.
	Path = "/survey"
	// NoRegion is the Error of a Query that needs one.
	NoRegion = "the ProviderConfig has no region; give one with --region"
	// Timeout replaces the API's own, since a large account takes its turn at the budget.
	Timeout = time.Hour
)

// Query asks for every resource of a cluster-scoped kind.
type Query struct {
	Kind schema.GroupKind `json:"kind"`
	// Config names the ProviderConfig, and Region is that one's own if it is empty.
	Config string `json:"config"`
	Region string `json:"region,omitempty"`
	// Twin asks instead what fields a native kind has for an object that opts into the bridge.
	Twin bool `json:"twin,omitempty"`
	// Unowned asks instead for the resources, of any kind of that cloud, whose owner tag is no object's.
	Unowned bool `json:"unowned,omitempty"`
}

// Line is one line of the answer to a Query. An empty one shows that the work goes on.
type Line struct {
	Found *Resource `json:"found,omitempty"`
	// Twin is a schemas.Kind.
	Twin json.RawMessage `json:"twin,omitempty"`
	// Unread says why a resource that was listed is left out.
	Unread string `json:"unread,omitempty"`
	// Done ends the answer, with an Error if it is not whole. Instead says that the kind cannot be listed, and why.
	Done    bool   `json:"done,omitempty"`
	Error   string `json:"error,omitempty"`
	Instead string `json:"instead,omitempty"`
}

// Resource is one that exists in a cloud.
type Resource struct {
	ExternalName string `json:"externalName"`
	// Fields are as the kind describes them, outputs included. They hold no secret.
	Fields json.RawMessage `json:"fields"`
	// Object names the stored object that stands for it already, if one does.
	Object string `json:"object,omitempty"`
}
