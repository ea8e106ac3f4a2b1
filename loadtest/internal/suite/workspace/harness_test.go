//go:build conformance

package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/workspace"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/loadtest/internal/suite"
	"github.com/kedge/kedge/services"
)

const examples = "../../../../examples/workspace/"

func TestMain(m *testing.M) {
	suite.Isolate()
	_ = os.Setenv("SERVERS_OWN", "not for modules")
	os.Exit(m.Run())
}

type server struct {
	*suite.Kedge
	// cache holds the working folders, and modules may be under root.
	cache, root string
}

// start runs kedge with ProviderConfigs called default that have the spec, in which the Secret
// crossplane-system/credentials has the key credentials.
func start(t *testing.T, spec, credentials string, adjust ...func(*services.Config)) server {
	t.Helper()
	s, providers := server{cache: t.TempDir(), root: t.TempDir()}, os.Getenv("KEDGE_TEST_PROVIDERS")
	if providers == "" {
		t.Fatal("KEDGE_TEST_PROVIDERS must name a provider mirror (.ci/run installs one)")
	}
	provider := func() executors.Provider {
		return workspace.Provider(workspace.Options{Dir: s.cache, ProvidersDir: providers, LocalRoots: []string{s.root}})
	}
	s.Kedge = suite.Start(t, suite.Cloud{Provider: provider}, suite.Account{Config: spec, Credentials: credentials, Meddler: credentials}, adjust...)
	return s
}

func startPlain(t *testing.T) server { return start(t, "{credentials: []}", "unused") }

func example(name string) string { return string(suite.Must(os.ReadFile(examples + name))) }

func (s server) edit(o *object.Object, field string, value any) {
	object.Set(o, value, "spec", "forProvider", field)
	s.Apply(o)
}

func output(o *object.Object, name string) any {
	return object.Value(o, "status", "atProvider", "outputs", name)
}

// expectNowhere looks for a secret in the log, the working folders and what is shown of some objects.
func (s server) expectNowhere(secret string, objects ...*object.Object) {
	s.T.Helper()
	places := map[string]string{"the log": s.Log()}
	for _, o := range objects {
		places[o.GetName()] = string(suite.Must(s.Get(o).MarshalJSON()))
	}
	_ = filepath.WalkDir(s.cache, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			text, _ := os.ReadFile(path)
			places[path] = string(text)
		}
		return nil
	})
	for place, text := range places {
		if strings.Contains(text, secret) {
			s.T.Errorf("the secret %q is in %s", secret, place)
		}
	}
}
