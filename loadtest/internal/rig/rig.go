// Package rig runs real kedge processes against a sandbox cloud, and watches both from outside.
package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/kedge/kedge/internal/sandbox"
)

// Rig is one sandbox and the processes that use it.
type Rig struct {
	Cloud *Cloud

	kedge, dir string
	crashes    chan error

	mu        sync.Mutex
	processes []*Process
}

// Build compiles kedge into a folder and returns the program's path. It must run inside the module.
func Build(ctx context.Context, dir string) (string, error) {
	program := filepath.Join(dir, "kedge")
	// The tag leaves out Go's plugin loader, as the README's build without cgo does, and spares compiling every package again.
	output, err := exec.CommandContext(ctx, "go", "build", "-tags", "kustomize_disable_go_plugin_support", "-o", program, "github.com/kedge/kedge/cmd/kedge").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build kedge (run this in its repository, or give --kedge): %w\n%s", err, output)
	}
	return program, nil
}

// Open serves a sandbox on loopback. Logs and data go into dir, which must not exist yet.
func Open(kedge, dir string, options sandbox.Options) (*Rig, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	return &Rig{Cloud: serveCloud(options), kedge: kedge, dir: dir, crashes: make(chan error, 1)}, nil
}

// Crashes reports a process that ended without being asked to.
func (r *Rig) Crashes() <-chan error { return r.crashes }

// KillAll kills every process that the rig has started. Their data stays.
func (r *Rig) KillAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	// Replicas go before the process whose NATS server they use.
	for i := len(r.processes) - 1; i >= 0; i-- {
		r.processes[i].Kill()
	}
	r.processes = nil
}

// Close ends the processes and the sandbox, and removes all but the logs.
func (r *Rig) Close() error {
	r.KillAll()
	r.Cloud.close()
	return os.RemoveAll(r.dataRoot())
}

func (r *Rig) dataRoot() string { return filepath.Join(r.dir, "data") }
