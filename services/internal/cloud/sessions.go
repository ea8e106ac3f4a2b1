// Package cloud connects the executor and the watcher to cloud accounts, through one transport.
package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

// reconnectAfter keeps bad credentials from costing a call for every resource that uses them.
const reconnectAfter = 10 * time.Second

// Session is a provider's session, or the failure to get one, with what it was made from.
type Session struct {
	*executors.Session
	// Err is a control.Setback or an *executors.Error. Its text holds no credential.
	Err error
	// Redactor hides the credentials that the session read.
	Redactor Redactor

	sources map[store.Key]uint64
	madeAt  time.Time
}

// Sources returns the ProviderConfig and the Secrets that the session was made from.
func (s *Session) Sources() []store.Key {
	return slices.SortedFunc(maps.Keys(s.sources), store.Key.Compare)
}

// Stamp changes whenever one of the sources does.
func (s *Session) Stamp() string { return digest.Of(slices.Sorted(maps.Values(s.sources))) }

// Sessions keeps one session for each ProviderConfig, until it or its Secrets change.
type Sessions struct {
	role     *platform.Role
	provider executors.Provider
	budgets  *budgets

	mu    sync.Mutex
	slots map[store.Key]*slot
}

type slot struct {
	mu        sync.Mutex
	session   *Session
	transport *transport
}

// NewSessions returns a cache whose calls stay inside the allowance.
func NewSessions(role *platform.Role, provider executors.Provider, allowance Allowance) *Sessions {
	return &Sessions{role: role, provider: provider, budgets: newBudgets(role.Platform, allowance), slots: map[store.Key]*slot{}}
}

// Get returns the session of a ProviderConfig. An error is a fault of the store; whatever is
// wrong with the ProviderConfig is in the session's Err.
func (s *Sessions) Get(ctx context.Context, config store.Key) (*Session, error) {
	s.mu.Lock()
	held := s.slots[config]
	if held == nil {
		held = &slot{transport: newTransport(s.role, s.provider.Name, s.budgets)}
		s.slots[config] = held
	}
	s.mu.Unlock()

	held.mu.Lock()
	defer held.mu.Unlock()
	if held.session == nil || !s.current(held.session) {
		session, err := s.connect(ctx, config, held.transport)
		if err != nil {
			return nil, err
		}
		held.session = session
	}
	return held.session, nil
}

// Watch is Get for a pass, which is then woken when the session's sources change.
func (s *Sessions) Watch(ctx context.Context, pass *control.Pass, config store.Key) (*Session, error) {
	session, err := s.Get(ctx, config)
	if err != nil {
		return nil, err
	}
	pass.Watch(session.Sources()...)
	if s.sourcesChanged(session) {
		return nil, store.ErrConflict
	}
	return session, nil
}

func (s *Sessions) current(session *Session) bool {
	_, cloudFailed := errors.AsType[*executors.Error](session.Err)
	return !s.sourcesChanged(session) && (!cloudFailed || s.role.Now().Sub(session.madeAt) < reconnectAfter)
}

func (s *Sessions) sourcesChanged(session *Session) bool {
	for key, revision := range session.sources {
		// A forgotten tombstone reads as revision 0 while the index still shows it.
		if entry := s.role.Index.Get(key); entry.Revision > revision && (revision != 0 || entry.Exists()) {
			return true
		}
	}
	return false
}

func (s *Sessions) connect(ctx context.Context, key store.Key, transport *transport) (*Session, error) {
	config, err := s.role.Objects.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	session := &Session{sources: map[store.Key]uint64{key: config.Revision}, madeAt: s.role.Now()}
	if config.Object == nil {
		session.Err = control.Waiting("%s (%s), which does not exist", key, key.Group)
		return session, nil
	}
	spec, err := json.Marshal(object.Value(config.Object, "spec"))
	if err != nil {
		return nil, err
	}

	var storeFault error
	session.Session, err = s.provider.Connect(ctx, executors.Config{
		Kind: key.GroupKind(), Namespace: key.Namespace, Spec: spec,
		Transport: transport.do, MayAct: lease.Check, Agent: s.role.Installation.Agent(),
		Secret: func(ctx context.Context, ref schemas.SecretKeyRef) ([]byte, error) {
			var secret *store.Record
			if secret, storeFault = s.role.Objects.Get(ctx, connection.KeyOf(key, ref.Namespace, ref.Name)); storeFault != nil {
				return nil, storeFault
			}
			session.sources[secret.Key] = secret.Revision
			value, err := connection.Value(secret, ref.Key)
			session.Redactor = session.Redactor.WithCredentials(string(value))
			return value, err
		},
	})
	if storeFault != nil {
		return nil, storeFault
	}
	if setback, fault := control.AsSetback(err); setback != nil {
		session.Err = setback
	} else if fault != nil {
		failure := session.Redactor.Error(fault)
		failure.Code, failure.Message = "", key.String()+": "+failure.Error()
		session.Err = failure
	}
	return session, nil
}
