package kubernetes

import (
	"context"
	"sync"
	"time"

	"github.com/kedge/kedge/internal/telemetry"
)

const (
	// stopGrace is how long Helm gets, at a shutdown, to record that it was interrupted.
	stopGrace = 5 * time.Second
	// outcomeKept outlasts the executor's longest pause between polls.
	outcomeKept = 10 * time.Minute
)

// jobs are Helm's operations, which may wait longer than a pass lasts. There is one at a time for each release.
type jobs struct{ byName sync.Map }

type job struct {
	stopWaiting, abort context.CancelFunc
	done               chan struct{}
	err                error
}

func (j *job) over() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// start keeps the pass's lease, so the job's requests stop when that is lost. Work is given one
// context for its requests, and one that ends sooner for its waits.
func (s *jobs) start(pass context.Context, name string, work func(ctx, waits context.Context) error) {
	ctx, abort := context.WithCancel(context.WithoutCancel(telemetry.Detach(pass)))
	waits, stopWaiting := context.WithCancel(ctx)
	started := &job{stopWaiting: stopWaiting, abort: abort, done: make(chan struct{})}
	s.byName.Store(name, started)
	go func() {
		defer func() {
			if recover() != nil {
				started.err = refusedf("the chart made Helm fail unexpectedly; try it with `helm template`")
			}
			abort()
			close(started.done)
			time.AfterFunc(outcomeKept, func() { s.byName.CompareAndDelete(name, started) })
		}()
		started.err = work(ctx, waits)
	}()
}

func (s *jobs) running(name string) bool {
	done, _ := s.outcome(name)
	return !done
}

// outcome takes another process's job for done. The release's own record then says how far it got.
func (s *jobs) outcome(name string) (done bool, err error) {
	known, started := s.byName.Load(name)
	if !started {
		return true, nil
	}
	if !known.(*job).over() {
		return false, nil
	}
	return true, known.(*job).err
}

func (s *jobs) stop() {
	grace, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	for _, one := range s.byName.Range {
		one.(*job).stopWaiting()
	}
	for _, one := range s.byName.Range {
		select {
		case <-one.(*job).done:
		case <-grace.Done():
			one.(*job).abort()
		}
	}
	s.byName.Clear()
}
