package fair

import (
	"context"
	"sync"
)

// Lock is a mutex that its waiters get in a Queue's order. The zero value is unlocked.
type Lock struct {
	mu      sync.Mutex
	held    bool
	waiting Queue[chan struct{}]
}

// Acquire waits for the lock. It returns an error, and holds nothing, if ctx ends first.
func (l *Lock) Acquire(ctx context.Context, tenant string) error {
	l.mu.Lock()
	if !l.held {
		l.held = true
		l.mu.Unlock()
		return nil
	}
	granted := make(chan struct{})
	ticket := l.waiting.Push(tenant, granted)
	l.mu.Unlock()

	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	select {
	case <-granted:
		l.passOn()
	default:
		l.waiting.Remove(ticket)
	}
	return ctx.Err()
}

// Release hands the lock to the next waiter.
func (l *Lock) Release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.passOn()
}

func (l *Lock) passOn() {
	if l.held = !l.waiting.Empty(); l.held {
		close(l.waiting.Pop())
	}
}
