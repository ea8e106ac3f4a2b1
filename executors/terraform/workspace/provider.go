// Package workspace is kedge's provider for Terraform and OpenTofu modules: the Workspace kinds of
// Upbound's provider-terraform and provider-opentofu, with their state in kedge's store.
package workspace

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/internal/twin"
	"github.com/kedge/kedge/schemas"
)

// The values of Options that are left empty.
const (
	DefaultProgram = "tofu"
	DefaultRuns    = 4
	DefaultTimeout = 2 * time.Hour
)

const (
	cloud          = "terraform"
	service        = "workspace"
	terraformGroup = "tf.upbound.io"
	tofuGroup      = "opentofu.upbound.io"
)

// Options say how a process runs modules.
type Options struct {
	// Dir holds a working folder for each Workspace. It is only a cache, and is required.
	Dir string
	// Tofu runs the Workspaces of opentofu.upbound.io, and Terraform those of tf.upbound.io. Each is
	// a path, or a name on PATH. An empty Terraform means Tofu.
	Tofu, Terraform string
	// ProvidersDir, if set, is the only source of providers: a mirror's layout, or plain binaries.
	ProvidersDir string
	// DownloadOtherwise has a module that needs a provider which is not there download all of its own.
	DownloadOtherwise bool
	// LocalRoots are the folders under which a Workspace may name a module or a repository.
	LocalRoots []string
	// Runs is how many plans and applies go on at once, and Timeout how long one may take.
	Runs    int
	Timeout time.Duration

	// lostAfter lets a test outwait a crashed replica.
	lostAfter time.Duration
}

// Provider returns the provider of Workspaces.
func Provider(options Options) executors.Provider {
	options.Tofu = cmp.Or(options.Tofu, DefaultProgram)
	options.Terraform = cmp.Or(options.Terraform, options.Tofu)
	options.Runs, options.Timeout = cmp.Or(options.Runs, DefaultRuns), cmp.Or(options.Timeout, DefaultTimeout)
	options.lostAfter = cmp.Or(options.lostAfter, defaultLostAfter)
	shared := newRunner(options)
	provider := executors.Provider{
		Name: cloud, Services: []string{service}, Packages: []string{"provider-terraform", "provider-opentofu"},
		Connect: shared.connect, Close: shared.close,
	}
	for _, group := range []string{terraformGroup, tofuGroup} {
		kind := workspaceKind(group)
		twin := twin.Namespaced(kind, "v1beta1")
		provider.Kinds = append(provider.Kinds, kind, twin)
		provider.Configs = append(provider.Configs,
			configKind(group, "ProviderConfig", false), configKind(twin.Schema.Group, "ClusterProviderConfig", false), configKind(twin.Schema.Group, "ProviderConfig", true))
	}
	return provider
}

func workspaceKind(group string) executors.Kind {
	config := configKind(group, "ProviderConfig", false)
	return executors.Define(executors.Definition[*session, fields]{
		Schema: schemas.Kind{
			Group: group, Kind: "Workspace", Plural: "workspaces", Versions: []string{"v1beta1"},
			Cloud: cloud, Resource: "terraform/Workspace", Config: config.GroupKind(), RunsCode: true,
			Unsupported: []string{"initArgs", "planArgs", "applyArgs", "destroyArgs", "enableTerraformCLILogging", "enableTofuCLILogging"},
		},
		Global: true, HoldsData: true, ListBatch: 1, SweepCost: "1 plan for each",
		Calls: []string{service + ":" + planning, service + ":" + applying, service + ":" + destroying},
		// The ledger never lags.
		Consistency: time.Second,

		ID: func(r resource) string { return r.Owner },
		// State under the derived id was left by this very object, and its resources must not be made again.
		Overwrites: func(fields) bool { return true },
		Secrets:    fields.secretRefs,
		Read:       read, List: list, Create: create, Update: update, Delete: destroy, Poll: poll,
	})
}

// invalidf is for what only an edit can mend.
func invalidf(format string, args ...any) error {
	return &executors.Error{Class: executors.Invalid, Message: fmt.Sprintf(format, args...)}
}

// refusedf is for what may mend by itself, and so is tried again.
func refusedf(format string, args ...any) error {
	return &executors.Error{Class: executors.Refused, Message: fmt.Sprintf(format, args...)}
}

func busy(message string) error { return &executors.Error{Class: executors.Busy, Message: message} }
