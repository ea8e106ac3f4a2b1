package client

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sleep"
)

// Mirror keeps a live copy of the objects that it is asked about, with one watch for each kind
// and namespace. Where the caller may not list a kind, as with what lies beneath a team's claim, it
// watches each object by name.
type Mirror struct {
	client  *Client
	ctx     context.Context
	stop    context.CancelFunc
	watches sync.WaitGroup
	changed chan struct{}

	mu sync.Mutex
	// collections holds objects by name. A collection is nil until its first listing.
	collections map[string]map[string]*object.Object
	// unlistable are the collections that the caller was refused.
	unlistable  map[string]bool
	outage, err error
}

// Mirror returns an empty mirror, which must be closed.
func (c *Client) Mirror(ctx context.Context) *Mirror {
	ctx, stop := context.WithCancel(ctx)
	return &Mirror{
		client: c, ctx: ctx, stop: stop, changed: make(chan struct{}, 1),
		collections: map[string]map[string]*object.Object{}, unlistable: map[string]bool{},
	}
}

// Close ends the watches.
func (m *Mirror) Close() {
	m.stop()
	m.watches.Wait()
}

// Changed receives when Lookup or Health may have a new answer.
func (m *Mirror) Changed() <-chan struct{} { return m.changed }

// Health returns why the copy is behind for now, and why it has stopped for good.
func (m *Mirror) Health() (outage, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.outage, m.err
}

// Lookup returns the object, or nil if there is none. It does not block: until the server has
// first answered about the object's kind, known is false.
func (m *Mirror) Lookup(ref Ref) (o *object.Object, known bool) {
	all := ref.Resource.Ref(ref.Namespace, "")
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.unlistable[all.Key()] {
		all = ref
	}
	collection, followed := m.collections[all.Key()]
	if !followed {
		m.collections[all.Key()] = nil
		m.watches.Go(func() { m.follow(all) })
	}
	return collection[ref.Name], collection != nil
}

func (m *Mirror) follow(all Ref) {
	err := m.client.Follow(m.ctx, Query{Ref: all}, func(change Change) { m.record(all, change) })
	switch {
	case apierrors.IsNotFound(err): // the kind has gone, so it has no objects
		m.record(all, Change{Whole: true})
	case apierrors.IsForbidden(err) && all.Name == "":
		m.update(func() { m.unlistable[all.Key()] = true })
	case apierrors.IsForbidden(err) && all.Namespace == "":
		// Nothing of that name is beneath the caller's claims: it has gone, or has yet to be made.
		m.record(all, Change{Whole: true})
		if sleep.For(m.ctx, reconnectDelay) == nil {
			m.watches.Go(func() { m.follow(all) })
		}
	case m.ctx.Err() == nil:
		m.update(func() { m.err = err })
	}
}

func (m *Mirror) record(all Ref, change Change) {
	m.update(func() {
		m.outage = change.Outage
		if change.Whole {
			m.collections[all.Key()] = map[string]*object.Object{}
		}
		collection := m.collections[all.Key()]
		for _, item := range change.Items {
			if change.Deleted {
				delete(collection, item.Object.GetName())
			} else {
				collection[item.Object.GetName()] = item.Object
			}
		}
	})
}

func (m *Mirror) update(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	select {
	case m.changed <- struct{}{}:
	default:
	}
}
