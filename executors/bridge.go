package executors

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/schemas"
)

// Bridge gives a provider more kinds than are worth describing before they are used. It may have
// one that the provider has too, for the objects that opt into it.
type Bridge interface {
	// Outlines returns every kind, Open and with no Fields. Outline returns one, cheaply.
	Outlines() []schemas.Kind
	Outline(kind schema.GroupKind) (schemas.Kind, bool)
	// Describe returns the whole of a kind that has an outline. Its error says what to do.
	Describe(ctx context.Context, kind schema.GroupKind) (*Kind, error)
}

// TerraformAccess is how a cloud's Terraform provider acts as one of its sessions does.
type TerraformAccess struct {
	// Launch says how to start the provider for an account and a region, which may be empty.
	Launch func(account, region string) (TerraformLaunch, error)
	// Request describes one call to a service, which is the first label of a kind's group.
	Request func(account, region, service string, mutates bool) Request
	// Tagged returns the ids of the resources, of any type, whose OwnerTag has that value. It may
	// miss some, and may be nil.
	Tagged func(ctx context.Context, region, service, owner string) ([]string, error)
	// Named returns the ids of the resources, of any type, that have a name where a spec puts it. It is
	// for a cloud whose provider imports nothing by name, and may be nil.
	Named func(ctx context.Context, name string, want Fields) ([]string, error)
	// TagKeys respells OwnerTag and IntentTag, if the cloud does not allow them as they are.
	TagKeys map[string]string
}

// TerraformLaunch is how a Terraform provider is started. Equal ones share a process.
type TerraformLaunch struct {
	// Settings are the provider's own, spelled as manifests would.
	Settings    Fields
	Environment []string
	// Credentials, if set, is served as JSON on loopback, so that the process can renew them. It is
	// given the address in URLVariable, and in TokenVariable the Authorization header to send.
	Credentials                func(ctx context.Context) (any, error) `json:"-"`
	URLVariable, TokenVariable string
	// Identity differs wherever Credentials would. Only a digest of it is kept.
	Identity string
}
