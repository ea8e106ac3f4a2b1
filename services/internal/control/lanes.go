package control

import (
	"slices"
	"sync"

	"github.com/kedge/kedge/internal/store"
)

// lane orders waiting work, so that a repair never waits behind a takeover's backlog.
type lane int

const (
	alerted lane = iota
	changed
	backlog
	laneCount
)

// maxTraces bounds the coalesced wake-ups that one pass links to.
const maxTraces = 8

// lanes is the storage of a work queue. It also holds why each object was woken.
type lanes struct {
	mu sync.Mutex
	// order may hold stale keys. One counts only while queued gives that lane for it.
	order  [laneCount][]store.Key
	queued map[store.Key]lane
	asked  map[store.Key]lane
	traces map[store.Key][]string
}

func newLanes() *lanes {
	return &lanes{queued: map[store.Key]lane{}, asked: map[store.Key]lane{}, traces: map[store.Key][]string{}}
}

// note says which lane the key's next Push or Touch is for.
func (q *lanes) note(key store.Key, in lane, traceparent string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if asked, ok := q.asked[key]; !ok || in < asked {
		q.asked[key] = in
	}
	switch traces := q.traces[key]; {
	case traceparent == "" || slices.Contains(traces, traceparent):
	case in == alerted:
		q.traces[key] = append([]string{traceparent}, traces[:min(len(traces), maxTraces-1)]...)
	case len(traces) < maxTraces:
		q.traces[key] = append(traces, traceparent)
	}
}

func (q *lanes) takeTraces(key store.Key) []string {
	q.mu.Lock()
	defer q.mu.Unlock()
	traces := q.traces[key]
	delete(q.traces, key)
	return traces
}

// Touch moves a waiting key to a faster lane, if one was asked for.
func (q *lanes) Touch(key store.Key) { q.Push(key) }

// Push adds a key. One that nobody asked a lane for comes from a timer.
func (q *lanes) Push(key store.Key) {
	q.mu.Lock()
	defer q.mu.Unlock()
	in, ok := q.asked[key]
	if !ok {
		in = changed
	}
	delete(q.asked, key)
	if present, waiting := q.queued[key]; !waiting || in < present {
		q.queued[key] = in
		q.order[in] = append(q.order[in], key)
	}
}

// Len returns how many keys wait.
func (q *lanes) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.queued)
}

// Pop returns the oldest key of the fastest lane. The work queue calls it only when Len is not 0.
func (q *lanes) Pop() store.Key {
	q.mu.Lock()
	defer q.mu.Unlock()
	for in := range laneCount {
		for len(q.order[in]) > 0 {
			key := q.order[in][0]
			q.order[in] = q.order[in][1:]
			if present, waiting := q.queued[key]; waiting && present == in {
				delete(q.queued, key)
				return key
			}
		}
	}
	return store.Key{}
}
