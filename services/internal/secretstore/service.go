// Package secretstore keeps each SecretCopy's secret in the cloud's store or the cluster that it names.
package secretstore

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/jsonvalue"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
	"github.com/kedge/kedge/services/internal/policy"
)

const (
	workers        = 16
	defaultRefresh = 5 * time.Minute
	firstRetry     = time.Second
)

// opener returns the store of a StoreConfig, and what hides its credentials.
type opener func(ctx context.Context, pass *control.Pass, config *store.Record) (executors.SecretStore, cloud.Redactor, error)

// Service looks after the copies in one type of store.
type Service struct {
	loop        *control.Loop
	storeType   string
	open        opener
	observeOnly bool
	// paces holds each copy's pace. It is not stored, so that a check which finds nothing writes nothing.
	paces sync.Map
}

type pace struct {
	due      time.Time
	failures int
}

// state is kept with a SecretCopy.
type state struct {
	// Inputs is a digest of what the latest attempt was made from, and Failure its error's code.
	Inputs  string `json:"inputs,omitempty"`
	Failure string `json:"failure,omitempty"`
}

func newService(role *platform.Role, storeType string, open opener, observeOnly bool) *Service {
	s := &Service{storeType: storeType, open: open, observeOnly: observeOnly}
	s.loop = control.NewLoop(role, control.Config{
		Name: "publish", Workers: workers, Reconcile: s.reconcile,
		Owns: func(entry store.Entry) bool {
			return entry.Key.GroupKind() == connection.CopyKind && entry.Labels[connection.StoreTypeLabel] == storeType
		},
	})
	return s
}

// Run works until ctx ends.
func (s *Service) Run(ctx context.Context) error {
	s.loop.Run(ctx)
	return nil
}

func (s *Service) reconcile(ctx context.Context, pass *control.Pass) error {
	record, err := pass.Objects.Get(ctx, pass.Key)
	if err != nil {
		return err
	}
	if admission.TornDown(record) || record.Object.GetLabels()[connection.StoreTypeLabel] != s.storeType {
		s.paces.Delete(pass.Key)
		return nil
	}
	spec, specErr := jsonvalue.As[connection.CopySpec](object.Map(record.Object, "spec"))
	last, stateErr := store.LoadState[state](record)
	config, err := pass.Read(ctx, spec.Store())
	if err := errors.Join(specErr, stateErr, err); err != nil {
		return err
	}
	if config.Object == nil || object.String(config.Object, "spec", "type") != s.storeType {
		return s.withoutStore(ctx, pass, record, config.Key)
	}

	refresh, _ := time.ParseDuration(object.String(config.Object, "spec", "refreshInterval"))
	refresh = cmp.Or(refresh, defaultRefresh)
	inputs := digest.Of(record.Object.GetGeneration(), config.Object.GetUID(), config.Object.GetGeneration())
	// A restart spreads the checks over one interval, rather than make them all at once.
	// After a restore they cannot wait, since `kedge resume` shows what they find.
	first := pass.Now()
	if !policy.Restoring(pass.Index) {
		first = first.Add(rand.N(refresh)) //nolint:gosec // only jitter
	}
	known, _ := s.paces.LoadOrStore(pass.Key, &pace{due: first})
	paced := known.(*pace)
	if wait := paced.due.Sub(pass.Now()); wait > 0 && inputs == last.Inputs && object.Holds(record.Object, object.Ready) {
		pass.WakeAfter(wait)
		return nil
	}

	failure, fault := s.attempt(cloud.WithCaller(ctx, cloud.Caller{Tenant: spec.Team}), pass, record, spec, config)
	if fault != nil {
		return fault
	}
	if failure == nil && object.Deleting(record.Object) {
		admission.FinishTeardown(record)
		s.paces.Delete(pass.Key)
		return pass.Objects.Put(ctx, record)
	}
	pass.WakeAfter(paced.next(pass.Now(), refresh, failure))
	return show(ctx, pass, record, last, inputs, failure)
}

// next returns how long to wait after an attempt.
func (p *pace) next(now time.Time, refresh time.Duration, failure *executors.Error) time.Duration {
	wait := refresh
	if failure == nil {
		p.failures = 0
	} else {
		wait = max(min(firstRetry<<min(p.failures, 20), refresh), failure.RetryAfter)
		p.failures++
	}
	p.due = now.Add(wait)
	return wait
}

// withoutStore lets a deleted copy go and leaves its secret, since there is no more a way to it.
func (s *Service) withoutStore(ctx context.Context, pass *control.Pass, record *store.Record, config store.Key) error {
	if object.Deleting(record.Object) {
		admission.FinishTeardown(record)
		s.paces.Delete(pass.Key)
	} else {
		waiting := control.Waiting("%s of the type %s, which does not exist", config, s.storeType)
		object.SetConditions(record.Object, pass.Now(), object.False(object.Ready, waiting.Reason, waiting.Message))
	}
	return pass.Objects.Put(ctx, record)
}

func show(ctx context.Context, pass *control.Pass, record *store.Record, last state, inputs string, failure *executors.Error) error {
	ready, next := object.True(object.Ready, object.ReasonAvailable), state{Inputs: inputs}
	if failure != nil {
		ready, next.Failure = object.False(object.Ready, object.ReasonError, failure.Error()), digest.Of(failure.Class, failure.Code)
		switch {
		case failure.Class == executors.Busy, failure.Class == executors.Throttled:
			ready.Reason = object.ReasonWaiting
		case next == last && (failure.Code != "" || failure.Class == executors.Unknown):
			// The texts of a run of failures differ by port and request id.
			ready.Message = object.FindCondition(record.Object, object.Ready).Message
		}
		pass.Shows(&control.Setback{Reason: ready.Reason, Message: cmp.Or(failure.Code, "failed")})
	}
	object.SetConditions(record.Object, pass.Now(), ready)
	if err := record.SetState(next); err != nil {
		return err
	}
	return pass.Objects.Put(ctx, record)
}
