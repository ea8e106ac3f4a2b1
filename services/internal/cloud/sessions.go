// Package cloud connects the executor and the watcher to cloud accounts, through one transport.
package cloud

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/connection"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

// A session that the cloud has refused is made again within these, so that bad credentials cost one
// call now and then, however many resources use them.
const firstReconnect, longestReconnect = 10 * time.Second, 2 * time.Minute

// Session is a provider's session, or the failure to get one, with what it was made from.
type Session struct {
	*executors.Session
	// Err is a control.Setback or an *executors.Error. Its text holds no credential.
	Err error
	// Redactor hides the credentials that the session read.
	Redactor Redactor

	Sources Sources
	// RetryAt is when a failure of the cloud's is next put to the test.
	RetryAt time.Time

	madeAt time.Time
	// shownReady says that the ProviderConfig had the condition Ready then.
	shownReady bool
	// failures counts the attempts in a row that have failed with these sources.
	failures int
}

// Stamp changes whenever one of the sources does, and when they begin or cease to work.
func (s *Session) Stamp() string { return digest.Of(s.Sources, s.Err == nil) }

// ClientFor returns the client for a kind's resources in an account and region, or nil if the
// session does not lead there.
func (s *Session) ClientFor(kind *executors.Kind, account, region string) any {
	switch {
	case kind.Schema.Bridged && (account == s.Account || kind.AccountField != ""):
		return s.Bridged(account, region)
	case account == s.Account:
		return s.Client(region)
	case kind.AccountField != "":
		return s.ClientIn(account, region)
	}
	return nil
}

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
	// doubted has the credentials tried again, whatever they last did.
	doubted atomic.Bool
}

// NewSessions returns a cache whose calls stay inside the allowance.
func NewSessions(role *platform.Role, provider executors.Provider, allowance Allowance) *Sessions {
	s := &Sessions{role: role, provider: provider, budgets: newBudgets(role.Platform, allowance), slots: map[store.Key]*slot{}}
	role.OnVitals(s.addVitals)
	return s
}

func (s *Sessions) addVitals(vitals *insight.Vitals) {
	vitals.Budgets = append(vitals.Budgets, s.budgets.usage.lastMinute(s.provider.Name, s.role.Now())...)
	s.mu.Lock()
	defer s.mu.Unlock()
	for config, held := range s.slots {
		if s.role.Index.Get(config).Exists() {
			vitals.Breakers = append(vitals.Breakers, held.transport.tripped(config)...)
		}
	}
}

func (s *Sessions) slot(config store.Key) *slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.slots[config] == nil {
		s.slots[config] = &slot{transport: newTransport(s.role, s.provider.Name, s.budgets)}
	}
	return s.slots[config]
}

// Doubt has the next Get try a ProviderConfig's credentials afresh.
func (s *Sessions) Doubt(config store.Key) { s.slot(config).doubted.Store(true) }

// Get returns the session of a ProviderConfig. An error is a fault of the store; whatever is
// wrong with the ProviderConfig is in the session's Err.
func (s *Sessions) Get(ctx context.Context, config store.Key) (*Session, error) {
	held := s.slot(config)
	held.mu.Lock()
	defer held.mu.Unlock()
	last, doubted := held.session, held.doubted.Swap(false)
	sameSources := last != nil && !last.Sources.Changed(s.role.Index)
	if sameSources && !doubted && !s.isDue(last, held.transport) {
		return last, nil
	}
	held.transport.rejected.Store(nil)
	session, err := s.connect(ctx, config, held.transport)
	if err != nil {
		return nil, err
	}
	// What Connect itself met is in its error.
	held.transport.rejected.Store(nil)
	if failure, cloudFailed := errors.AsType[*executors.Error](session.Err); cloudFailed {
		if sameSources && failure.Class == executors.Refused {
			session.failures = last.failures + 1
		}
		session.RetryAt = s.role.Now().Add(min(firstReconnect<<min(session.failures, 8), longestReconnect))
		if session.shownReady && !doubted {
			// The replica that has the ProviderConfig is the one to say so. If this is lost, the next failure asks again.
			_ = s.role.SendHint(ctx, s.provider.Name, platform.Hint{Key: config})
		}
	}
	held.session = session
	return session, nil
}

// Watch is Get for a pass, which is then woken when the session's sources change.
func (s *Sessions) Watch(ctx context.Context, pass *control.Pass, config store.Key) (*Session, error) {
	session, err := s.Get(ctx, config)
	if err != nil {
		return nil, err
	}
	pass.Watch(session.Sources.Keys()...)
	if session.Sources.Changed(s.role.Index) {
		return nil, store.ErrConflict
	}
	return session, nil
}

// isDue reports whether a session's credentials must be tried again, though they are the same.
func (s *Sessions) isDue(session *Session, transport *transport) bool {
	now := s.role.Now()
	if session.Err == nil {
		return transport.rejected.Load() != nil && now.Sub(session.madeAt) >= firstReconnect
	}
	return !session.RetryAt.IsZero() && !now.Before(session.RetryAt)
}

func (s *Sessions) connect(ctx context.Context, key store.Key, transport *transport) (*Session, error) {
	config, err := s.role.Objects.Get(ctx, key)
	if err != nil {
		return nil, err
	}
	session := &Session{Sources: Sources{}.with(config), madeAt: s.role.Now()}
	if config.Object == nil {
		session.Err = control.Waiting("%s (%s), which does not exist", key, key.Group)
		return session, nil
	}
	session.shownReady = object.Holds(config.Object, object.Ready)
	spec, err := json.Marshal(object.Value(config.Object, "spec"))
	if err != nil {
		return nil, err
	}

	var storeFault error
	session.Session, err = s.provider.Connect(ctx, executors.Config{
		Kind: key.GroupKind(), Namespace: key.Namespace, Spec: spec,
		Transport: transport.do, MayAct: lease.Check, Agent: s.role.Installation.Agent(), Ledger: s.Ledger(), Changed: s.changed,
		Secret: func(ctx context.Context, ref schemas.SecretKeyRef) ([]byte, error) {
			var secret *store.Record
			if secret, storeFault = s.role.Objects.Get(ctx, connection.KeyOf(key, ref.Namespace, ref.Name)); storeFault != nil {
				return nil, storeFault
			}
			session.Sources = session.Sources.with(secret)
			value, err := connection.ValueOrAll(secret, ref.Key)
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
