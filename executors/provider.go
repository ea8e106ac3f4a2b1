// Package executors is the contract between kedge and a cloud: how a provider describes its
// kinds, reaches an account and reads its audit feed.
package executors

import (
	"context"
	"encoding/json"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/schemas"
)

// Provider is one cloud.
type Provider struct {
	// Name is short and lower case, such as "aws".
	Name  string
	Kinds []Kind
	// Bridge, if set, has further kinds.
	Bridge Bridge
	// Discoveries are by the Resource of a kind's Schema. A kind need not have one.
	Discoveries map[string]Discovery
	// Configs are its ProviderConfig kinds. The first is the one that an AuditFeed names.
	Configs []schemas.Kind
	// Packages are the names of the Crossplane packages that it stands in for, with no registry
	// or tag, as path.Match patterns: "provider-aws-*".
	Packages []string

	// Connect turns a ProviderConfig into a session. Sessions are kept until the ProviderConfig
	// or a Secret that it read changes, or the cloud rejects their credentials. It must try those.
	Connect func(ctx context.Context, config Config) (*Session, error)
	// Close, if set, ends the provider's background work. It is called once the services have
	// drained, while Config.Ledger still works. The provider may be connected again afterwards.
	Close func()

	// Services are those that its Requests name.
	Services []string
	// Permissions returns what the cloud's access policy must allow for one of a kind's Calls.
	Permissions func(call string) []string

	// StoreType is the type of a StoreConfig for the cloud's secret store, if it has one, and
	// StoreField the field of its spec that holds the SecretPlace.
	StoreType, StoreField string
	// StoreCalls are the calls that its SecretStore makes, named as a kind's Calls are.
	StoreCalls []string

	// FeedField is the field of an AuditFeed's spec that this provider reads, such as "sqs".
	FeedField string
	// GlobalRegion is the region in which the audit events of global kinds appear.
	GlobalRegion string
	// DecodeEvents reads one message of its audit feed. It is pure.
	DecodeEvents func(message []byte) ([]AuditEvent, error)
	// AgentMark is set where audit events carry no user agent. It returns what AuditEvent.Agent
	// contains instead for the calls made with that Config.Agent. It is pure.
	AgentMark func(agent string) string
}

// Config is a ProviderConfig, with what a provider needs to act on it.
type Config struct {
	Kind schema.GroupKind
	// Namespace is set for a namespaced ProviderConfig. Such a one belongs to a team, so it must
	// not use the server's own identity, environment or files, nor choose an endpoint.
	Namespace string
	Spec      json.RawMessage
	// Secret returns one value of a stored Secret. Its errors are passed on as they are.
	Secret func(ctx context.Context, ref schemas.SecretKeyRef) ([]byte, error)
	// Transport must carry every attempt at every request, pages and retries included.
	Transport Transport
	// MayAct returns an error if the work that ctx belongs to has lost its right to act. Transport
	// asks that of the context it is given; a provider that sends the changes of several callers
	// in one request asks it of each. It may be nil.
	MayAct func(ctx context.Context) error
	// Agent goes into each request's user agent, which is how kedge knows its own calls in
	// the audit feed.
	Agent string
	// Ledger is the provider's own state.
	Ledger Ledger
	// Changed is for a provider that hears of changes by itself, and not from a Feed. It has the
	// event's Resources read. With an ID, the event's actor is named in the drift that it explains.
	Changed func(event AuditEvent)
}

// Session is a connection to one cloud account.
type Session struct {
	// Account is the account that the credentials really lead to.
	Account string
	// Region is the one to use for a resource that names none. It may be empty.
	Region string
	// Client returns the client that the kinds' calls take. Global kinds ask for region "".
	Client func(region string) any
	// ClientIn is Client for a kind with an AccountField. It may be nil if there is none.
	ClientIn func(account, region string) any
	// Bridged is Client for the kinds of the provider's Bridge.
	Bridged func(account, region string) any
	// AllTagged returns, by id, the OwnerTag of each resource of a region that the cloud's index of tags
	// shows one on. It may be nil.
	AllTagged func(ctx context.Context, region string) (map[string]string, error)
	// Terraform is set where the cloud's Terraform provider can act for the session.
	Terraform *TerraformAccess
	// OpenFeed opens the queue that an AuditFeed's FeedField describes.
	OpenFeed func(spec json.RawMessage) (Feed, error)
	// OpenSecretStore is set if the provider has a StoreType. It makes no call.
	OpenSecretStore func(place SecretPlace) (SecretStore, error)
	// Probe makes one call that changes nothing and needs no resource, but that the audit feed
	// reports with Config.Agent. It returns nil if the cloud answered, even with a refusal, and
	// an error if the call was held back or met a timeout or a server fault. It may be nil.
	Probe func(ctx context.Context, region string) error
}

// Transport budgets, breaks, counts and traces one attempt at a request, which send makes. It
// may return an error without calling send. The error that send returns is an *Error, or nil.
type Transport func(ctx context.Context, request Request, send func(context.Context) (requestID string, err error)) error

// Request describes a call to a cloud.
type Request struct {
	Account, Region, Service, Operation string
	Mutates                             bool
	// Limits are the cloud's own rate limits that the request counts against.
	Limits []Limit
}

// Limit is a token bucket as the cloud documents it. kedge takes only a share of it.
type Limit struct {
	// Scope is unique to the bucket: the account, and whichever of region, service and action
	// the cloud counts by.
	Scope     string
	Burst     int
	PerSecond float64
	// Cost is how many tokens the request takes. Zero means one. It is at most a tenth of Burst.
	Cost int
}

// Feed is a queue of audit events.
type Feed interface {
	// Receive waits for messages. It may return none.
	Receive(ctx context.Context) ([]FeedMessage, error)
	// Acknowledge removes messages from the queue.
	Acknowledge(ctx context.Context, messages []FeedMessage) error
}

// FeedMessage is one message of a Feed.
type FeedMessage struct {
	Body []byte
	// Receipt is whatever Acknowledge needs.
	Receipt string
}

// AuditEvent says where to look and who made a call. It never says what the resource is now.
type AuditEvent struct {
	ID        string    `json:"id"`
	Time      time.Time `json:"time,omitzero"`
	Actor     string    `json:"actor"`
	Operation string    `json:"operation"`
	Account   string    `json:"account,omitempty"`
	Region    string    `json:"region,omitempty"`
	Agent     string    `json:"agent,omitempty"`
	// Job is shared by the events of one long-running operation. Its later ones may lack Actor and Agent.
	Job string `json:"job,omitempty"`
	// Resources are the resources of known kinds that the call names.
	Resources []Mention `json:"resources"`
	// Read is false for a call that cannot have changed them, and Reason says why.
	Read   bool   `json:"read"`
	Reason string `json:"reason,omitempty"`
	// Identifiers are the ids and names in a call that may have changed something. They wake the bridged
	// resources that have one among their Aliases, in any letter case and whatever Read says.
	Identifiers []string `json:"-"`
}

// Mention is a resource that an audit event names.
type Mention struct {
	// Resource is a schemas.Kind's Resource.
	Resource string `json:"resource"`
	// Name matches an Observation's ID, ExternalName or one of its Aliases.
	Name string `json:"name"`
}
