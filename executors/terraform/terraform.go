// Package terraform gives kedge a kind for each type of resource that a Terraform provider has, by
// driving the provider's own program.
package terraform

import (
	"context"
	"slices"
	"time"

	"github.com/kedge/kedge/executors"
)

// Options say where a Host keeps its files.
type Options struct {
	// Dir holds the providers, as plain programs or as an unpacked mirror. It need not exist yet.
	Dir string
	// CacheDir is where their schemas are kept between runs.
	CacheDir string
}

// Host runs Terraform providers, each only while it has work.
type Host struct {
	options    Options
	timing     timing
	pool       pool
	operations operations
}

type timing struct {
	// call bounds all but an apply, which has until apply, and is waited for in its pass until wait.
	call, apply, wait time.Duration
	// A busy process is asked every pulse whether it lives, and has until silence to answer.
	pulse, silence time.Duration
	// idle is how long one with no work is kept, and stop how long its applies get at a shutdown.
	idle, stop time.Duration
}

// NewHost starts nothing yet.
func NewHost(options Options) *Host {
	h := &Host{options: options, timing: timing{
		call: 3 * time.Minute, apply: 6 * time.Hour, wait: 10 * time.Second,
		pulse: 5 * time.Second, silence: 30 * time.Second, idle: 5 * time.Minute, stop: 10 * time.Second,
	}}
	h.pool.timing = &h.timing
	return h
}

// Extend returns AWS, GCP or Azure with the rest of Upbound's kinds for it, and any other provider as it is.
func (h *Host) Extend(provider executors.Provider) executors.Provider {
	traits, bridged := clouds[provider.Name]
	if !bridged {
		return provider
	}
	bridge := &bridge{host: h, binary: traits.binary, source: &upboundKinds{traits: traits, native: provider}}
	provider.Kinds = slices.Clone(provider.Kinds)
	for i := range provider.Kinds {
		schema := &provider.Kinds[i].Schema
		_, schema.Bridgeable = bridge.Outline(schema.GroupKind())
	}
	connect := provider.Connect
	provider.Bridge, provider.Close = bridge, h.close
	provider.Connect = func(ctx context.Context, config executors.Config) (*executors.Session, error) {
		session, err := connect(ctx, config)
		if err == nil && session.Terraform != nil {
			bridge.serve(session, config, *session.Terraform)
		}
		return session, err
	}
	return provider
}

// close lets the applies under way record how far they have got, and then ends every process.
func (h *Host) close() {
	ctx, cancel := context.WithTimeout(context.Background(), h.timing.stop)
	defer cancel()
	if h.operations.busy() {
		h.pool.interrupt(ctx)
		h.operations.await(ctx)
	}
	h.pool.killAll()
}
