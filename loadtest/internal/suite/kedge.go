package suite

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services"
)

// patience ends a test that would otherwise hang. It is no claim about speed.
const patience = 90 * time.Second

// Kedge is a server of one provider, running in the test, whose ProviderConfigs called default
// lead to an Account. An object is named by its manifest.
type Kedge struct {
	T        testing.TB
	Provider executors.Provider
	API      *client.Client
	// Meddler is a session of someone else's in the same account.
	Meddler *executors.Session

	region    string
	config    services.Config
	running   *services.Server
	resources client.Resources
	spans     *tracetest.SpanRecorder
	calls     *ledger
	logFile   string
}

// Start runs kedge until the test ends. Sweeps run every second, and budgets are lifted.
func Start(t testing.TB, c Cloud, account Account, adjust ...func(*services.Config)) *Kedge {
	k := &Kedge{T: t, Provider: c.Provider(), region: c.Region, spans: tracetest.NewSpanRecorder(), calls: &ledger{}, logFile: filepath.Join(t.TempDir(), "log")}
	for i := range k.Provider.Kinds {
		k.Provider.Kinds[i].Consistency = time.Second
	}
	log := Must(os.Create(k.logFile))
	k.config = services.Config{
		DataDir: t.TempDir(), Providers: []executors.Provider{k.calls.watching(k.Provider)}, Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0",
		SweepInterval: time.Second, BudgetShare: 1, RateLimits: []string{"*=10000"}, NoBrake: true,
		Log: slog.New(slog.NewTextHandler(log, nil)), Tracing: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(k.spans)),
	}
	for _, change := range adjust {
		change(&k.config)
	}
	k.start()
	t.Cleanup(func() {
		k.stop()
		for _, call := range k.calls.undeclared() {
			t.Errorf("%s, which is not among its Calls", call)
		}
		if _ = log.Close(); t.Failed() {
			text := k.Log()
			t.Log(text[max(0, len(text)-6000):])
		}
	})
	k.configure(account)
	return k
}

func (k *Kedge) start() {
	k.running = Must(services.Start(context.Background(), k.config))
	k.API = Must(client.Open(filepath.Join(k.config.DataDir, services.KubeconfigFile)))
	k.resources = Must(k.API.Discover(context.Background()))
}

func (k *Kedge) stop() {
	if err := k.running.Stop(); err != nil {
		k.T.Error(err)
	}
}

// Restart stops the server and starts it on the same data.
func (k *Kedge) Restart() {
	k.stop()
	k.start()
}

func (k *Kedge) configure(account Account) {
	spec := map[string]any{"credentials": map[string]any{
		"source": "Secret", "secretRef": map[string]any{"namespace": "crossplane-system", "name": "credentials", "key": "credentials"},
	}}
	if err := yaml.Unmarshal([]byte(account.Config), &spec); err != nil {
		k.T.Fatal(err)
	}
	k.ApplyText(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: credentials, namespace: crossplane-system}, stringData: {credentials: %q}}", account.Credentials))
	for _, kind := range k.Provider.Configs {
		if !kind.Namespaced {
			config := &object.Object{Object: map[string]any{"spec": spec}}
			config.SetGroupVersionKind(kind.Storage())
			config.SetName("default")
			k.Apply(config)
		}
	}
	k.Meddler = Must(k.Provider.Connect(context.Background(), executors.Config{
		Kind: k.Provider.Configs[0].GroupKind(), Agent: "meddler", Spec: Must(json.Marshal(spec)), Transport: direct,
		Secret: func(context.Context, schemas.SecretKeyRef) ([]byte, error) { return []byte(account.Meddler), nil },
	}))
}

// Log returns what the server has logged.
func (k *Kedge) Log() string { return string(Must(os.ReadFile(k.logFile))) }

// Mutations returns the calls that kedge has sent to change something, as "service:Operation".
func (k *Kedge) Mutations() []string { return k.calls.mutations() }

// Eventually waits for a check to pass.
func (k *Kedge) Eventually(what string, check func() error) {
	k.T.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			k.T.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}

func (k *Kedge) ref(o *object.Object) client.Ref {
	return Must(k.resources.Find(o.GetAPIVersion(), o.GetKind())).Ref(cmp.Or(o.GetNamespace(), object.DefaultNamespace), o.GetName())
}

// Apply stores manifests.
func (k *Kedge) Apply(objects ...*object.Object) {
	k.T.Helper()
	for _, o := range objects {
		if _, _, err := k.API.Apply(context.Background(), k.ref(o), o); err != nil {
			k.T.Fatalf("apply %s: %v", k.ref(o), err)
		}
	}
}

// ApplyText stores the manifests in YAML, and returns them.
func (k *Kedge) ApplyText(text string) (objects []*object.Object) {
	k.T.Helper()
	for _, document := range Must(manifest.Parse("manifest", []byte(text))) {
		objects = append(objects, document.Object)
	}
	k.Apply(objects...)
	return objects
}

