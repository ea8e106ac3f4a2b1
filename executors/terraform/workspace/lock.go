package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/sleep"
)

// defaultLostAfter is how long a run's pulse may stand still before its lock is broken. The run
// itself stops its program within three quarters of that. No two clocks are compared.
const defaultLostAfter = 2 * time.Minute

var (
	errLocked   = busy("another apply is under way")
	errLockLost = errors.New("it could not reach the store, or lost its lock")
	errRunLost  = errors.New("the replica that ran it stopped answering")
)

func (o Options) beatEvery() time.Duration { return o.lostAfter / 12 }

// sighting is a pulse, and when this process first saw it.
type sighting struct {
	pulse string
	since time.Time
}

// A pulse has a key of its own, so that a beat does not write the state again.
func pulseKey(id string) string { return "pulse/" + id }

// lock begins a run, and returns the record as the run finds it.
func (s *session) lock(ctx context.Context, id string) (locked record, err error) {
	runID := "run-" + strings.ToLower(rand.Text()[:10])
	err = s.amend(ctx, id, func(r *record) error {
		if r.locked() && r.Run.ID != runID {
			return errLocked
		}
		r.Run = run{ID: runID}
		locked = *r
		return nil
	})
	return locked, err
}

func (s *session) setPulse(ctx context.Context, id, pulse string) error {
	ctx, cancel := context.WithTimeout(ctx, s.beatEvery())
	defer cancel()
	return s.ledger.Update(ctx, pulseKey(id), func([]byte) ([]byte, error) { return []byte(pulse), nil })
}

// beat shows that a run is alive until ctx ends, and calls lost if it has not been able to for too long.
func (s *session) beat(ctx context.Context, id string, lost func()) {
	deadline := time.AfterFunc(s.lostAfter/2, lost)
	defer deadline.Stop()
	for {
		if sleep.For(ctx, s.beatEvery()) != nil {
			return
		}
		if s.setPulse(ctx, id, rand.Text()) == nil {
			deadline.Reset(s.lostAfter / 2)
		}
	}
}

// loadLive is load, but first breaks the lock of a run whose replica has gone.
func (s *session) loadLive(ctx context.Context, id string) (record, error) {
	stored, err := s.load(ctx, id)
	if err != nil {
		return stored, err
	}
	if !stored.locked() {
		s.stillFor(id, "")
		return stored, nil
	}
	runID := stored.Run.ID
	pulse, err := s.ledger.Get(ctx, pulseKey(id))
	if err != nil || s.stillFor(id, runID+string(pulse)) < s.lostAfter {
		return stored, err
	}
	err = s.amend(ctx, id, func(r *record) error {
		if r.Run.ID == runID && r.locked() {
			r.end(errRunLost, r.Run.Creating)
		}
		stored = *r
		return nil
	})
	return stored, err
}

// stillFor returns how long a Workspace's pulse has been this one. An empty one is forgotten.
func (r *runner) stillFor(id, pulse string) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if pulse == "" {
		delete(r.pulses, id)
		return 0
	}
	if r.pulses[id].pulse != pulse {
		r.pulses[id] = sighting{pulse, time.Now()}
	}
	return time.Since(r.pulses[id].since)
}
