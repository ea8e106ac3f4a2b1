package executor

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
)

const (
	// Each pass renews its object's place. One whose shard has moved has no more passes here, so its place lapses.
	renewPlaceEvery = 30 * time.Second
	placeLapses     = 90 * time.Second
)

// turns queues the changes under each parent that runs one operation at a time. It is one replica's
// own, and a parent's resources share a shard. Where it falls short, the cloud answers that it is busy.
type turns struct {
	mu sync.Mutex
	// lines are by parent. The first in each has the turn.
	lines    map[string][]place
	parentOf map[store.Key]string
}

type place struct {
	key     store.Key
	renewed time.Time
}

func newTurns() *turns { return &turns{lines: map[string][]place{}, parentOf: map[store.Key]string{}} }

// join gives an object a place unless it has one, and reports whether it is first.
func (t *turns) join(parent string, key store.Key, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, placed := t.parentOf[key]; !placed {
		t.parentOf[key], t.lines[parent] = parent, append(t.lines[parent], place{key, now})
	}
	return t.tend(key, true, now) == key
}

// settle renews an object's place or gives it up, and returns the object whose turn has thereby come, if any.
func (t *turns) settle(key store.Key, stays bool, now time.Time) (next store.Key) {
	t.mu.Lock()
	defer t.mu.Unlock()
	parent, placed := t.parentOf[key]
	if !placed {
		return next
	}
	had := t.lines[parent][0].key
	if first := t.tend(key, stays, now); first != had {
		return first
	}
	return next
}

// tend brings the line of an object that has a place up to date, and returns the first in it.
func (t *turns) tend(key store.Key, stays bool, now time.Time) (first store.Key) {
	parent := t.parentOf[key]
	var line []place
	for _, p := range t.lines[parent] {
		switch {
		case p.key == key && stays:
			line = append(line, place{key, now})
		case p.key != key && now.Sub(p.renewed) < placeLapses:
			line = append(line, p)
		default:
			delete(t.parentOf, p.key)
		}
	}
	if t.lines[parent] = line; len(line) == 0 {
		delete(t.lines, parent)
		return first
	}
	return line[0].key
}

// awaitTurn holds a change back while another resource of the same parent has one under way.
func (r *run) awaitTurn() error {
	at := slices.IndexFunc(r.Kind.Schema.Fields, func(field schemas.Field) bool { return field.Parent })
	if !r.Kind.OneAtATime || at < 0 {
		return nil
	}
	field := r.Kind.Schema.Fields[at].Name
	parent := r.Declared()[field]
	if r.turns.join(digest.Of(r.scope.Account, r.scope.Region, field, parent), r.Record.Key, r.pass.Now()) {
		return nil
	}
	r.pace = r.pace.poll(r.pass.Now(), 0, fmt.Sprintf("waiting for its turn, since the %s %v runs one operation at a time", field, parent))
	// Nothing must hold back the pass that its turn brings.
	r.pace.due, r.queued = time.Time{}, true
	r.pass.WakeAfter(renewPlaceEvery)
	return r.pace.setback
}

// passTurnOn ends a pass. The object keeps its place while it waits for its turn, for its operation, or for a busy parent.
func (r *run) passTurnOn() {
	stays := r.queued || r.pace.waiting() && (r.pace.busy || r.State.Operation.Handle != "")
	if next := r.turns.settle(r.pass.Key, stays, r.pass.Now()); next != (store.Key{}) {
		r.loop.Alert(next, "")
	}
}