// Get returns the object in its storage version, or nil.
func (k *Kedge) Get(o *object.Object) *object.Object {
	ref := k.ref(o)
	ref.Resource = k.resources.Kind(o.GroupVersionKind().GroupKind())
	return Must(k.API.Get(context.Background(), ref))
}

// Await returns the stored object once it passes the check.
func (k *Kedge) Await(o *object.Object, what string, check func(*object.Object) bool) (stored *object.Object) {
	k.T.Helper()
	k.Eventually(k.ref(o).String()+" "+what, func() error {
		if stored = k.Get(o); stored == nil {
			return os.ErrNotExist
		}
		if !check(stored) {
			return fmt.Errorf("it shows %s", Must(json.Marshal(object.Value(stored, "status", "conditions"))))
		}
		return nil
	})
	return stored
}

// Settled waits for the object to be Ready and Synced. It fails at once if that has stalled for long.
func (k *Kedge) Settled(o *object.Object) *object.Object {
	k.T.Helper()
	began := time.Now()
	return k.Await(o, "to be ready and synced", func(stored *object.Object) bool {
		if object.Holds(stored, object.Stalled) && time.Since(began) > patience/10 {
			k.T.Fatalf("%s has stalled: %s", k.ref(o), object.FindCondition(stored, object.Stalled).Message)
		}
		return object.Settled(stored)
	})
}

// Shows waits until one of the conditions of the object's present spec has the text in it.
func (k *Kedge) Shows(o *object.Object, text string) *object.Object {
	k.T.Helper()
	return k.Await(o, "to show "+text, func(stored *object.Object) bool {
		for _, condition := range object.Conditions(stored) {
			if condition.ObservedGeneration == stored.GetGeneration() && strings.Contains(condition.Reason+" "+condition.Message, text) {
				return true
			}
		}
		return false
	})
}

// Delete deletes the objects, and waits until they are gone.
func (k *Kedge) Delete(objects ...*object.Object) {
	k.T.Helper()
	for _, o := range objects {
		if err := k.API.Delete(context.Background(), k.ref(o)); err != nil {
			k.T.Fatal(err)
		}
	}
	for _, o := range objects {
		k.Eventually(k.ref(o).String()+" to go", func() error {
			if stored := k.Get(o); stored != nil {
				return fmt.Errorf("it shows %v", object.Conditions(stored))
			}
			return nil
		})
	}
}

// Secret waits for a Secret to have the key, and returns its value.
func (k *Kedge) Secret(namespace, name, key string) string {
	k.T.Helper()
	secret := &object.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "metadata": map[string]any{"namespace": namespace, "name": name}}}
	stored := k.Await(secret, "to have "+key, func(o *object.Object) bool { return object.String(o, "data", key) != "" })
	return string(Must(base64.StdEncoding.DecodeString(object.String(stored, "data", key))))
}

// Drifts returns the object's drift records, the latest first.
func (k *Kedge) Drifts(o *object.Object) (records []drift.Record) {
	for _, record := range Must(k.API.Drift(context.Background(), client.DriftQuery{Kind: o.GetKind(), Name: o.GetName()})) {
		if strings.HasPrefix(record.Object.APIVersion, o.GroupVersionKind().Group+"/") {
			records = append(records, record)
		}
	}
	return records
}

// Repaired waits until the object has more drift records than it had, the latest being repaired.
func (k *Kedge) Repaired(o *object.Object, had int) (record drift.Record) {
	k.T.Helper()
	k.Eventually("a repair of "+k.ref(o).String(), func() error {
		records := k.Drifts(o)
		if len(records) <= had || records[0].Status != drift.Repaired {
			return fmt.Errorf("its records are %+v, and it shows %v", records, object.Conditions(k.Get(o)))
		}
		record = records[0]
		return nil
	})
	return record
}

// AfterSweeps waits until each object's kind has been swept twice, so once from start to end.
func (k *Kedge) AfterSweeps(objects ...*object.Object) {
	k.T.Helper()
	before := map[string]int{}
	for _, o := range objects {
		before[o.GetKind()] = k.spansNamed("sweep " + o.GetKind())
	}
	for kind, count := range before {
		groups := map[string]bool{}
		for _, o := range objects {
			if o.GetKind() == kind {
				groups[o.GroupVersionKind().Group] = true
			}
		}
		k.Eventually("sweeps of "+kind, func() error {
			if done := k.spansNamed("sweep "+kind) - count; done < 2*len(groups) {
				return fmt.Errorf("there have been %d", done)
			}
			return nil
		})
	}
}

func (k *Kedge) spansNamed(name string) (count int) {
	for _, span := range k.spans.Ended() {
		if span.Name() == name {
			count++
		}
	}
	return count
}
