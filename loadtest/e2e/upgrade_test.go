package e2e

import (
	"archive/zip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/store/keyring"
	"github.com/kedge/kedge/services"
)

// Each file in testdata/releases holds a data folder and a backup that a release wrote, with what they
// held. None is ever changed or removed. To add one for a release that changes a stored format:
//
//	RECORD_RELEASE=NAME go test ./loadtest/e2e -run TestWhatEarlierReleasesStored
const (
	releases   = "testdata/releases"
	fixtureKey = "this key opens nothing but the test fixtures"
)

var fixtureKinds = []string{"xrd", "composition", "providerconfig.aws.upbound.io", "secret", "claim", "composite", "managed"}

func withFixtureKey(config *services.Config) {
	config.Key, config.SweepInterval, config.ObserveOnly = []byte(fixtureKey), never, true
}

// holdings returns what a user has put in a store or relies on it for.
func holdings(s *server) map[string]any {
	held := map[string]any{"installation": s.running.InstallationID, "ledger": string(must(ledgerOf(s).Get(s.t.Context(), "fixture")))}
	s.connect()
	for _, name := range fixtureKinds {
		for _, kind := range must(s.resources.Match(name)) {
			for _, item := range must(s.api.List(s.t.Context(), client.Query{Ref: kind.Ref("", "")})).Items {
				o := item.Object
				held[nameOf(o)] = []any{o.GetUID(), o.GetLabels(), object.Annotation(o, object.ExternalNameAnnotation), o.Object["spec"], o.Object["data"], object.Value(o, "status", "atProvider")}
			}
		}
	}
	var plain map[string]any
	must(0, json.Unmarshal(must(json.Marshal(held)), &plain))
	return plain
}

func ledgerOf(s *server) *store.Ledger {
	js := must(jetstream.New(s.nats()))
	ring := must(keyring.Open(s.t.Context(), js, must(keyring.NewMaster([]byte(fixtureKey), []byte(fixtureKey))), nil))
	return must(store.OpenLedger(s.t.Context(), js, ring.Key, "kedge-ledger"))
}

func recordRelease(t *testing.T, name string) {
	c := newCloud(t, sandbox.Options{})
	s := startServer(t, func(config *services.Config) { config.Key = []byte(fixtureKey) })
	s.apply(account(c.url), example("definition"), example("composition"), example("claim"), group("web"))
	s.settled("database/default/orders")
	c.openSSH(s.externalName("securitygroup/web"))
	s.drift("securitygroup/web", 1, drift.Repaired)
	s.apply(account("http://127.0.0.1:1"))
	must(0, ledgerOf(s).Update(t.Context(), "fixture", func([]byte) ([]byte, error) { return []byte("a provider's state"), nil }))
	s.run("backup", filepath.Join(s.dir, "backup.db"))
	must(0, os.WriteFile(filepath.Join(s.dir, "holdings.json"), must(json.Marshal(holdings(s))), 0o600))
	s.stop()
	for _, credential := range []string{services.KubeconfigFile, services.NATSContextFile, "metrics-token"} {
		must(0, os.Remove(filepath.Join(s.dir, credential)))
	}
	must(0, os.MkdirAll(releases, 0o750))
	file := must(os.OpenFile(filepath.Join(releases, name+".zip"), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600))
	archive := zip.NewWriter(file)
	must(0, archive.AddFS(os.DirFS(s.dir)))
	must(0, archive.Close())
	must(0, file.Close())
}

func TestWhatEarlierReleasesStoredStillOpens(t *testing.T) {
	t.Parallel()
	if name := os.Getenv("RECORD_RELEASE"); name != "" {
		recordRelease(t, name)
	}
	archives := must(filepath.Glob(releases + "/*.zip"))
	if len(archives) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, path := range archives {
		archive := must(zip.OpenReader(path))
		dir, keyFile := t.TempDir(), filepath.Join(t.TempDir(), "key")
		must(0, os.CopyFS(dir, archive))
		must(0, archive.Close())
		must(0, os.WriteFile(keyFile, []byte(fixtureKey), 0o600))
		var want map[string]any
		must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(dir, "holdings.json"))), &want))
		for way, fill := range map[string]func(config *services.Config){
			"folder": func(config *services.Config) { must(0, os.CopyFS(config.DataDir, os.DirFS(dir))) },
			"backup": func(config *services.Config) {
				(&user{t: t, dir: config.DataDir}).run("restore", filepath.Join(dir, "backup.db"), "--key-file", keyFile)
			},
		} {
			s := startServer(t, fill, withFixtureKey)
			if diff := cmp.Diff(want, holdings(s)); diff != "" || len(want) < 10 {
				t.Errorf("%s, as a %s, of %d things:\n%s", path, way, len(want), diff)
			}
			expect(t, fmt.Sprint(path, " as a ", way, ": the claim is settled"), object.Settled(s.get("database/default/orders")), true)
		}
	}
}
