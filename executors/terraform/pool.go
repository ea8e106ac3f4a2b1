package terraform

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
)

// maxProcesses bounds the memory that providers take, however many ProviderConfigs and regions there are.
const maxProcesses = 16

// pool shares a process among all the calls that would start it alike.
type pool struct {
	timing *timing

	mu sync.Mutex
	// current are those that new calls get, and running those too that are finishing their calls.
	current map[string]*instance
	running map[*instance]bool
}

type instance struct {
	key string
	// process, cleanup and err are set once ready is closed.
	ready   chan struct{}
	process *plugin.Process
	cleanup func()
	err     error

	users     int
	idleSince time.Time
	end       context.CancelFunc
	ended     chan struct{}
}

type starter func(ctx context.Context) (process *plugin.Process, cleanup func(), err error)

// acquire returns a configured process, which the caller releases.
func (p *pool) acquire(ctx context.Context, key string, start starter) (*instance, error) {
	held, err := p.join(key, start)
	if err != nil {
		return nil, err
	}
	select {
	case <-held.ready:
		err = held.err
	case <-ctx.Done():
		err = &executors.Error{Class: executors.Busy, Message: "the Terraform provider is starting", Cause: ctx.Err()}
	}
	if err != nil {
		p.release(held)
		return nil, err
	}
	return held, nil
}

func (p *pool) join(key string, start starter) (*instance, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held := p.current[key]
	if held != nil && held.crashed() {
		p.retireLocked(held)
		held = nil
	}
	if held == nil {
		if !p.makeRoom() {
			return nil, &executors.Error{Class: executors.Busy, Message: "as many Terraform providers are at work as may run at once"}
		}
		ctx, end := context.WithCancel(context.Background())
		held = &instance{key: key, ready: make(chan struct{}), end: end, ended: make(chan struct{})}
		if p.current == nil {
			p.current, p.running = map[string]*instance{}, map[*instance]bool{}
		}
		p.current[key], p.running[held] = held, true
		go p.supervise(ctx, held, start)
	}
	held.users++
	return held, nil
}

func (i *instance) started() bool {
	select {
	case <-i.ready:
		return i.err == nil
	default:
		return false
	}
}

func (i *instance) crashed() bool { return i.started() && i.process.Exited() }

// makeRoom gives up the process that has been idle longest, if one has to go.
func (p *pool) makeRoom() bool {
	if len(p.current) < maxProcesses {
		return true
	}
	idle := slices.DeleteFunc(slices.Collect(maps.Values(p.current)), func(i *instance) bool { return i.users > 0 })
	if len(idle) > 0 {
		p.retireLocked(slices.MinFunc(idle, func(a, b *instance) int { return a.idleSince.Compare(b.idleSince) }))
	}
	return len(idle) > 0
}

// share has a process that the caller holds need one more release.
func (p *pool) share(held *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held.users++
}

func (p *pool) release(held *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	held.users, held.idleSince = held.users-1, time.Now()
	if held.users == 0 && p.current[held.key] != held {
		held.end()
	}
}

// retire has new calls start another process. This one ends with its last call, which may be an apply.
func (p *pool) retire(held *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.retireLocked(held)
}

func (p *pool) retireLocked(held *instance) {
	if p.current[held.key] == held {
		delete(p.current, held.key)
	}
	if held.users == 0 {
		held.end()
	}
}

// supervise is a process's whole life.
func (p *pool) supervise(ctx context.Context, held *instance, start starter) {
	starting, cancel := context.WithTimeout(ctx, p.timing.call)
	held.process, held.cleanup, held.err = start(starting)
	cancel()
	if held.err != nil {
		p.retire(held)
	}
	if close(held.ready); held.err == nil {
		p.watch(ctx, held)
		p.retire(held)
		held.process.Kill()
		held.cleanup()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.running, held)
	close(held.ended)
}

// watch returns once the process is no longer wanted, or no longer answers.
func (p *pool) watch(ctx context.Context, held *instance) {
	for ticks := time.Tick(p.timing.pulse); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if p.retireIfIdle(held) {
			continue
		}
		asking, cancel := context.WithTimeout(ctx, p.timing.silence)
		answers := held.process.Answers(asking)
		if cancel(); !answers {
			return
		}
	}
}

func (p *pool) retireIfIdle(held *instance) (idle bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held.users == 0 && time.Since(held.idleSince) >= p.timing.idle {
		p.retireLocked(held)
	}
	return held.users == 0
}

func (p *pool) all() []*instance {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.running))
}

func (p *pool) interrupt(ctx context.Context) {
	var asked sync.WaitGroup
	for _, held := range p.all() {
		if held.started() {
			asked.Go(func() { _ = held.process.Interrupt(ctx) }) // one that does not hear this is killed
		}
	}
	asked.Wait()
}

func (p *pool) killAll() {
	for _, held := range p.all() {
		p.retire(held)
		held.end()
		<-held.ended
	}
}
