// Package gitsync keeps objects as the commits that Argo CD Applications name declare them.
//
// A pass reads the commit, judges all of it by dry runs, applies it wave by wave, and only then
// prunes. Whose an object is goes into the object's own record, in the write that applies it, so no
// crash can leave a list of them that disagrees with the store.
package gitsync

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/defaults"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	workers = 4
	// hintTopic carries requests for a look at a repository to the replica that has the Application.
	hintTopic = "git"
)

// Options are the administrator's settings.
type Options struct {
	PollInterval time.Duration
	// LocalRoots are the folders that local repositories may be under.
	LocalRoots []string
	Brake      drift.BrakeLimit
}

// Service is one replica's share of the Applications.
type Service struct {
	role    *platform.Role
	gate    *gate.Gate
	options Options
	loop    *control.Loop

	mu       sync.Mutex
	memories map[store.Key]*memory
}

// New returns a service that is already collecting work.
func New(role *platform.Role, options Options) *Service {
	options.PollInterval = cmp.Or(options.PollInterval, defaults.GitPollInterval)
	s := &Service{role: role, gate: gate.New(role), options: options, memories: map[store.Key]*memory{}}
	s.loop = control.NewLoop(role, control.Config{
		Name: "sync", Workers: workers, Reconcile: s.reconcile,
		Owns: func(entry store.Entry) bool { return entry.Key.GroupKind() == argo.Kind },
	})
	return s
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	if err := s.role.FollowHints(ctx, hintTopic, s.hinted); err != nil {
		return err
	}
	s.loop.Run(ctx)
	return nil
}

func (s *Service) hinted(hint platform.Hint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// One that has had no pass here will read its repository at its first.
	if remembered := s.memories[hint.Key]; remembered != nil {
		remembered.stale.Store(true)
		s.loop.Alert(hint.Key, hint.Trace)
	}
}

// memoryOf returns what is remembered of an Application, and forgets one that is gone.
func (s *Service) memoryOf(record *store.Record) *memory {
	s.mu.Lock()
	defer s.mu.Unlock()
	if record.Object == nil {
		delete(s.memories, record.Key)
	} else if s.memories[record.Key] == nil {
		s.memories[record.Key] = &memory{}
	}
	return s.memories[record.Key]
}

func (s *Service) reconcile(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil {
		return err
	}
	remembered := s.memoryOf(record)
	if remembered == nil {
		return nil
	}
	if rest := remembered.restUntil.Sub(pass.Now()); rest > 0 {
		pass.WakeAfter(rest)
		return nil
	}
	r := &run{Service: s, pass: pass, record: record, memory: remembered}
	return r.reconcile(ctx)
}
