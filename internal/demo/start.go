package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/services"
)

const (
	anyPort = "127.0.0.1:0"
	// sweepInterval is long, so that it is the audit feed that finds each change, with its actor.
	sweepInterval = 10 * time.Minute
	startTimeout  = time.Minute
	stopTimeout   = 30 * time.Second
	pollEvery     = 20 * time.Millisecond
)

func startInProcess(ctx context.Context, dir string, options Options) (stop func() error, err error) {
	server, err := services.Start(ctx, services.Config{
		DataDir: dir, Providers: options.Providers, Version: options.Version, Listen: anyPort, NATSListen: anyPort, ConsoleListen: anyPort,
		SweepInterval: sweepInterval,
		Log:           slog.New(slog.NewTextHandler(options.Err, &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	if err != nil {
		return nil, err
	}
	fmt.Fprintln(options.Out, "Started kedge and three sandbox clouds, all in this process.")
	return server.Stop, nil
}

// startProcesses has intake embed the NATS server, which is all that the other three share with it.
func startProcesses(ctx context.Context, dir string, options Options) (stop func() error, err error) {
	var children []*exec.Cmd
	stopAll := func() (err error) {
		for _, child := range slices.Backward(children) {
			_ = child.Process.Signal(os.Interrupt) // if it has gone already, Wait says why
			overdue := time.AfterFunc(stopTimeout, func() { _ = child.Process.Kill() })
			err = errors.Join(err, child.Wait())
			overdue.Stop()
		}
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, stopAll())
		}
	}()
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	serve := func(role services.Role, dataDir string, environment ...string) error {
		child := exec.Command(program, "serve", "--roles", string(role), "--data-dir", dataDir, "--log-level", "warn",
			"--listen", anyPort, "--nats-listen", anyPort, "--console-listen", anyPort, "--sweep-interval", sweepInterval.String())
		child.Env, child.Stderr = append(os.Environ(), environment...), options.Err
		if err := child.Start(); err != nil {
			return err
		}
		children = append(children, child)
		fmt.Fprintf(options.Out, "Started the %s as process %d.\n", role, child.Process.Pid)
		return nil
	}

	if err := serve(services.Intake, dir); err != nil {
		return nil, err
	}
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if err := until(starting, "intake to start", func() (bool, error) {
		_, err := os.Stat(filepath.Join(dir, services.KubeconfigFile))
		return err == nil, nil
	}); err != nil {
		return nil, err
	}
	bus, err := readNATSContext(dir)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(bus.URL)
	if err != nil {
		return nil, err
	}
	address.User = url.UserPassword(bus.User, bus.Password)
	for _, role := range []services.Role{services.Composer, services.Executor, services.Watcher} {
		if err := serve(role, filepath.Join(dir, string(role)), "KEDGE_NATS="+address.String(), "KEDGE_KEY_FILE="+filepath.Join(dir, "key")); err != nil {
			return nil, err
		}
	}
	return stopAll, nil
}

func readNATSContext(dir string) (bus services.NATSContext, err error) {
	content, err := os.ReadFile(filepath.Join(dir, services.NATSContextFile))
	if err != nil {
		return bus, err
	}
	err = json.Unmarshal(content, &bus)
	return bus, err
}

func until(ctx context.Context, what string, done func() (bool, error)) error {
	for {
		if finished, err := done(); finished || err != nil {
			return err
		}
		if sleep.For(ctx, pollEvery) != nil {
			return fmt.Errorf("gave up waiting for %s: %w", what, context.Cause(ctx))
		}
	}
}
