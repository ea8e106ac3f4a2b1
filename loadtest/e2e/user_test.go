package e2e

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kedge/kedge/internal/cli"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services"
)

// patience ends a test that would otherwise hang. It is no claim about speed.
const patience = time.Minute

// user does what a person with the data folder can. Objects are named "kind/name" or
// "kind/namespace/name".
type user struct {
	t   testing.TB
	dir string
	// command runs a command line. By default that happens in this process.
	command   func(input string, args ...string) (output string, ok bool)
	api       *client.Client
	resources client.Resources
}

// connect is called again after a restart, which moves the API to another port.
func (u *user) connect() {
	u.t.Helper()
	kubeconfig := filepath.Join(u.dir, services.KubeconfigFile)
	eventually(u.t, "the server to be ready", func() (err error) {
		if u.api, err = client.Open(kubeconfig); err == nil {
			u.resources, err = u.api.Discover(u.t.Context())
		}
		return err
	})
}

func eventually(t testing.TB, what string, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal(got, want any) error {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		return fmt.Errorf("got %v, want %v", got, want)
	}
	return nil
}

func expect(t testing.TB, what string, got, want any) {
	t.Helper()
	if err := equal(got, want); err != nil {
		t.Errorf("%s: %v", what, err)
	}
}

func expectText(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

// buffer is safe for concurrent use.
type buffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (u *user) try(input string, args ...string) (output string, ok bool) {
	args = append(args, "--data-dir", u.dir)
	if u.command != nil {
		return u.command(input, args...)
	}
	var out buffer
	status := cli.Run(context.Background(), args, cli.Streams{In: strings.NewReader(input), Out: &out, Err: &out})
	return out.String(), status == 0
}

func (u *user) explainFailure(log *buffer) {
	if u.t.Failed() {
		objects, _ := u.try("", "get", "managed", "-A", "-o", "wide")
		u.t.Log("\n" + objects + log.String())
	}
}

func (u *user) run(args ...string) string {
	u.t.Helper()
	output, ok := u.try("", args...)
	if !ok {
		u.t.Fatalf("kedge %s:\n%s", strings.Join(args, " "), output)
	}
	return output
}

func (u *user) apply(manifests ...string) {
	u.t.Helper()
	if output, ok := u.try(strings.Join(manifests, "\n---\n"), "apply", "-f", "-"); !ok {
		u.t.Fatalf("kedge apply:\n%s", output)
	}
}

func (u *user) ref(name string) client.Ref {
	u.t.Helper()
	parts := strings.Split(name, "/")
	matches, err := u.resources.Match(parts[0])
	if err != nil {
		u.connect()
		matches = must(u.resources.Match(parts[0]))
	}
	for _, resource := range matches {
		if resource.Namespaced == (len(parts) == 3) {
			return resource.Ref(parts[1], parts[len(parts)-1])
		}
	}
	u.t.Fatalf("no kind fits %s", name)
	return client.Ref{}
}

func nameOf(o *object.Object) string {
	kind := strings.ToLower(o.GroupVersionKind().GroupKind().String())
	return strings.ReplaceAll(kind+"/"+o.GetNamespace()+"/"+o.GetName(), "//", "/")
}

func (u *user) get(name string) *object.Object {
	u.t.Helper()
	return must(u.api.Get(u.t.Context(), u.ref(name)))
}

// only returns the name of the one object of a cluster-scoped kind that bears the label.
func (u *user) only(kind, label string) (name string) {
	u.t.Helper()
	eventually(u.t, "one "+kind, func() error {
		items := must(u.api.List(u.t.Context(), client.Query{Ref: u.ref(kind + "/"), Labels: label})).Items
		if len(items) > 0 {
			name = kind + "/" + items[0].Object.GetName()
		}
		return equal(len(items), 1)
	})
	return name
}

// await returns the object once it passes the check.
func (u *user) await(name, what string, check func(*object.Object) bool) (o *object.Object) {
	u.t.Helper()
	eventually(u.t, name+" "+what, func() error {
		if o = u.get(name); o == nil {
			return os.ErrNotExist
		}
		if !check(o) {
			return fmt.Errorf("its status is %s", must(json.Marshal(o.Object["status"])))
		}
		return nil
	})
	return o
}

func (u *user) settled(name string) *object.Object {
	u.t.Helper()
	return u.await(name, "to be ready and synced", object.Settled)
}

// externalName waits for a resource to settle, and returns the cloud's name for it.
func (u *user) externalName(name string) string {
	u.t.Helper()
	return object.Annotation(u.settled(name), object.ExternalNameAnnotation)
}

// shows waits until the object's present spec is not synced, for a reason that has the text in it.
func (u *user) shows(name, text string) *object.Object {
	u.t.Helper()
	return u.await(name, "to show "+text, func(o *object.Object) bool {
		synced := object.FindCondition(o, object.Synced)
		return synced.ObservedGeneration == o.GetGeneration() && strings.Contains(synced.Message, text)
	})
}

func (u *user) requestDeletion(name string) {
	u.t.Helper()
	if err := u.api.Delete(u.t.Context(), u.ref(name)); err != nil {
		u.t.Fatal(err)
	}
}

func (u *user) gone(name string) {
	u.t.Helper()
	eventually(u.t, name+" to go", func() error {
		if o := u.get(name); o != nil {
			return fmt.Errorf("it shows %v", object.Conditions(o))
		}
		return nil
	})
}

func (u *user) delete(name string) {
	u.t.Helper()
	u.requestDeletion(name)
	u.gone(name)
}

// secret waits for a Secret, named "namespace/name", to have the key.
func (u *user) secret(name, key string) string {
	u.t.Helper()
	o := u.await("secret/"+name, "to have "+key, func(o *object.Object) bool { return object.String(o, "data", key) != "" })
	return string(must(base64.StdEncoding.DecodeString(object.String(o, "data", key))))
}

func (u *user) drifts(name string) []drift.Record {
	ref := u.ref(name)
	return must(u.api.Drift(u.t.Context(), client.DriftQuery{Kind: ref.Resource.Kind, Name: ref.Name}))
}

// drift waits for the object's nth drift record to reach a status.
func (u *user) drift(name string, nth int, status drift.Status) (record drift.Record) {
	u.t.Helper()
	eventually(u.t, fmt.Sprintf("drift %d of %s to be %s", nth, name, status), func() error {
		records := u.drifts(name)
		if len(records) != nth {
			return fmt.Errorf("its records are %+v and it shows %v", records, object.Conditions(u.get(name)))
		}
		record = records[0]
		return equal(record.Status, status)
	})
	return record
}

func (u *user) natsContext() (context services.NATSContext) {
	if err := json.Unmarshal(must(os.ReadFile(filepath.Join(u.dir, services.NATSContextFile))), &context); err != nil {
		u.t.Fatal(err)
	}
	return context
}

func (u *user) nats() *nats.Conn {
	conn := must(u.natsContext().Connect())
	u.t.Cleanup(conn.Close)
	return conn
}

func bounded(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// stage is a subtest that stands on the ones before it.
type stage struct {
	name string
	run  func()
}

func runStages(t *testing.T, u *user, stages []stage) {
	defer func() { u.t = t }()
	for _, next := range stages {
		if !t.Run(next.name, func(t *testing.T) {
			u.t = t
			next.run()
		}) {
			return
		}
	}
}
