// Package managed reads a managed resource's record, for the executor that acts on it and the
// watcher that checks it. All of it is pure.
package managed

import (
	"cmp"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
)

// State is what the executor keeps with a managed resource.
type State struct {
	lifecycle.State
	// AtRest stands for the inputs that the resource was last found to match. While they stay the
	// same, only a hint makes the executor call the cloud.
	AtRest string `json:"atRest,omitempty"`
	// Bridged says that the resource was made, or last read, by a Terraform provider.
	Bridged bool `json:"bridged,omitempty"`
	// Links holds what each reference resolved to, by the ID of its Ask.
	Links map[string]Link `json:"links,omitempty"`
	// Frozen holds each top-level field whose edit waits for a reference, as it was before.
	Frozen executors.Fields `json:"frozen,omitempty"`
	// Wanted are the top-level fields that were wanted at the latest read. A kind may skip the
	// calls that only other fields need.
	Wanted []string `json:"wanted,omitempty"`

	// Password is a digest of the password in force, and Generated one that kedge made up.
	Password  string `json:"password,omitempty"`
	Generated string `json:"generated,omitempty"`
	// Claim is the entry in the owners bucket that the object holds or has asked for.
	Claim string `json:"claim,omitempty"`
	// NativeID is what the native kind calls a bridged resource. The claim is on that.
	NativeID NativeID `json:"nativeID,omitzero"`
	// Drift is the drift that has yet to be put right.
	Drift *drift.Record `json:"drift,omitempty"`
	// EarlierDrifts are the ids of records that were open when it began, and end when it does.
	EarlierDrifts []string    `json:"earlierDrifts,omitempty"`
	Trail         drift.Trail `json:"trail,omitzero"`
	Bouts         drift.Bouts `json:"bouts,omitempty"`
	// DriftedAt is when its latest drift was found. Sweeps look at such resources first.
	DriftedAt time.Time `json:"driftedAt,omitzero"`
	// RestedAt is when a read last found it as declared after a change. Sweeps' marks tell the rest.
	RestedAt time.Time `json:"restedAt,omitzero"`
	// Twins are the ids of other resources that bear the object's owner tag.
	Twins []string `json:"twins,omitempty"`

	// Operation is the mutation that the cloud is working on in the background.
	Operation Operation `json:"operation,omitzero"`
	// RenewAt is when its connection details must be read afresh.
	RenewAt time.Time `json:"renewAt,omitzero"`
	// Parted are the fields that other objects declare parts of, and PartsRead stands for those
	// objects as they were at the latest read.
	Parted    []string `json:"parted,omitempty"`
	PartsRead string   `json:"partsRead,omitempty"`

	// Differing are the fields that the latest read found not as declared.
	Differing []string `json:"differing,omitempty"`
	// Writes are the latest changes that were asked of the cloud, oldest first.
	Writes []insight.Write `json:"writes,omitempty"`
	// Check is the latest read that a person asked for, and RepairAsked when one last asked for a repair.
	Check       Check     `json:"check,omitzero"`
	RepairAsked time.Time `json:"repairAsked,omitzero"`

	// Deletion is set once the object is to be deleted.
	Deletion Request `json:"deletion,omitzero"`
	// Destruction is set while an update would delete some of the resources that the object stands for.
	Destruction Request `json:"destruction,omitzero"`
	// Vanished lasts from the resource's disappearance until there is one again.
	Vanished Vanishing `json:"vanished,omitzero"`
	// Loss lasts from the disappearance of a resource that held data until a person acknowledges it.
	Loss Loss `json:"loss,omitzero"`
}

// NativeID pairs the two ids of one resource.
type NativeID struct {
	Bridged string `json:"bridged"`
	Native  string `json:"native"`
}

// Operation is a long-running operation of the cloud's.
type Operation struct {
	Handle string           `json:"handle"`
	Action lifecycle.Action `json:"action"`
	// Password is what State.Password goes back to if it fails.
	Password string `json:"password,omitempty"`
	// Asked stands for the spec and the Secrets that it was started with.
	Asked string `json:"asked,omitempty"`
}

// Check is the answer to the request that was made at Asked.
type Check struct {
	insight.Check
	Asked    time.Time `json:"asked"`
	Answered bool      `json:"answered,omitempty"`
}

// Loss is the disappearance of a resource that held data.
type Loss struct {
	Record       string    `json:"record"`
	At           time.Time `json:"at"`
	ExternalName string    `json:"externalName"`
}

// Request is a deletion or a re-creation, as the brake knows it.
type Request struct {
	// Asked is the revision at which the record first called for it.
	Asked    uint64 `json:"asked,omitempty"`
	Admitted bool   `json:"admitted,omitempty"`
	// Resources is how many it covers. Zero means one.
	Resources int `json:"resources,omitempty"`
	// Names are those that an update's request covers.
	Names []string `json:"names,omitempty"`
}

// Vanishing is a resource's deletion by someone else.
type Vanishing struct {
	// Record is the id of its drift record.
	Record     string    `json:"record"`
	At         time.Time `json:"at"`
	Recreation Request   `json:"recreation,omitzero"`
	// Restored says that it may have been deleted on purpose, after the backup that the store is from.
	Restored bool `json:"restored,omitempty"`
}

// Happened reports whether v is other than the zero value.
func (v Vanishing) Happened() bool { return v.Record != "" }

// Subject is one managed resource.
type Subject struct {
	Kind   *executors.Kind
	Record *store.Record
	State  State
	// Owner is the value of its owner tag.
	Owner string
}

// Load reads the record of an object that exists.
func Load(kind *executors.Kind, record *store.Record, installation string) (Subject, error) {
	state, err := store.LoadState[State](record)
	owner := digest.Of(installation, cmp.Or(record.Path, record.Key.Encode()))
	return Subject{Kind: kind, Record: record, State: state, Owner: owner}, err
}

// Policies returns what the spec allows.
func (s *Subject) Policies() lifecycle.Policies { return PoliciesOf(s.Record.Object) }

// PoliciesOf returns what a managed resource's spec allows.
func PoliciesOf(o *object.Object) lifecycle.Policies {
	return lifecycle.ParsePolicies(model.ManagementPolicies(o), object.String(o, "spec", "deletionPolicy"))
}

// Observed returns the latest stored observation, or nil.
func (s *Subject) Observed() executors.Fields {
	return model.Observed(&s.Kind.Schema, s.Record.Object)
}

// Resource returns the resource as its kind's calls see it, bar the password.
func (s *Subject) Resource() executors.Resource[executors.Fields] {
	resource := executors.Resource[executors.Fields]{
		Name: s.Record.Key.Name, Namespace: s.Record.Key.Namespace, ID: cmp.Or(s.State.ID, s.State.Named), Owner: s.Owner, Intent: s.State.Intent.Token,
		Want: lifecycle.Desire(s.Kind, s.Declared(), s.State.State, s.Owner), Fresh: s.State.Fresh,
	}
	for _, field := range s.State.Parted {
		delete(resource.Want, field)
	}
	if s.Kind.NameInID && s.State.Named != "" {
		if resource.Name, resource.ID = s.State.Named, s.State.ID; resource.ID == "" {
			resource.ID = s.Kind.ID(resource)
		}
	}
	if last := s.Observed(); last != nil && s.State.Seen {
		resource.Last = &last
	}
	return resource
}
