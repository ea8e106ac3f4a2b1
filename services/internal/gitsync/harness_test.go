package gitsync

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/repository/gittest"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platformtest"
)

type files = gittest.Files

const (
	often, never = 30 * time.Millisecond, 1000 * time.Hour
	threshold    = 3
	everything   = "{automated: {prune: true, selfHeal: true}}"
)

// world is the service alone, on a store of its own, with one local repository.
type world struct {
	*platformtest.Harness
	t       *testing.T
	repo    *gittest.Repository
	service *Service
	options Options
	stop    func()
}

func newWorld(t *testing.T, poll time.Duration) *world {
	t.Parallel()
	root := t.TempDir()
	w := &world{Harness: platformtest.New(t), t: t, repo: gittest.New(t, filepath.Join(root, "repo"))}
	w.options = Options{PollInterval: poll, LocalRoots: []string{root}, Brake: drift.BrakeLimit{Threshold: threshold, Window: time.Hour}}
	w.start()
	return w
}

func (w *world) start() {
	role := w.Role(w.t, "intake", "one")
	w.service = New(role, w.options)
	w.stop = platformtest.Run(w.t, role, w.service.Run)
}

func (w *world) write(key store.Key, manager string, change gate.Change) {
	w.t.Helper()
	ctx, entrance := access.WithUser(w.t.Context(), access.Administrator()), w.service.gate
	catalog := platformtest.Must(entrance.FreshCatalog(ctx))(w.t)
	platformtest.Must(entrance.Write(ctx, gate.Write{Catalog: catalog, Kind: catalog.Kind(key.GroupKind()), Key: key, Manager: manager, Change: change}))(w.t)
}

func (w *world) apply(manifest string) {
	w.t.Helper()
	o := platformtest.Must(gate.ParseOne([]byte(manifest)))(w.t).Object
	w.write(store.KeyOf(o), "someone", func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		return edit.Apply(record, o, true)
	})
}

func (w *world) delete(key store.Key) {
	w.t.Helper()
	w.write(key, "someone", func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		admission.RequestDeletion(record, edit.Now)
		return nil, nil
	})
}

// tend changes a record as its own service would.
func (w *world) tend(key store.Key, change func(*store.Record)) {
	w.t.Helper()
	if err := store.Retry(w.t.Context(), func() error {
		record := w.get(key)
		change(record)
		return w.Objects.Put(w.t.Context(), record)
	}); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) makeReady(key store.Key) {
	w.tend(key, func(record *store.Record) {
		object.SetConditions(record.Object, time.Now(), object.True(object.Ready, "Test"), object.True(object.Synced, "Test"))
	})
}

func (w *world) get(key store.Key) *store.Record {
	return platformtest.Must(w.Objects.Get(w.t.Context(), key))(w.t)
}

func appKey(name string) store.Key {
	namespace, name, found := strings.Cut(name, "/")
	if !found {
		namespace, name = "argocd", namespace
	}
	return store.NewKey(argo.Kind, namespace, name)
}

func application(name, url, path, policy string) string {
	key := appKey(name)
	return fmt.Sprintf("apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source: {repoURL: %q, path: %q}\n  destination: {namespace: shop}\n"+
		"  syncPolicy: %s\nmetadata:\n  name: %s\n  namespace: %s\n", url, path, policy, key.Name, key.Namespace)
}

func at(revision, application string) string {
	return strings.Replace(application, "source: {", fmt.Sprintf("source: {targetRevision: %q, ", revision), 1)
}

// outlasts returns a check that a Secret has not been deleted since, even if it was made again.
func (w *world) outlasts(name string) func() {
	key := store.SecretKey("shop", name)
	uid := w.get(key).Object.GetUID()
	return func() {
		w.t.Helper()
		if now := w.get(key).Object; now == nil || now.GetUID() != uid {
			w.t.Fatalf("%s was pruned", key)
		}
	}
}

func (w *world) addApp(name, path, policy string) {
	w.apply(application(name, w.repo.Dir, path, policy))
}

func (w *world) askSync(name string, sync argo.Sync) {
	w.write(appKey(name), "asker", func(record *store.Record, edit admission.Edit) (model.Problems, error) {
		next := record.Object.DeepCopy()
		next.Object["operation"] = object.Encode(argo.Operation{Sync: sync})
		return edit.Replace(record, next)
	})
}

