// Package functions calls the composition functions that are not built in: at an address, or as
// a local command that it starts and supervises.
package functions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/functions/endpoint"
)

// forgetAfter is how long a connection is kept once its address or certificates are out of use.
const forgetAfter = 10 * time.Minute

var (
	errNoCommand = errors.New("no command names it")
	errClosed    = errors.New("kedge is stopping")
)

// timing is a variable so that tests need not wait.
type timing struct {
	// call bounds one request, and start a command's time to listen.
	call, start time.Duration
	// queue is how long requests wait behind others that show no progress.
	queue time.Duration
	// rest is how long a function that is down is left alone.
	rest time.Duration
}

var usualTiming = timing{call: 30 * time.Second, start: 30 * time.Second, queue: 2 * time.Second, rest: 5 * time.Second}

// Pool holds the connections to functions, and the commands that serve them. It is safe for
// concurrent use.
type Pool struct {
	timing   timing
	commands map[string]*supervisor

	mu     sync.Mutex
	served map[string]*served
	closed bool
}

// served is a function that someone else runs.
type served struct {
	client *client
	guard  *guard
	used   time.Time
}

// NewPool returns a pool that starts each command when it is first called. The log may be nil.
func NewPool(commands []Command, log *slog.Logger) *Pool { return newPool(commands, log, usualTiming) }

func newPool(commands []Command, log *slog.Logger, timing timing) *Pool {
	log = cmp.Or(log, slog.New(slog.DiscardHandler))
	p := &Pool{timing: timing, commands: map[string]*supervisor{}, served: map[string]*served{}}
	for _, command := range commands {
		if composer.BuiltIn(command.Name) {
			log.Warn("a command does not replace a built-in function; to replace it, set "+endpoint.AddressAnnotation+" on its Function", "function", command.Name)
		}
		p.commands[command.Name] = newSupervisor(command, log.With("function", command.Name), timing)
	}
	return p
}

// HasCommand reports whether a command is named for a function, or for its package.
func (p *Pool) HasCommand(name, pkg string) bool { return p.commandFor(name, pkg) != nil }

func (p *Pool) commandFor(name, pkg string) *supervisor {
	return cmp.Or(p.commands[name], p.commands[endpoint.PackageName(pkg)])
}

// Call is a composer.Caller. An address wins over a command.
func (p *Pool) Call(ctx context.Context, function composer.Function, request *fnv1.RunFunctionRequest) (response *fnv1.RunFunctionResponse, err error) {
	switch command := p.commandFor(function.Name, function.Package); {
	case function.Address != "":
		response, err = p.callAddress(ctx, function, request)
	case command != nil:
		response, err = command.call(ctx, request)
	default:
		return nil, errNoCommand
	}
	if err != nil {
		return nil, endpoint.CallError{Err: err}
	}
	return response, nil
}

// Probe checks that a server answers for the function, starting its command if need be. It runs no step.
func (p *Pool) Probe(ctx context.Context, function composer.Function) error {
	if function.Address != "" {
		at, err := p.connect(function)
		if err != nil {
			return err
		}
		return at.client.probe(ctx)
	}
	command := p.commandFor(function.Name, function.Package)
	if command == nil {
		return errNoCommand
	}
	client, err := command.await(ctx)
	if err != nil {
		return err
	}
	return client.probe(ctx)
}

func (p *Pool) callAddress(ctx context.Context, function composer.Function, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	at, err := p.connect(function)
	if err != nil {
		return nil, err
	}
	response, err := at.guard.do(ctx, func() (*fnv1.RunFunctionResponse, error) { return at.client.call(ctx, request) })
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", function.Address, err)
	}
	return response, nil
}

// connect keys connections by their certificates too, so that a rotation applies to the next call.
func (p *Pool) connect(function composer.Function) (*served, error) {
	key, now := digest.Of(function.Address, function.TLS), time.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, errClosed
	}
	for other, at := range p.served {
		if other != key && now.Sub(at.used) > forgetAfter {
			at.client.close()
			delete(p.served, other)
		}
	}
	if p.served[key] == nil {
		client, err := dial(function.Address, function.TLS, p.timing.call)
		if err != nil {
			return nil, err
		}
		p.served[key] = &served{client: client, guard: newGuard(p.timing, func() {})}
	}
	p.served[key].used = now
	return p.served[key], nil
}

// Close ends the calls in flight, and returns once the commands have stopped.
func (p *Pool) Close() {
	var stopping sync.WaitGroup
	defer stopping.Wait()
	for _, command := range p.commands {
		stopping.Go(command.close)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, at := range p.served {
		at.client.close()
	}
}
