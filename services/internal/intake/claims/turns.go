package claims

import (
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/internal/store"
)

// turns runs work for different objects at once, and for one object in the order it was added.
type turns struct {
	running errgroup.Group

	mu sync.Mutex
	// last is closed when the latest work added for an object is done.
	last map[store.Key]chan struct{}
}

func newTurns(limit int) *turns {
	t := &turns{last: map[store.Key]chan struct{}{}}
	t.running.SetLimit(limit)
	return t
}

// add blocks while the limit of unfinished work is reached. Call it from one goroutine.
func (t *turns) add(key store.Key, work func()) {
	done := make(chan struct{})
	t.mu.Lock()
	previous := t.last[key]
	t.last[key] = done
	t.mu.Unlock()

	t.running.Go(func() error {
		if previous != nil {
			<-previous
		}
		work()
		close(done)
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.last[key] == done {
			delete(t.last, key)
		}
		return nil
	})
}

func (t *turns) wait() { _ = t.running.Wait() }
