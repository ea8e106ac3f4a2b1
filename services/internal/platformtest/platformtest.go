// Package platformtest gives tests a platform on a real NATS server that runs in the process and
// opens no port.
package platformtest

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/platform"
)

// Patience is how long a test waits for something before it gives up. No test asserts on it.
const Patience = time.Minute

// Harness is an empty installation that lasts as long as the test.
type Harness struct {
	*platform.Platform
	Conn      *nats.Conn
	JetStream jetstream.JetStream
	// Spans holds every span of the platform's tracer.
	Spans *tracetest.SpanRecorder
	// StoreDir is where the NATS server keeps its files.
	StoreDir string
}

// New starts a NATS server and opens a platform on it.
func New(t testing.TB) *Harness {
	t.Helper()
	h := &Harness{Spans: tracetest.NewSpanRecorder(), StoreDir: t.TempDir()}
	bus := Must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true, JetStream: true, StoreDir: h.StoreDir}))(t)
	bus.Start()
	t.Cleanup(func() {
		bus.Shutdown()
		bus.WaitForShutdown()
	})
	if !bus.ReadyForConnections(Patience) {
		t.Fatal("the NATS server did not start")
	}
	h.Conn = Must(nats.Connect("", nats.InProcessServer(bus)))(t)
	t.Cleanup(h.Conn.Close)
	h.JetStream = Must(jetstream.New(h.Conn))(t)
	tracer := telemetry.Tracer(sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(h.Spans)))
	h.Platform = Must(platform.Open(t.Context(), h.JetStream, Must(seal.NewKey(seal.NewSecret()))(t), "test", tracer))(t)
	return h
}

// Role returns a replica's role, which logs to the test.
func (h *Harness) Role(t testing.TB, name, replica string) *platform.Role {
	t.Helper()
	// The index outlives t.Context, since services use it as they drain.
	ctx, cancel := context.WithCancel(context.WithoutCancel(t.Context()))
	t.Cleanup(cancel)
	log := slog.New(slog.NewTextHandler(t.Output(), nil))
	return h.NewRole(Must(h.Objects.Index(ctx, log))(t), name, replica, log)
}

// Run runs a service and its role's leases until stop is called or the test ends. Stop returns
// once the service has drained and the leases are given up.
func Run(t testing.TB, role *platform.Role, service func(context.Context) error) (stop func()) {
	leasing, endLeases := context.WithCancel(context.WithoutCancel(t.Context()))
	serving, endService := context.WithCancel(leasing)
	var running sync.WaitGroup
	running.Go(func() { role.Leases.Run(leasing) })
	running.Go(func() {
		defer endLeases()
		if err := service(serving); err != nil {
			t.Errorf("the service failed: %v", err)
		}
	})
	stop = func() {
		endService()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// Eventually waits until a condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Must turns a call's error into the test's failure: Must(os.Open(name))(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
