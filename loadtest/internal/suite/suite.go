// Package suite takes the example of every kind of a provider through its whole life, in a running
// kedge. Each cloud's tests give it their cases and their emulators.
package suite

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

// filesVariable narrows a run to some example files, as in SUITE_FILES=network,queue.
const filesVariable = "SUITE_FILES"

// Cloud is one provider with all that the suite needs to know of it.
type Cloud struct {
	Provider func() executors.Provider
	// Examples is the folder of cluster-scoped manifests. Secrets in it are applied too.
	Examples string
	// Region is the default of kinds that are not Global.
	Region string
	// Cases are keyed by Name. One under "NAME/OBJECT" replaces that for a single example.
	Cases map[string]Case
}

// Case says how one kind is tested.
type Case struct {
	// On names what it is tested against, and NoEditOn those of them that get its update wrong.
	On, NoEditOn []string
	// Edit is YAML for top-level fields to change, and to change back behind kedge's back. A kind
	// with nothing to change has "{}".
	Edit string
	// OneWay are the fields of Edit that the cloud cannot change back.
	OneWay []string
	// Locate are the fields that are needed beside an external name to find the resource.
	Locate []string
	// Leaf says that nothing stands on it, so it can be deleted behind kedge's back.
	Leaf bool
	// IDField is a field of its status to read it by, where its external name will not do.
	IDField string
}

// Name is a kind with the first label of its group, as in "Instance.rds".
func Name(kind schemas.Kind) string {
	service, _, _ := strings.Cut(kind.Group, ".")
	return kind.Kind + "." + service
}

// Account is an empty account on some emulator.
type Account struct {
	// Config is YAML for a ProviderConfig's spec, bar its credentials.
	Config string
	// Credentials and Meddler are what a credentials Secret holds for kedge, and for someone else.
	Credentials, Meddler string
	// AfterDelete, if set, lets the names of deleted resources be used again.
	AfterDelete func()
}

// Run runs the suite for the kinds that are tested on the ground, cluster-scoped and namespaced.
func (c Cloud) Run(t *testing.T, ground string, open func(*testing.T) Account) {
	scopes := []string{"cluster"}
	if slices.ContainsFunc(c.Provider().Kinds, func(kind executors.Kind) bool { return kind.Schema.Namespaced }) {
		scopes = append(scopes, "namespaced")
	}
	for _, scope := range scopes {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			account := open(t)
			s := &life{Kedge: Start(t, c, account), cloud: c, account: account}
			s.load(ground, scope == "namespaced")
			defer func() { s.T = t }()
			for _, stage := range s.stages() {
				if !t.Run(stage.name, func(t *testing.T) {
					s.T = t
					stage.run()
				}) {
					return
				}
			}
		})
	}
}

// CheckCoverage fails unless every kind has an example, a case and its descriptions.
func (c Cloud) CheckCoverage(t *testing.T) {
	provider, exemplified := c.Provider(), map[string]bool{}
	for _, o := range c.examples(t, nil) {
		exemplified[o.GroupVersionKind().GroupKind().String()] = true
	}
	for _, kind := range provider.Kinds {
		tested := c.Cases[Name(kind.Schema)]
		switch {
		case kind.Schema.Namespaced:
		case !exemplified[kind.Schema.GroupKind().String()] || tested.Edit == "" || len(tested.On) == 0:
			t.Errorf("%s needs an example in %s, and a case", Name(kind.Schema), c.Examples)
		case kind.SweepCost == "" || len(kind.Calls) == 0:
			t.Errorf("%s needs its SweepCost and Calls", Name(kind.Schema))
		}
	}
}

func (c Cloud) examples(t testing.TB, only []string) (objects []*object.Object) {
	for _, document := range Must(manifest.Load([]string{c.Examples}, nil)) {
		if stem, _, _ := strings.Cut(filepath.Base(document.File), "."); len(only) == 0 || slices.Contains(only, stem) {
			objects = append(objects, document.Object)
		}
	}
	if len(objects) == 0 {
		t.Fatalf("there is no example in %s %v", c.Examples, only)
	}
	return objects
}

func chosenFiles() []string {
	return strings.FieldsFunc(os.Getenv(filesVariable), func(c rune) bool { return c == ',' })
}

// Isolate keeps a test process from finding a real cloud, or a real identity.
func Isolate() {
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		if slices.ContainsFunc([]string{"AWS_", "AZURE_", "GOOGLE_", "GCE_", "IDENTITY_", "MSI_", "OTEL_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			_ = os.Unsetenv(name)
		}
	}
	const nowhere = "127.0.0.1:0"
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true", "CHECKPOINT_DISABLE": "1",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_ENDPOINT_URL": "http://" + nowhere,
		"GOOGLE_APPLICATION_CREDENTIALS": os.DevNull, "GCE_METADATA_HOST": nowhere,
		"IDENTITY_ENDPOINT": "http://" + nowhere, "IDENTITY_HEADER": "dummy", "AZURE_AUTHORITY_HOST": "https://" + nowhere,
	} {
		_ = os.Setenv(name, value)
	}
}

// Must panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// direct is an executors.Transport that holds nothing back.
func direct(ctx context.Context, _ executors.Request, send func(context.Context) (string, error)) error {
	_, err := send(ctx)
	return err
}
