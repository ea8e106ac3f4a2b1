package connection

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

const (
	// StoreTypeLabel on a SecretCopy says which service looks after it.
	StoreTypeLabel = "kedge.io/store-type"
	// ClusterStore is the type of a StoreConfig for a Kubernetes cluster.
	ClusterStore = "Kubernetes"
)

// A StoreConfig is a place outside kedge for secrets, and a SecretCopy one secret there. The copy's
// values are in its record's Connection, which is never served.
var (
	StoreKind = schema.GroupKind{Group: "secrets.crossplane.io", Kind: "StoreConfig"}
	CopyKind  = schema.GroupKind{Group: "kedge.io", Kind: "SecretCopy"}
)

// CopySpec is the spec of a SecretCopy. Its fields are those of a publishConnectionDetailsTo, and two more.
type CopySpec struct {
	ConfigRef struct {
		Name string `json:"name"`
	} `json:"configRef"`
	Name     string `json:"name"`
	Metadata struct {
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations,omitempty"`
		Type        string            `json:"type,omitempty"`
	} `json:"metadata,omitzero"`

	Scope string `json:"scope"`
	// Team is the namespace that it is for. No other's copy takes over what it leaves in the store.
	Team string `json:"team,omitempty"`
}

// Store returns the key of its StoreConfig.
func (c CopySpec) Store() store.Key { return store.NewKey(StoreKind, "", c.ConfigRef.Name) }

// Key is the SecretCopy's. It is the same for all who want one place, so only one can have it.
func (c CopySpec) Key() store.Key {
	return store.NewKey(CopyKind, "", object.Suffixed(c.Scope+"-"+c.Name, digest.Of(c.ConfigRef.Name, c.Scope, c.Name)[:12], object.MaxName))
}

// placedFor puts a namespaced object's secret in its namespace's scope. What is composed for a claim
// is the platform's, but can bear the team's words, so its name begins with the claim's namespace.
func (c CopySpec) placedFor(owner store.Key, defaultScope string) CopySpec {
	if c.Scope = cmp.Or(owner.Namespace, defaultScope); owner.Namespace == "" && c.Team != "" {
		c.Name = c.Team + "." + c.Name
	}
	return c
}

func mirrors(config *object.Object, namespace string) bool {
	listed, _ := object.Value(config, "spec", "mirror", "namespaces").([]any)
	return slices.Contains(listed, any(namespace)) || slices.Contains(listed, "*")
}
