package e2e

import (
	"context"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/aws"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const (
	anyPort = "127.0.0.1:0"
	// never is a sweep interval that leaves all drift to the audit feed.
	never = 10000 * time.Hour
)

// server is kedge running in this process, with its spans and its log kept.
type server struct {
	user
	config  services.Config
	running *services.Server
	spans   *tracetest.SpanRecorder
	log     buffer
}

// impatientAWS is the AWS provider with its windows for lagging reads cut from up to a minute.
func impatientAWS(window time.Duration) []executors.Provider {
	provider := aws.Provider()
	for i := range provider.Kinds {
		provider.Kinds[i].Consistency = window
	}
	return []executors.Provider{provider}
}

func startServer(t testing.TB, adjust ...func(*services.Config)) *server {
	s := &server{user: user{t: t, dir: t.TempDir()}, spans: tracetest.NewSpanRecorder()}
	s.config = services.Config{
		DataDir: s.dir, Providers: impatientAWS(time.Second), Listen: anyPort, NATSListen: anyPort, SweepInterval: 300 * time.Millisecond, BudgetShare: 1,
		Log:     slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug})),
		Tracing: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(s.spans)),
	}
	for _, change := range adjust {
		change(&s.config)
	}
	s.start()
	t.Cleanup(func() {
		s.explainFailure(&s.log)
		s.stop()
	})
	return s
}

func withoutSweeps(config *services.Config) { config.SweepInterval = never }

// startOnSandbox returns a server that has the credentials for a new sandbox.
func startOnSandbox(t *testing.T, options sandbox.Options, adjust ...func(*services.Config)) (*server, *cloud) {
	t.Parallel()
	c := newCloud(t, options)
	s := startServer(t, adjust...)
	s.apply(account(c.url))
	return s, c
}

func (s *server) start() {
	s.t.Helper()
	var err error
	if s.running, err = services.Start(context.Background(), s.config); err != nil {
		s.t.Fatal(err)
	}
	if s.running.APIURL != "" {
		s.connect()
	}
}

func (s *server) stop() {
	if err := s.running.Stop(); err != nil {
		s.t.Error(err)
	}
}

func (s *server) restart() {
	s.stop()
	s.start()
}

func (s *server) countSpans(match func(sdktrace.ReadOnlySpan) bool) (count int) {
	for _, span := range s.spans.Ended() {
		if match(span) {
			count++
		}
	}
	return count
}

func (s *server) spansNamed(prefix string) int {
	return s.countSpans(func(span sdktrace.ReadOnlySpan) bool { return strings.HasPrefix(span.Name(), prefix) })
}

// mutations counts the calls that asked any cloud for a change.
func (s *server) mutations() int {
	return s.countSpans(func(span sdktrace.ReadOnlySpan) bool {
		return slices.Contains(span.Attributes(), attribute.Bool("kedge.mutates", true))
	})
}

// afterSweeps returns once each kind has been swept from start to finish at least twice more.
func (s *server) afterSweeps(kinds ...string) {
	s.t.Helper()
	count := func(kind string) int {
		return s.countSpans(func(span sdktrace.ReadOnlySpan) bool { return span.Name() == "sweep "+kind })
	}
	before := map[string]int{}
	for _, kind := range kinds {
		before[kind] = count(kind)
	}
	for _, kind := range kinds {
		eventually(s.t, "sweeps of "+kind, func() error { return equal(min(count(kind)-before[kind], 3), 3) })
	}
}

// process is `kedge serve` running as a child process.
type process struct {
	user
	program     string
	environment []string
	args        []string
	child       *exec.Cmd
	log         buffer
}

func startProcess(t testing.TB, program string, environment []string, args ...string) *process {
	p := &process{user: user{t: t, dir: t.TempDir()}, program: program, environment: environment, args: args}
	p.start()
	t.Cleanup(func() {
		p.explainFailure(&p.log)
		p.kill()
	})
	return p
}

func self() string { return must(os.Executable()) }

func kedge(program string, environment []string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Env = slices.Concat(os.Environ(), environment, []string{asKedge + "=1"})
	return command
}

func (p *process) start() {
	p.t.Helper()
	p.child = kedge(p.program, p.environment, append([]string{"serve", "--data-dir", p.dir, "--listen", anyPort, "--nats-listen", anyPort}, p.args...)...)
	p.child.Stderr = &p.log
	if err := p.child.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.connect()
}

func (p *process) kill() {
	_ = p.child.Process.Kill()
	_ = p.child.Wait()
}
