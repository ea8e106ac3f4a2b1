package rig

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"time"
)

const anyPort = "127.0.0.1:0"

// Process is one run of `kedge serve`.
type Process struct {
	// Dir is its data folder and Log its log file. A later process of the same name gets both.
	Dir, Log string
	Started  time.Time

	rig    *Rig
	child  *exec.Cmd
	ending atomic.Bool
	ended  chan struct{}
}

// Start runs `kedge serve` with the flags, and returns once it is ready. KEDGE_PPROF_LISTEN is
// passed on to it.
func (r *Rig) Start(ctx context.Context, name string, flags ...string) (*Process, error) {
	return r.start(ctx, name, []string{pprofVariable + "=" + os.Getenv(pprofVariable)}, flags)
}

// Join starts a replica on the NATS server that is embedded in hub.
func (r *Rig) Join(ctx context.Context, hub *Process, name string, flags ...string) (*Process, error) {
	bus, err := hub.natsContext()
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(bus.URL)
	if err != nil {
		return nil, err
	}
	address.User = url.UserPassword(bus.User, bus.Password)
	return r.start(ctx, name, []string{"KEDGE_NATS=" + address.String(), "KEDGE_KEY_FILE=" + hub.keyFile()}, flags)
}

func (r *Rig) start(ctx context.Context, name string, environment, flags []string) (*Process, error) {
	p := &Process{Dir: filepath.Join(r.dataRoot(), name), Log: filepath.Join(r.dir, name+".log"), rig: r, ended: make(chan struct{})}
	file, err := os.OpenFile(p.Log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	log := &readyLog{file: file, ready: make(chan struct{})}
	p.child = exec.Command(r.kedge, slices.Concat([]string{"serve", "--data-dir", p.Dir, "--listen", anyPort, "--nats-listen", anyPort}, flags)...)
	p.child.Env, p.child.Stderr, p.child.SysProcAttr = append(r.environment(), environment...), log, tiedToParent()
	p.Started = time.Now()
	if err := p.child.Start(); err != nil {
		_ = file.Close()
		return nil, err
	}
	r.mu.Lock()
	r.processes = append(r.processes, p)
	r.mu.Unlock()
	go func() {
		defer close(p.ended)
		defer file.Close()
		if _ = p.child.Wait(); !p.ending.Load() && log.wasReady.Load() {
			select {
			case r.crashes <- fmt.Errorf("%s ended by itself (%s); see %s", name, p.child.ProcessState, p.Log):
			default:
			}
		}
	}()
	select {
	case <-log.ready:
		return p, nil
	case <-p.ended:
		return nil, fmt.Errorf("%s ended before it was ready; see %s", name, p.Log)
	case <-ctx.Done():
		p.Kill()
		return nil, context.Cause(ctx)
	}
}

func (p *Process) keyFile() string { return filepath.Join(p.Dir, "key") }

// Kill sends SIGKILL and waits for the process to end. It does nothing to one that has ended.
func (p *Process) Kill() { p.end(syscall.SIGKILL) }

// Stop sends SIGTERM and waits for the process to end.
func (p *Process) Stop() { p.end(syscall.SIGTERM) }

// Freeze sends SIGSTOP.
func (p *Process) Freeze() error { return p.child.Process.Signal(syscall.SIGSTOP) }

// Thaw sends SIGCONT.
func (p *Process) Thaw() error { return p.child.Process.Signal(syscall.SIGCONT) }

func (p *Process) end(signal syscall.Signal) {
	p.ending.Store(true)
	_ = p.child.Process.Signal(signal)
	// A frozen process would never act on SIGTERM.
	_ = p.Thaw()
	<-p.ended
}

// readyLog watches for the ready line, as only some roles write a file to say so.
type readyLog struct {
	file     *os.File
	early    []byte
	ready    chan struct{}
	wasReady atomic.Bool
}

func (l *readyLog) Write(text []byte) (int, error) {
	if !l.wasReady.Load() {
		if l.early = append(l.early, text...); bytes.Contains(l.early, []byte(" msg=ready ")) {
			l.wasReady.Store(true)
			close(l.ready)
		}
	}
	return l.file.Write(text)
}
