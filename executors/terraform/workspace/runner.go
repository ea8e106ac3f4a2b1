package workspace

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

const (
	// planPatience is how long a call waits for a plan, before it says that one is under way.
	planPatience = time.Minute
	// planLife is how long a plan that no call waited for can still answer the next. A call that
	// was told to wait comes again within half of that.
	planLife = time.Minute
)

var errStopping = errors.New("the server was stopped")

// runner is one process's background work, which outlasts the calls that start it.
type runner struct {
	Options
	slots  chan struct{}
	tidied sync.Once
	// turns has a channel of one place for each Workspace.
	turns sync.Map

	mu   sync.Mutex
	jobs map[string]*job
	// pulses are the last ones seen of other replicas' runs.
	pulses map[string]sighting
}

type job struct {
	done   chan struct{}
	cancel context.CancelCauseFunc
	// mutates says that it is an apply. Only a plan has the rest.
	mutates bool
	plan    plan
	err     error
}

func newRunner(options Options) *runner {
	return &runner{Options: options, slots: make(chan struct{}, options.Runs), jobs: map[string]*job{}, pulses: map[string]sighting{}}
}

// start returns the job that has the key, and begins it if there is none.
func (r *runner) start(key string, mutates bool, work func(context.Context) (plan, error)) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jobs[key] != nil {
		return r.jobs[key]
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	j := &job{done: make(chan struct{}), cancel: cancel, mutates: mutates}
	r.jobs[key] = j
	go func() {
		defer cancel(nil)
		j.plan, j.err = work(ctx)
		close(j.done)
		time.AfterFunc(planLife, func() { r.forget(key, j) })
	}()
	return j
}

func (r *runner) forget(key string, j *job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.jobs[key] == j {
		delete(r.jobs, key)
	}
}

// job returns nil if this process has none with the key.
func (r *runner) job(key string) *job {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.jobs[key]
}

func (j *job) await(ctx context.Context, patience time.Duration) bool {
	select {
	case <-j.done:
		return true
	case <-time.After(patience):
	case <-ctx.Done():
	}
	return false
}

// admit waits in line for a Workspace and then for a slot, and sets the time that the run may take.
func (r *runner) admit(ctx context.Context, id string) (_ context.Context, leave func(), err error) {
	stored, _ := r.turns.LoadOrStore(id, make(chan struct{}, 1))
	turn := stored.(chan struct{})
	if !enter(ctx, turn) {
		return ctx, nil, context.Cause(ctx)
	}
	if !enter(ctx, r.slots) {
		<-turn
		return ctx, nil, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("it took longer than the --workspace-timeout of %s", r.Timeout))
	return ctx, func() {
		cancel()
		<-r.slots
		<-turn
	}, nil
}

func enter(ctx context.Context, places chan<- struct{}) bool {
	select {
	case places <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// close gives each apply one beat to finish, and returns once all have ended and said so in the ledger.
func (r *runner) close() {
	r.mu.Lock()
	jobs := r.jobs
	r.jobs = map[string]*job{}
	r.mu.Unlock()
	var ending sync.WaitGroup
	for _, j := range jobs {
		ending.Go(func() {
			if j.mutates {
				j.await(context.Background(), r.beatEvery())
			}
			j.cancel(errStopping)
			<-j.done
		})
	}
	ending.Wait()
}
