package terraform_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform"
	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/upbound"
	"github.com/kedge/kedge/services"
)

// harness is kedge with the toy provider, and one box called "b".
type harness struct {
	*testing.T
	data, providers, cloud string
	idle                   time.Duration
	server                 *services.Server
	api                    *client.Client
	// deleteOther deletes another id on the box's behalf, as is done to a twin.
	deleteOther atomic.Pointer[func(id string) error]
}

// impatient cuts the wait for lagging reads.
type impatient struct {
	executors.Bridge
	h *harness
}

func (b impatient) Describe(ctx context.Context, name schema.GroupKind) (*executors.Kind, error) {
	kind, err := b.Bridge.Describe(ctx, name)
	if err != nil {
		return nil, err
	}
	hurried := *kind
	hurried.Consistency = 200 * time.Millisecond
	hurried.Read = func(ctx context.Context, c any, r executors.Resource[executors.Fields]) (*executors.Observation[executors.Fields], error) {
		b.h.deleteOther.Store(new(func(id string) error {
			other := r
			other.ID = id
			return kind.Delete(b.h.Context(), c, other, nil)
		}))
		return kind.Read(ctx, c, r)
	}
	return &hurried, nil
}

func newHarness(t *testing.T, idle time.Duration) *harness {
	t.Parallel()
	h := &harness{T: t, data: t.TempDir(), providers: t.TempDir(), cloud: t.TempDir(), idle: idle}
	h.install("1.0.0")
	h.start()
	t.Cleanup(func() { must(0, h.server.Stop()) })
	h.apply(`{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: toy}, stringData: {dir: %q, password: first-password}}`, h.cloud)
	h.apply(`{apiVersion: toy.terraform.kedge.io/v1alpha1, kind: ProviderConfig, metadata: {name: default}, spec: {dirSecretRef: {namespace: default, name: toy, key: dir}}}`)
	return h
}

func (h *harness) install(version string) {
	must(0, os.Symlink(must(os.Executable()), filepath.Join(h.providers, "terraform-provider-toy_v"+version)))
}

func (h *harness) start() {
	host := terraform.NewHost(terraform.Options{Dir: h.providers, CacheDir: filepath.Join(h.data, "schemas")})
	host.Hurry(h.idle)
	providers := must(host.Others(h.Context()))
	providers[0].Bridge = impatient{providers[0].Bridge, h}
	h.server = must(services.Start(context.Background(), services.Config{
		DataDir: h.data, Providers: providers, Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", ConsoleListen: "off", SweepInterval: time.Hour * 10000,
	}))
	h.api = must(client.Open(filepath.Join(h.data, services.KubeconfigFile)))
}

func (h *harness) restart() {
	must(0, h.server.Stop())
	h.start()
}

func (h *harness) ref(kind schema.GroupVersionKind, namespace, name string) client.Ref {
	if kind.Group != "" {
		must(h.api.Kind(h.Context(), kind))
	}
	return must(h.api.Discover(h.Context())).Kind(kind.GroupKind()).Ref(namespace, name)
}

func (h *harness) box() client.Ref { return h.ref(upbound.OtherKind("toy", "toy_box"), "", "b") }

func (h *harness) try(format string, args ...any) error {
	o := &object.Object{}
	must(0, yaml.Unmarshal(fmt.Appendf(nil, format, args...), &o.Object))
	_, _, err := h.api.Apply(h.Context(), h.ref(o.GroupVersionKind(), o.GetNamespace(), o.GetName()), o)
	return err
}

func (h *harness) apply(format string, args ...any) {
	h.Helper()
	if err := h.try(format, args...); err != nil {
		h.Fatal(err)
	}
}

const boxManifest = `{apiVersion: toy.terraform.kedge.io/v1alpha1, kind: Box, metadata: {name: b, annotations: {%s}}, spec: {forProvider: {%s}}}`

func (h *harness) declare(fields string) {
	h.Helper()
	h.apply(boxManifest, "", fields)
}

func (h *harness) eventually(what string, holds func() bool) {
	h.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			h.Fatalf("gave up waiting for %s; the box is %v and the log %q", what, h.get(), h.log(""))
		}
	}
}

func (h *harness) get() *object.Object { return must(h.api.Get(h.Context(), h.box())) }

func (h *harness) settled() {
	h.Helper()
	h.eventually("it to settle", func() bool { return object.Settled(h.get()) })
}

func (h *harness) shows(text string) {
	h.Helper()
	h.eventually(text, func() bool { return strings.Contains(object.FindCondition(h.get(), object.Synced).Message, text) })
}

func (h *harness) read() { must(h.api.Reconcile(h.Context(), h.box(), false)) }

func (h *harness) tell(what string) { must(0, os.WriteFile(filepath.Join(h.cloud, what), nil, 0o600)) }

func (h *harness) untell(what string) { must(0, os.Remove(filepath.Join(h.cloud, what))) }

func (h *harness) boxes() []string { return must(filepath.Glob(filepath.Join(h.cloud, "*.box"))) }

func (h *harness) content() string { return string(must(os.ReadFile(h.boxes()[0]))) }

// log returns the provider's lines that start so.
func (h *harness) log(prefix string) (lines []string) {
	content, _ := os.ReadFile(filepath.Join(h.cloud, "log"))
	for line := range strings.Lines(string(content)) {
		if strings.HasPrefix(line, prefix) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return lines
}

func (h *harness) expectWrites(creates, updates int) {
	h.Helper()
	if len(h.log("create")) != creates || len(h.log("update")) != updates {
		h.Errorf("want %d creates and %d updates, got %q", creates, updates, h.log(""))
	}
}
