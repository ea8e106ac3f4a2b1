// Package executor keeps one cloud's resources as their objects declare them. It gathers the
// facts, and carries out the steps that lifecycle.Plan decides on.
package executor

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/policy"
)

// minWorkersPerLane keeps one kind in a sick or busy region from taking every worker.
const minWorkersPerLane = 16

// Options tune an executor.
type Options struct {
	Allowance cloud.Allowance
	Workers   int
	// ObserveOnly has the executor say what it would change, and change nothing.
	ObserveOnly bool
	Brake       drift.BrakeLimit
}

// Service is one replica of one cloud's executor.
type Service struct {
	role     *platform.Role
	provider executors.Provider
	options  Options
	kinds    managed.Kinds
	// catalogs holds a *model.Catalog for each bridged *executors.Kind.
	catalogs sync.Map
	// partedFields is keyed by a kind's Resource.
	partedFields map[string][]string
	sessions     *cloud.Sessions
	memory       *memory
	turns        *turns
	loop         *control.Loop

	driftPolicies *policy.Set
	holds         *policy.Holds
	brakeTurn     sync.Mutex
}

// New returns an executor that is already collecting work.
func New(ctx context.Context, role *platform.Role, provider executors.Provider, options Options) (*Service, error) {
	driftPolicies, err := policy.Follow(ctx, role)
	if err != nil {
		return nil, err
	}
	holds, err := policy.FollowHolds(ctx, role)
	if err != nil {
		return nil, err
	}
	s := &Service{
		role: role, provider: provider, options: options, kinds: managed.KindsOf(provider), partedFields: partedFields(provider.Kinds),
		sessions: cloud.NewSessions(role, provider, options.Allowance), memory: newMemory(), turns: newTurns(), driftPolicies: driftPolicies, holds: holds,
	}
	s.loop = control.NewLoop(role, control.Config{
		Name: "reconcile", Workers: options.Workers, WorkersPerLane: max(minWorkersPerLane, options.Workers/minWorkersPerLane), Reconcile: s.reconcile,
		Owns: func(entry store.Entry) bool {
			return s.kinds.Has(entry.Key.GroupKind()) || admission.IsActivation(entry.Key, provider.Name) || entry.Key.GroupKind() == policy.HoldKind || s.isConfig(entry.Key)
		},
	})
	role.Meters.ExpectDrift(provider.Name)
	holds.OnChange(func(key store.Key) {
		if s.kinds.Has(key.GroupKind()) {
			s.loop.Alert(key, "")
		}
	})
	return s, nil
}

// Sessions returns its connections, for a service beside it that calls the same cloud.
func (s *Service) Sessions() *cloud.Sessions { return s.sessions }

// Run works until ctx ends, and returns once the calls in flight are recorded.
func (s *Service) Run(ctx context.Context) error {
	err := s.role.FollowHints(ctx, s.provider.Name, func(hint platform.Hint) {
		// It is kept even for another replica's shard, which may be about to move here.
		s.memory.addHint(hint, s.role.Now())
		if hint.Crowd {
			s.loop.AlertAmongMany(hint.Key, hint.Trace)
		} else {
			s.loop.Alert(hint.Key, hint.Trace)
		}
	})
	if err != nil {
		return err
	}
	if err := s.answerQuestions(ctx); err != nil {
		return err
	}
	go s.forgetOthersHints(ctx)
	s.loop.Run(ctx)
	return nil
}

func (s *Service) forgetOthersHints(ctx context.Context) {
	for ticks := time.Tick(platform.HintLifetime); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			s.memory.prune(s.role.Now().Add(-platform.HintLifetime), func(key store.Key) bool {
				entry := s.role.Index.Get(key)
				return entry.Exists() && s.role.Leases.Holds(control.ShardOf(entry))
			})
		}
	}
}

func (s *Service) reconcile(ctx context.Context, pass *control.Pass) error {
	if pass.Key.GroupKind() == policy.HoldKind {
		return expireHold(ctx, pass)
	}
	if pass.Key.GroupKind() == admission.RegistrationKind {
		return s.describe(ctx, pass)
	}
	hint, pace := s.memory.take(pass.Key)
	if s.isConfig(pass.Key) {
		err := s.reportConfig(ctx, pass, hint)
		if err != nil {
			s.memory.restore(pass.Key, hint)
		}
		return err
	}
	r := &run{Service: s, pass: pass, hint: hint, pace: pace}
	if err := r.execute(ctx); err != nil {
		s.memory.restore(pass.Key, hint)
		return err
	}
	s.memory.setPace(pass.Key, r.pace)
	r.passTurnOn()
	if r.pace.waiting() {
		pass.WakeAfter(r.pace.due.Sub(s.role.Now()))
	}
	return nil
}

// execute is one pass. It returns only faults of the store: all else is shown on the object.
func (r *run) execute(ctx context.Context) error {
	record, err := r.pass.Objects.Get(ctx, r.pass.Key)
	if err != nil || admission.TornDown(record) {
		r.pace = pace{}
		return err
	}
	if err := r.load(ctx, record); err != nil {
		return err
	}
	r.stored = record.State
	// A repair has a turn of its own at the budget, so it does not queue behind its tenant's creates.
	ctx = cloud.WithCaller(ctx, cloud.Caller{Tenant: fmt.Sprint(r.pass.Index.Get(record.Key).Tenant(), r.hint.given())})
	err = r.finish(ctx, r.converge(ctx))
	r.followUp(ctx, err == nil)
	return err
}
