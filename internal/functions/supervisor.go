package functions

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"sync"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/kedge/kedge/internal/sleep"
)

const (
	firstRestart = 100 * time.Millisecond
	// lastRestart is the longest wait, and a command that ran for so long starts again from the first.
	lastRestart = 30 * time.Second
)

// supervisor keeps one command running, from its first call on.
type supervisor struct {
	command Command
	log     *slog.Logger
	timing  timing
	guard   *guard

	living context.Context
	end    context.CancelCauseFunc
	begin  sync.Once
	done   sync.WaitGroup

	mu      sync.Mutex
	current *attempt
}

// attempt is one run of the command. Once settled is closed, it has a client or an error.
type attempt struct {
	settled chan struct{}
	client  *client
	err     error
	stop    context.CancelCauseFunc
}

func newSupervisor(command Command, log *slog.Logger, timing timing) *supervisor {
	s := &supervisor{command: command, log: log, timing: timing}
	s.living, s.end = context.WithCancelCause(context.Background())
	s.guard = newGuard(timing, func() { s.latest().stop(errNoAnswer) })
	return s
}

func (s *supervisor) call(ctx context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return s.guard.do(ctx, func() (*fnv1.RunFunctionResponse, error) {
		client, err := s.await(ctx)
		if err != nil {
			return nil, err
		}
		return client.call(ctx, request)
	})
}

// await waits for a command that is starting, but not for one that is yet to be started again.
func (s *supervisor) await(ctx context.Context) (*client, error) {
	s.begin.Do(func() {
		running, first := s.nextAttempt()
		s.done.Go(func() { s.supervise(running, first) })
	})
	if s.living.Err() != nil {
		return nil, errClosed
	}
	current := s.latest()
	select {
	case <-current.settled:
		return current.client, current.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *supervisor) latest() *attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

func (s *supervisor) nextAttempt() (context.Context, *attempt) {
	running, stop := context.WithCancelCause(s.living)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = &attempt{settled: make(chan struct{}), stop: stop}
	return running, s.current
}

func (s *supervisor) supervise(running context.Context, current *attempt) {
	// Linux signals a child when the thread that started it ends, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	for delay := firstRestart; ; delay = min(2*delay, lastRestart) {
		began := time.Now()
		err := s.run(running, current)
		current.stop(nil)
		if s.living.Err() != nil {
			return
		}
		if time.Since(began) > lastRestart && current.err == nil {
			delay = firstRestart
		}
		s.log.Warn("a function's command stopped and will be started again", "error", err, "after", delay)
		if sleep.For(s.living, delay) != nil {
			return
		}
		running, current = s.nextAttempt()
	}
}

// run starts the command, and returns why it stopped.
func (s *supervisor) run(ctx context.Context, current *attempt) error {
	child, err := startProcess(ctx, s.command)
	if err == nil {
		defer child.stop()
		if err = child.awaitListening(ctx, s.timing.start); err == nil {
			current.client, err = dial(child.address, child.certificates, s.timing.call)
		}
		// From its first request on, whatever it prints may hold a secret.
		if printed := child.output.seal(); err != nil && printed != "" {
			s.log.Warn("a function's command did not start", "output", printed)
		}
	}
	if err != nil {
		current.err = fmt.Errorf("%w: its command did not start: %w", errUnreachable, err)
		close(current.settled)
		return err
	}
	defer current.client.close()
	s.log.Info("a function's command is running", "pid", child.cmd.Process.Pid)
	close(current.settled)
	<-child.exited
	s.fail(fmt.Errorf("%w: its command stopped, and will be started again", errUnreachable))
	return errors.Join(context.Cause(ctx), child.exit)
}

// fail answers calls with an error until the next attempt.
func (s *supervisor) fail(err error) {
	failed := &attempt{settled: make(chan struct{}), err: err, stop: func(error) {}}
	close(failed.settled)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = failed
}

func (s *supervisor) close() {
	s.end(errClosed)
	s.begin.Do(func() {})
	s.done.Wait()
}
