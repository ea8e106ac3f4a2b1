package api

import (
	"fmt"
	"sort"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/store"
)

// historyLength is how many changes, of all kinds together, a watch may fall behind by.
const historyLength = 4096

// history is a ring of the latest changes. Each watch reads it at its own pace, so a slow one
// holds up nobody.
type history struct {
	mu   sync.Mutex
	ring []store.Change
	// oldest is the ring's first slot.
	oldest int
	// floor is the revision after which the ring holds every change.
	floor uint64
	grown chan struct{}
}

func followHistory(index *store.Index) *history {
	h := &history{grown: make(chan struct{})}
	h.mu.Lock()
	defer h.mu.Unlock()
	index.Listen(h.add)
	// The entries show a change that was being handed to listeners as this one joined. The index's
	// own revision may not yet.
	h.floor = index.Revision()
	for entry := range index.All() {
		h.floor = max(h.floor, entry.Revision)
	}
	return h
}

func (h *history) add(change store.Change) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.ring) < historyLength {
		h.ring = append(h.ring, change)
	} else {
		h.floor = max(h.floor, h.ring[h.oldest].After.Revision)
		h.ring[h.oldest], h.oldest = change, (h.oldest+1)%historyLength
	}
	close(h.grown)
	h.grown = make(chan struct{})
}

func (h *history) at(i int) *store.Change { return &h.ring[(h.oldest+i)%len(h.ring)] }

// latest returns the revision of the latest change.
func (h *history) latest() uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.ring) == 0 {
		return h.floor
	}
	return max(h.floor, h.at(len(h.ring)-1).After.Revision)
}

// since returns the changes after a revision, and a channel that is closed once there are more.
func (h *history) since(revision uint64) ([]store.Change, <-chan struct{}, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if revision < h.floor {
		return nil, nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", revision, h.floor))
	}
	var changes []store.Change
	for i := sort.Search(len(h.ring), func(i int) bool { return h.at(i).After.Revision > revision }); i < len(h.ring); i++ {
		changes = append(changes, *h.at(i))
	}
	return changes, h.grown, nil
}