func (w *world) refresh(name string) {
	w.tend(appKey(name), func(record *store.Record) {
		record.Object.SetAnnotations(map[string]string{argo.RefreshAnnotation: "normal"})
	})
}

// shows waits until the Application's present spec has all the texts in a line that sums up its status.
func (w *world) shows(name string, texts ...string) (app argo.Application) {
	w.t.Helper()
	var line string
	defer func() {
		if w.t.Failed() {
			w.t.Log("it shows: " + line)
		}
	}()
	platformtest.Eventually(w.t, fmt.Sprintf("%s to show %q", name, texts), func() bool {
		o := w.get(appKey(name)).Object
		app = platformtest.Must(argo.Read(o.Object))(w.t)
		ready := object.FindCondition(o, object.Ready)
		line = fmt.Sprintf("sync=%s at %s health=%s ready=%s %s: %s", app.Status.Sync.Status, app.Status.Sync.Revision, app.Status.Health.Status, ready.Status, ready.Reason, ready.Message)
		if last := app.Status.OperationState; last != nil {
			line += fmt.Sprintf(" last=%s at %s: %s", last.Phase, last.SyncResult.Revision, last.Message)
		}
		for _, text := range texts {
			if !strings.Contains(line, text) {
				return false
			}
		}
		return ready.ObservedGeneration == o.GetGeneration()
	})
	return app
}

func (w *world) push(content files) string {
	w.t.Helper()
	commit := w.repo.Commit(content)
	w.shows("app", "sync=Synced at "+commit)
	return commit
}

// secret declares a Secret whose label v has the value, with any annotations.
func secret(name, value string, annotations ...string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata:\n  name: %s\n  labels: {v: %q}\n  annotations: {%s}\nstringData: {password: x}\n", name, value, strings.Join(annotations, ", "))
}

func inShop(manifest string) string {
	return strings.Replace(manifest, "metadata:\n", "metadata:\n  namespace: shop\n", 1)
}

func wave(n int) string { return fmt.Sprintf(`%s: "%d"`, argo.WaveAnnotation, n) }

func options(text string) string { return fmt.Sprintf("%s: %q", argo.OptionsAnnotation, text) }

func (w *world) secrets() string {
	index := w.service.role.Index
	if err := index.Sync(w.t.Context()); err != nil {
		w.t.Fatal(err)
	}
	var all []string
	for _, entry := range index.OfKind(object.SecretKind, func(entry store.Entry) bool { return entry.Labels["v"] != "" }) {
		all = append(all, entry.Key.Name+"="+entry.Labels["v"])
	}
	return strings.Join(all, " ")
}

func (w *world) expectSecrets(want string) {
	w.t.Helper()
	if got := w.secrets(); got != want {
		w.t.Fatalf("the Secrets are %q, want %q", got, want)
	}
}

func (w *world) awaitSecrets(want string) {
	w.t.Helper()
	platformtest.Eventually(w.t, "the Secrets "+want, func() bool { return w.secrets() == want })
}

// expectRest fails if anything is written in the course of a few polls.
func (w *world) expectRest() {
	w.t.Helper()
	polls := func(more int) {
		count := func() (n int) {
			for _, span := range w.Spans.Ended() {
				if span.Name() == "git fetch" {
					n++
				}
			}
			return n
		}
		enough := count() + more
		platformtest.Eventually(w.t, "more polls", func() bool { return count() >= enough })
	}
	polls(3)
	before := platformtest.Must(w.Objects.Revision(w.t.Context()))(w.t)
	polls(4)
	if after := platformtest.Must(w.Objects.Revision(w.t.Context()))(w.t); after != before {
		w.t.Errorf("%d writes at rest", after-before)
	}
}

const definition = `apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xthings.example.org}
spec:
  group: example.org
  names: {kind: XThing, plural: xthings}
  claimNames: {kind: Thing, plural: things}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer, minimum: 1}}}}}}
`

func thing(size int, annotations ...string) string {
	return fmt.Sprintf("apiVersion: example.org/v1\nkind: Thing\nmetadata: {name: t, annotations: {%s}}\nspec:\n  size: %d\n", strings.Join(annotations, ", "), size)
}

var (
	thingKey      = store.Key{Group: "example.org", Kind: "Thing", Namespace: "shop", Name: "t"}
	definitionKey = store.NewKey(admission.XRDKind, "", "xthings.example.org")
)
