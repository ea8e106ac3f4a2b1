package executors

import (
	"context"
	"time"

	"github.com/kedge/kedge/schemas"
)

// Tags that kedge puts on the resources it creates. Adopted resources get neither.
const (
	// OwnerTag is derived from the installation and the object's place in its tree, so the same
	// manifests find the same resource after a crash or after the store is lost.
	OwnerTag = "kedge.io/owner"
	// IntentTag marks one decision to create a resource whose id the cloud picks. Two resources
	// that bear the same one are twins.
	IntentTag = "kedge.io/intent"
)

// Fields holds a resource's fields in their JSON form, keyed by the names that manifests use.
type Fields = map[string]any

// Kind is a kind whose struct has been erased, as Define returns it.
type Kind = Definition[any, Fields]

// Definition is all that kedge needs to know about one kind of cloud resource. Diff, retries,
// conditions, references, tags and secrets are done for it.
//
// C is the provider's client. T is a struct that schemas.FieldsOf can describe, used both for
// what is declared and for what is observed. Scalars in it are pointers and every field is
// tagged `omitzero`, so that "not declared" differs from false, 0, "" and an empty list. A field
// called tags is the resource's tags, whatever Schema.TagsAt makes manifests call it. Where a cloud
// does not allow OwnerTag and IntentTag as keys, its provider respells them in both directions.
//
// No call waits for a slow operation, and none retries a mutation.
type Definition[C, T any] struct {
	// Schema describes the kind. Define fills in its Class and Fields.
	Schema schemas.Kind
	// Global kinds are read and listed across all regions at once. One may still have a field that
	// says where it is.
	Global bool
	// AccountField, if set, is a field that can name another account than the ProviderConfig's.
	AccountField string
	// Calls lists each Request that the kind may make, as "service:Operation".
	Calls []string
	// SweepCost says in a few words what List costs, such as "1 call for each 100".
	SweepCost string
	// Lingers says that Delete only resets the resource, or has nothing to do, so that a read
	// afterwards may still find it.
	Lingers bool
	// NameInID says that an external name is only the last part of an id, whose rest comes from
	// the spec. Every call is then given a user's external name as Resource.Name.
	NameInID bool
	// Part is set on a kind that another kind can declare inline.
	Part *Part[T]
	// OneAtATime says that the resource's parent runs one operation at a time, so that the changes
	// of its resources are queued.
	OneAtATime bool
	// HoldsData kinds never have an accidental twin removed; it is reported instead.
	HoldsData bool
	// Sensitive kinds decide who can reach what, so they are verified first.
	Sensitive bool
	// ListBatch is zero if List should be given all the resources of an account and region.
	// Otherwise List costs a call for each resource or small group, so it may be given this many
	// at a time, and a sweep may resume between batches.
	ListBatch int
	// TagsFollowCreate says that the create call cannot be relied on to carry tags.
	TagsFollowCreate bool
	// Consistency is how long reads may lag a write. Zero means 15 seconds.
	Consistency time.Duration
	// Sources returns the names, in fields that take no reference, of other resources of this kind
	// whose data a new one would start with. It is pure, and may be nil.
	Sources func(want T) []string
	// Password is set on kinds that have a password which the cloud never returns.
	Password *Password[T]
	// Secrets returns the values that the calls need in Resource.Secrets. The resource waits while one
	// is missing, and is read again when one changes. An empty Key asks for the whole Secret, as a JSON
	// object. It is pure, and may be nil.
	Secrets func(want T) []schemas.SecretKeyRef
	// Inputs is Secrets for any stored object or field. Those objects, bar Secrets, are deleted after the resource.
	Inputs func(want T) []Input

	// ID returns the id that Create would give the resource, for kinds where the caller picks it.
	// It is pure. Exactly one of ID and Find is set.
	ID func(r Resource[T]) string
	// Find returns the resources that bear r.Owner, for kinds where the cloud picks the id.
	Find func(ctx context.Context, client C, r Resource[T]) ([]Observation[T], error)
	// Overwrites reports whether the spec asks to take over a resource that already has the id.
	// It is optional and pure.
	Overwrites func(want T) bool

	// Read returns the resource that r.ID names. It returns nil only when the cloud says
	// directly that there is none; a denied, throttled or partial read is an error.
	Read func(ctx context.Context, client C, r Resource[T]) (*Observation[T], error)
	// List reads many resources of one account and region as cheaply as the cloud allows. Each
	// observation equals what Read would give, or gave a short while ago where a bulk call lags. It
	// may leave some out, and may return others. It does not need Resource.Last.
	List func(ctx context.Context, client C, resources []Resource[T]) ([]Observation[T], error)
	// Create makes the one call that brings the resource into being, and returns its id. What
	// that call cannot set is left to Update, so that the id is recorded at once.
	Create func(ctx context.Context, client C, r Resource[T]) (id string, err error)
	// Update gives the named top-level fields their values in r.Want. Tags are never among
	// them. A changed password is named by the top-level field of Password.Field.
	Update func(ctx context.Context, client C, r Resource[T], have T, changed []string) error
	// Tag sets and removes tags. It is nil for a kind that has none.
	Tag func(ctx context.Context, client C, r Resource[T], have T, set map[string]string, remove []string) error
	// Delete starts the deletion. A resource that is already gone is not an error.
	Delete func(ctx context.Context, client C, r Resource[T], have T) error

	// Poll says whether an operation that a call gave to Resource.Await is over and, if so, how it
	// failed. With done false, an error is Poll's own. One that the cloud has forgotten is done.
	Poll func(ctx context.Context, client C, operation string) (done bool, err error)

	// Normalize rewrites copies of the declared and observed fields so that they are equal where
	// they mean the same. It is optional and pure, and its result is used only to compare.
	Normalize func(want, have *T)
}

