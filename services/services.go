// Package services runs kedge: any of its roles, on an embedded NATS server or an external one.
// The roles share nothing but JetStream, even inside one process.
package services

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/internal/functions"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/store/keyring"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/monitor"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/traces"
)

const (
	flushTimeout    = 3 * time.Second
	startAgainAfter = 500 * time.Millisecond
)

// Server is one running process's part of kedge.
type Server struct {
	// APIURL is the HTTPS API's address. It is empty where intake does not run.
	APIURL string
	// ConsoleURL is the web console's address, if this process serves one. Signing in takes a link
	// from the API.
	ConsoleURL string
	// MetricsURL is the address that Config.MetricsListen asked for, if it did.
	MetricsURL string
	// InstallationID is the store's. With it, the same manifests find their resources if the store is lost.
	InstallationID string
	// NATS is how to reach the NATS server.
	NATS NATSContext

	config    Config
	allowance cloud.Allowance
	platform  *platform.Platform
	index     *store.Index
	functions *functions.Pool
	monitor   *monitor.Monitor
	// archive and routes are nil where intake does not run.
	archive   *traces.Archive
	routes    []string
	replica   string
	onCluster bool
	// syncAlways and door are nil for an external NATS server.
	syncAlways *bool
	door       *natsDoor
	keys       *keyring.Ring
	// working ends when the services are to stop taking work.
	working context.Context
	halt    context.CancelCauseFunc
	workers sync.WaitGroup
	// closers run once the services have drained, last first.
	closers []func()
	done    chan struct{}
}

// Start returns once the roles are at work and the data folder holds the files that clients need.
// They run until ctx ends or Stop is called. On a NATS cluster that has no leader, it waits for one.
func Start(ctx context.Context, config Config) (*Server, error) {
	config = config.withDefaults()
	allowance, err := config.allowance()
	if err := errors.Join(config.validate(), err); err != nil {
		return nil, err
	}
	for {
		s := &Server{config: config, allowance: allowance, done: make(chan struct{})}
		s.working, s.halt = context.WithCancelCause(ctx)
		err := s.start()
		go s.drain()
		if err == nil {
			return s, nil
		}
		s.halt(err)
		<-s.done
		if !s.onCluster || !store.Unavailable(err) {
			return nil, err
		}
		config.Log.Warn("waiting for the NATS cluster, which needs JetStream on three nodes to start a store and on two to keep it", "error", err)
		if sleep.For(ctx, startAgainAfter) != nil {
			return nil, err
		}
	}
}

func (s *Server) start() error {
	if err := os.MkdirAll(s.config.DataDir, 0o700); err != nil {
		return err
	}
	commands, err := functions.ParseCommands(s.config.FunctionCommands)
	if err != nil {
		return err
	}
	s.functions = functions.NewPool(commands, s.config.Log)
	s.onClose(s.functions.Close)
	tracing, err := s.tracing()
	if err != nil {
		return err
	}
	if err := s.openPlatform(telemetry.Tracer(tracing)); err != nil {
		return err
	}
	s.InstallationID = s.platform.Installation.ID
	if err := s.storeTraces(tracing); err != nil {
		return err
	}
	if err := s.startMonitor(); err != nil {
		return err
	}
	if err := s.startRoles(); err != nil {
		return err
	}
	s.monitor.Started()
	return s.writeClientFiles()
}

func (s *Server) tracing() (trace.TracerProvider, error) {
	if s.config.Tracing != nil {
		return s.config.Tracing, nil
	}
	provider, err := telemetry.NewProvider(s.working, s.config.Log)
	if err != nil {
		return nil, err
	}
	s.onClose(func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			s.config.Log.Warn("the last traces were not exported", "error", err)
		}
	})
	return provider, nil
}

// storeTraces sends this process's spans to the built-in store, and has intake keep everyone's.
// Both outlast the services' drain.
func (s *Server) storeTraces(tracing trace.TracerProvider) error {
	if s.config.runs(Intake) {
		s.archive = traces.NewArchive(s.config.DataDir, s.platform.Key(), s.InstallationID, s.platform.Now, s.config.Log)
		s.onClose(s.archive.Close)
		stop, err := s.platform.FollowSpans(s.working, s.archive.Take)
		if err != nil {
			return err
		}
		s.onClose(stop)
	}
	if provider, records := tracing.(*sdktrace.TracerProvider); records {
		sender := telemetry.Sieve(traces.NewSender(s.platform.Key(), s.platform.SendSpans))
		provider.RegisterSpanProcessor(sender)
		s.onClose(func() { provider.UnregisterSpanProcessor(sender) })
	}
	return nil
}

func (s *Server) onClose(closer func()) { s.closers = append(s.closers, closer) }

// work runs a service. One that fails stops the process, so that its supervisor can start it again.
func (s *Server) work(run func(context.Context) error) {
	s.workers.Go(func() {
		if err := run(s.working); err != nil && s.working.Err() == nil {
			s.halt(failure{err})
		}
	})
}

// failure tells a service's error from the caller's own reason for stopping.
type failure struct{ error }

func (s *Server) drain() {
	<-s.working.Done()
	s.workers.Wait()
	for _, closer := range slices.Backward(s.closers) {
		closer()
	}
	close(s.done)
}

// Wait returns once the server has stopped, with the failure that stopped it, if one did.
func (s *Server) Wait() error {
	<-s.done
	failed, _ := errors.AsType[failure](context.Cause(s.working))
	return failed.error
}

// Stop lets the calls in flight finish, gives up the process's shards, and returns as Wait does.
func (s *Server) Stop() error {
	s.halt(nil)
	return s.Wait()
}
