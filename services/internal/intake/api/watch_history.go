package api

import (
	"fmt"
	"slices"
	"sort"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kedge/kedge/internal/store"
)

// A watch may fall behind by this many changes, of all kinds together, or this many bytes of them.
const (
	historyLength = 2048
	historyBytes  = 4 << 20
)

// history is the latest changes. Each watch reads it at its own pace, so a slow one holds up nobody.
type history struct {
	mu      sync.Mutex
	changes []*store.Change
	bytes   int
	// floor is the revision after which it holds every change.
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
	h.changes, h.bytes = append(h.changes, &change), h.bytes+change.Size()
	for len(h.changes) > historyLength || h.bytes > historyBytes {
		oldest := h.changes[0]
		h.floor, h.bytes = max(h.floor, oldest.After.Revision), h.bytes-oldest.Size()
		h.changes[0], h.changes = nil, h.changes[1:]
	}
	close(h.grown)
	h.grown = make(chan struct{})
}

// latest returns the revision of the latest change.
func (h *history) latest() uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.changes) == 0 {
		return h.floor
	}
	return max(h.floor, h.changes[len(h.changes)-1].After.Revision)
}

// skippedUpTo returns the latest revision, up to the one given, of which it holds no change.
func (h *history) skippedUpTo(revision uint64) uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, change := range slices.Backward(h.changes) {
		if change.After.Revision < revision {
			break
		}
		if change.After.Revision == revision {
			revision--
		}
	}
	return revision
}

// since returns the changes after a revision, and a channel that is closed once there are more.
func (h *history) since(revision uint64) ([]store.Change, <-chan struct{}, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if revision < h.floor {
		return nil, nil, apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", revision, h.floor))
	}
	var changes []store.Change
	for i := sort.Search(len(h.changes), func(i int) bool { return h.changes[i].After.Revision > revision }); i < len(h.changes); i++ {
		changes = append(changes, *h.changes[i])
	}
	return changes, h.grown, nil
}