// Part describes a kind whose resources are the items of another resource's list, or one of its
// settings. kedge never lets both be enforced.
type Part[T any] struct {
	// Whole is the other kind's Resource, and Fields are those of its top-level fields that Of returns.
	Whole  string
	Fields []string
	// Of returns the whole's ID or ExternalName, which is empty if the fields do not give it. It is pure.
	Of func(fields T) (whole, field string)
}

// Password describes a kind's write-only password.
type Password[T any] struct {
	// Field is the …SecretRef field that supplies it, with dots if it is inside an object.
	Field string
	// Alternative, if set, is a field that supplies it where Field is absent.
	Alternative string
	// Generate reports whether kedge should make one up when that field is absent, or names a
	// Secret key that does not exist.
	Generate func(want T) bool
	// Inherits, if set, reports whether Create makes a copy that starts with its source's password.
	// The first Update then sends the right one, and none is published before that.
	Inherits func(want T) bool
	// ConnectionKeys are the keys that it is published under in the connection secret.
	ConnectionKeys []string
}

// Resource is one managed resource as a kind's calls see it.
type Resource[T any] struct {
	// Name is the object's name: the default for a name in the cloud.
	Name string
	// Namespace is the object's, if it has one.
	Namespace string `json:",omitempty"`
	// ID is an Observation's ID, the result of Definition.ID or Create, or the external name
	// exactly as a user gave it. It is empty for a resource whose id the cloud has yet to pick.
	ID string
	// Owner is the value of OwnerTag, and Intent that of IntentTag. Each is at most 32 letters
	// and digits. Intent stays the same when a create is tried again, so it can serve as an
	// idempotency token.
	Owner, Intent string
	// Want is spec.forProvider with references resolved. Its tags include kedge's own. An
	// attached field that was taken out of the spec is present, and empty.
	Want T
	// Fresh says that kedge has just made the resource, and that it has yet to be as declared.
	Fresh bool `json:"-"`
	// Deleting says that its object is being deleted, so that nothing in the spec should get in the way.
	Deleting bool `json:"-"`
	// Last is the latest stored observation, or nil.
	Last *T
	// Password is the value for Definition.Password, or empty.
	Password string
	// Secrets holds what Definition.Secrets asked for. List gets none, nor does any call of a deletion.
	Secrets map[schemas.SecretKeyRef]string `json:"-"`
	// Inputs holds what Definition.Inputs asked for, which must not be changed. It is nil where Secrets is.
	Inputs map[Input]any `json:"-"`
	// Differing names in full, for an Update, each field that it is to change.
	Differing []string `json:"-"`
	// Await is how a mutation says that the cloud goes on with it in the background. The operation
	// is stored, and the resource is left alone until Poll finds it done. A call may start only one,
	// and Update must send a changed password in it. It is nil in reads.
	Await func(operation string) `json:"-"`
}

// Phase is how far along a resource is, in terms common to all clouds.
type Phase string

// The phases. Only Available and Modifying count as ready, and only Available and Unavailable
// resources are updated.
const (
	Available   Phase = ""
	Creating    Phase = "Creating"
	Modifying   Phase = "Modifying"
	Deleting    Phase = "Deleting"
	Unavailable Phase = "Unavailable"
)

// Observation is what a read found.
type Observation[T any] struct {
	// ID is what later calls get as Resource.ID. It is unique in its account and region.
	ID string
	// ExternalName is shown as crossplane.io/external-name. Empty means ID.
	ExternalName string
	// Aliases are the other names that audit events use for the resource.
	Aliases []string
	// State holds the declarable and the output fields, with pending modifications laid over
	// them and lists in a stable order. It holds no secret, and nothing that changes by itself
	// from one read to the next.
	State T
	Phase Phase
	// Detail is the cloud's own word for a phase other than Available.
	Detail string
	// Connection holds the connection details, bar the password. List may leave them out.
	Connection map[string]string
	// RenewAfter, if positive, is when Connection must be read again, since it expires.
	RenewAfter time.Duration
	// Compared is set by a Read that has itself found what an Update would change. It stands in for
	// the comparison of State with the spec, bar the tags.
	Compared *Comparison
}

// Comparison is a kind's own plan. The zero value says that nothing is to change.
type Comparison struct {
	// Fields are those that an Update would change, with dots for one inside an object. A difference
	// counts as drift if that field of State has moved since the last read, and otherwise as an edit.
	Fields []string
	// Immutable are those of them that could change only if the resource were replaced.
	Immutable []string
	// Differences are further ones, for a kind that knows better than State shows what they are and who made them.
	Differences []Difference
	// Destroys is for a kind that stands for many resources. It names those that an Update would delete or
	// make again or, in a deletion, those that Delete would delete. The brake counts them.
	Destroys []string
}
