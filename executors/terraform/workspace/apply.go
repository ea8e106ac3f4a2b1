package workspace

import (
	"context"
	"sync"
	"time"
)

// storeRetry is the wait between tries at a write that must not be lost.
const storeRetry = time.Second

// application is one apply or destroy, from its lock to its end.
type application struct {
	*session
	id, runID string
	in        inputs
	state     []byte
	grounds   grounds
	// inDoubt is set if the program was cut short.
	inDoubt []string
}

// begin takes the lock and leaves the rest to the background.
func (s *session) begin(ctx context.Context, r resource, deleting bool) error {
	stored, err := s.current(ctx, r)
	if err != nil {
		return err
	}
	in, err := s.gather(ctx, r, stored, deleting)
	if err != nil {
		return err
	}
	operation := applying
	if deleting {
		operation = destroying
	}
	if err := s.charge(ctx, operation, stored.State); err != nil {
		return err
	}
	locked, err := s.lock(ctx, r.ID)
	if err != nil {
		return err
	}
	a := &application{session: s, id: r.ID, runID: locked.Run.ID, in: in, state: locked.State}
	a.grounds = grounds{want: r.Want, doubt: locked.Doubt, deleting: deleting}
	switch {
	case locked.exists():
		a.grounds.edits = in.editsSince(locked.Inputs)
	case r.Want.InitialState != nil:
		// Nothing says what the given state was written with.
		a.state, a.grounds.edits = stored.State, []string{"initialStateSecretRef"}
	}
	s.start(a.runID, true, func(ctx context.Context) (plan, error) {
		a.run(ctx)
		return plan{}, nil
	})
	r.Await(a.runID + "/" + r.ID)
	return nil
}

func (a *application) run(ctx context.Context) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	// The pulse goes on while an interrupted program saves its state.
	alive, die := context.WithCancel(context.WithoutCancel(ctx))
	var pulse sync.WaitGroup
	pulse.Go(func() { a.beat(alive, a.id, func() { stop(errLockLost) }) })

	failure := a.planAndApply(ctx)
	// If this is lost too, the run is taken for crashed.
	_ = a.insist(func(r *record) {
		switch r.end(failure, a.inDoubt); {
		case failure != nil:
		case a.grounds.deleting:
			*r = record{}
		default:
			r.Applied, r.Doubt = true, doubt{}
		}
	})
	die()
	pulse.Wait()
	_ = a.setPulse(context.WithoutCancel(ctx), a.id, "")
}

func (a *application) planAndApply(ctx context.Context) error {
	return a.inFolder(ctx, a.id, a.in, &backend{state: a.state, save: a.save}, func(ctx context.Context, p *program) error {
		planned, err := p.plan(ctx, a.grounds.deleting)
		if err != nil {
			return err
		}
		if err := a.grounds.judge(planned); err != nil {
			return err
		}
		if err := a.intend(ctx, planned); err != nil {
			return err
		}
		if a.inDoubt, err = p.apply(ctx); err == nil && a.grounds.deleting {
			p.folder.discard = true
		}
		return err
	})
}

// intend stores what the apply is about to do, provided that the lock still holds.
func (a *application) intend(ctx context.Context, planned plan) error {
	return a.amend(ctx, a.id, func(r *record) error {
		if r.Run.ID != a.runID || r.Run.Ended {
			return errLockLost
		}
		r.Applied = r.Applied && len(a.grounds.edits) == 0
		r.State, r.Inputs, r.Run.Creating, r.Doubt = a.state, a.in, planned.creates(), doubt{}
		return nil
	})
}

func (a *application) save(state []byte) error {
	return a.insist(func(r *record) { r.State = state })
}

// insist writes even while the server stops, and outwaits a short outage. A run whose lock was
// broken may still write until the next one begins, since what it knows can only lessen the doubt.
func (a *application) insist(change func(*record)) error {
	ctx, cancel := context.WithTimeout(context.Background(), a.lostAfter/4)
	defer cancel()
	for {
		overtaken := false
		err := a.amend(ctx, a.id, func(r *record) error {
			if overtaken = r.Run.ID != a.runID; overtaken {
				return errLockLost
			}
			change(r)
			return nil
		})
		if err == nil || overtaken || ctx.Err() != nil {
			return err
		}
		time.Sleep(storeRetry)
	}
}
