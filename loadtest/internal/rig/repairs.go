package rig

import (
	"fmt"
	"sync"
	"time"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/loadtest/internal/estate"
)

// Repair is a drift that a read of the cloud has shown to be put right.
type Repair struct {
	Resource estate.Resource
	// Changed is just before the drift was made, and Landed when the call that undid it took effect.
	Changed, Landed time.Time
}

// Meddler makes drifts and times their repairs. It sees those only while its Intercept is in the
// sandbox's options. It is safe for concurrent use.
type Meddler struct {
	account *estate.Account

	mu      sync.Mutex
	open    map[subject]Repair
	repairs []Repair
}

type subject struct{ service, name string }

// NewMeddler returns a meddler that has made no drift yet.
func NewMeddler(account *estate.Account) *Meddler {
	return &Meddler{account: account, open: map[subject]Repair{}}
}

// Drift changes a resource that is as declared.
func (m *Meddler) Drift(r estate.Resource) error {
	service, name, err := m.account.NameInCalls(r)
	if err != nil {
		return err
	}
	// The lock keeps the repair from being looked for before the drift is on record.
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.account.Check(r); err != nil {
		return fmt.Errorf("before meddling: %w", err)
	}
	changed := time.Now()
	if err := m.account.Meddle(r); err != nil {
		return err
	}
	m.open[subject{service, name}] = Repair{Resource: r, Changed: changed}
	return nil
}

// Intercept reads a drifted resource back after each call that asks to change it, so a throttled
// or mistaken call is not taken for its repair.
func (m *Meddler) Intercept(call sandbox.Call, serve func()) {
	landed := time.Now()
	serve()
	if !call.Mutates {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range call.Resources {
		key := subject{call.Service, name}
		if repair, open := m.open[key]; open && m.account.Check(repair.Resource) == nil {
			repair.Landed = landed
			m.repairs = append(m.repairs, repair)
			delete(m.open, key)
		}
	}
}

// Open returns how many drifts still stand.
func (m *Meddler) Open() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.open)
}

// Collect returns the repairs since it was last called, earliest first.
func (m *Meddler) Collect() []Repair {
	m.mu.Lock()
	defer m.mu.Unlock()
	repairs := m.repairs
	m.repairs = nil
	return repairs
}
