package store

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/seal"
)

// harness is an empty store on a NATS server that runs in the process and opens no port.
type harness struct {
	*testing.T
	js      jetstream.JetStream
	key     *seal.Key
	objects *Objects
}

func newHarness(t *testing.T) *harness {
	bus := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: t.TempDir()}))
	bus.Start()
	t.Cleanup(func() {
		bus.Shutdown()
		bus.WaitForShutdown()
	})
	if !bus.ReadyForConnections(time.Minute) {
		t.Fatal("the NATS server did not start")
	}
	conn := must(nats.Connect("", nats.InProcessServer(bus)))
	t.Cleanup(conn.Close)
	h := &harness{T: t, js: must(jetstream.New(conn)), key: must(seal.NewKey(seal.NewSecret()))}
	h.objects = must(OpenObjects(t.Context(), h.js, h.key))
	return h
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func thing(name string) Key { return Key{Group: "example.org", Kind: "Thing", Name: name} }

func (h *harness) get(name string) *Record { return must(h.objects.Get(h.Context(), thing(name))) }

func (h *harness) put(record *Record) {
	h.Helper()
	if err := h.objects.Put(h.Context(), record); err != nil {
		h.Fatal(err)
	}
}

// write edits a thing, making it if need be.
func (h *harness) write(name string, edit func(*Record)) *Record {
	h.Helper()
	record := h.get(name)
	if record.Object == nil {
		record.Object = &object.Object{Object: map[string]any{
			"apiVersion": "example.org/v1", "kind": "Thing", "metadata": map[string]any{"name": name, "uid": "uid-" + name},
		}}
	}
	edit(record)
	h.put(record)
	return record
}

func spec(value any) func(*Record) { return func(r *Record) { object.Set(r.Object, value, "spec") } }

func remove(r *Record) { r.Object = nil }
