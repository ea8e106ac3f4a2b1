package control

import (
	"context"
	"maps"
	"sync"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/platformtest"
)

func thing(name string) store.Key { return store.Key{Kind: "Thing", Name: name} }
func input(name string) store.Key { return store.Key{Kind: "Input", Name: name} }

// harness runs a loop over things, of one worker unless told otherwise, and counts each one's finished passes.
type harness struct {
	*testing.T
	*platformtest.Harness
	role *platform.Role
	loop *Loop
	stop func()

	workers int

	mu     sync.Mutex
	passes map[string]int
}

var marker = thing("marker")

func newHarness(t *testing.T) *harness {
	return &harness{T: t, Harness: platformtest.New(t), workers: 1, passes: map[string]int{}}
}

func (h *harness) start(reconcile func(context.Context, *Pass) error) {
	h.role = h.Role(h.T, "test", "replica")
	h.loop = NewLoop(h.role, Config{
		Name: "test", Workers: h.workers, Owns: func(entry store.Entry) bool { return entry.Key.Kind == "Thing" },
		Reconcile: func(ctx context.Context, pass *Pass) (err error) {
			if pass.Key != marker {
				err = reconcile(ctx, pass)
			}
			h.mu.Lock()
			defer h.mu.Unlock()
			h.passes[pass.Key.Name]++
			return err
		},
	})
	h.write(h.Context(), marker, "")
	before := h.count(marker.Name)
	h.stop = platformtest.Run(h.T, h.role, func(ctx context.Context) error {
		h.loop.Run(ctx)
		return nil
	})
	h.await(marker.Name, before+1)
}

// write gives an object a label, making it if need be. The label "gone" deletes it.
func (h *harness) write(ctx context.Context, key store.Key, label string) {
	record, err := h.Objects.Get(ctx, key)
	if err == nil {
		if record.Object = nil; label != "gone" {
			record.Object = &object.Object{}
			record.Object.SetLabels(map[string]string{"label": label})
		}
		err = h.Objects.Put(ctx, record)
	}
	if err != nil {
		h.Error(err)
	}
}

func (h *harness) count(name string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.passes[name]
}

func (h *harness) await(name string, passes int) {
	h.Helper()
	platformtest.Eventually(h.T, "a pass over "+name, func() bool { return h.count(name) >= passes })
}

// settle returns the passes made since it was last called, once all work so far is done. The
// marker waits at the back of the slowest lane, and goes twice to cover what the passes wrote.
func (h *harness) settle() map[string]int {
	h.Helper()
	for range 2 {
		if err := h.role.Index.Sync(h.Context()); err != nil {
			h.Fatal(err)
		}
		before := h.count(marker.Name)
		h.loop.wake(marker, backlog, cause{})
		h.await(marker.Name, before+1)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	passes := maps.Clone(h.passes)
	clear(h.passes)
	delete(passes, marker.Name)
	return passes
}

// expect writes a label and checks which things that wakes.
func (h *harness) expect(key store.Key, label string, woken ...string) {
	h.Helper()
	h.write(h.Context(), key, label)
	want := map[string]int{}
	for _, name := range woken {
		want[name]++
	}
	if got := h.settle(); !maps.Equal(got, want) {
		h.Errorf("writing %q to %s made the passes %v, want %v", label, key, got, want)
	}
}
