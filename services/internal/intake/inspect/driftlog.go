package inspect

import (
	"cmp"
	"context"
	"maps"
	"strings"
	"sync"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	hoursShown = 24
	// followerRoom is how many records may wait for a follower before it is dropped.
	followerRoom = 4096
	// wholeReadFrom is the number of records past which reading the bucket beats reading each.
	wholeReadFrom = 2000
)

// DriftLog finds drift records without reading them all.
type DriftLog struct {
	lifetime context.Context
	role     *platform.Role

	starting sync.Mutex
	progress *store.Progress

	mu        sync.RWMutex
	entries   map[string]driftEntry
	followers map[chan drift.Record]insight.DriftQuery
	pruned    time.Time
}

// driftEntry is what a record is selected by.
type driftEntry struct {
	object            store.Key
	tenant, actor     string
	status            drift.Status
	detected, written time.Time
}

func newDriftLog(lifetime context.Context, role *platform.Role) *DriftLog {
	return &DriftLog{lifetime: lifetime, role: role, entries: map[string]driftEntry{}, followers: map[chan drift.Record]insight.DriftQuery{}}
}

// KeyOf returns the object that a record is about.
func KeyOf(record drift.Record) store.Key {
	return store.NewKey(schema.FromAPIVersionAndKind(record.Object.APIVersion, record.Object.Kind).GroupKind(), record.Object.Namespace, record.Object.Name)
}

func entryOf(item store.Item[drift.Record]) driftEntry {
	record, shared := item.Value, func(text string) string { return unique.Make(text).Value() }
	key := KeyOf(record)
	tenant, _, _ := strings.Cut(record.Claim, "/")
	return driftEntry{
		object: store.Key{Group: shared(key.Group), Kind: shared(key.Kind), Namespace: shared(key.Namespace), Name: key.Name},
		tenant: shared(tenant), actor: shared(strings.ToLower(record.Actor)), status: record.Status, detected: record.DetectedAt, written: item.Written,
	}
}

// matches takes a query whose Actor is in lower case.
func (e driftEntry) matches(q insight.DriftQuery) bool {
	return (q.Name == "" || e.object.Name == q.Name) && (q.Namespace == "" || e.object.Namespace == q.Namespace || e.tenant == q.Namespace) &&
		q.Among.Has(cmp.Or(e.object.Namespace, e.tenant)) && isKind(e.object.GroupKind(), q.Kind) && (q.Status == "" || string(e.status) == q.Status) && strings.Contains(e.actor, q.Actor) &&
		!e.detected.Before(q.Since) && (q.Until.IsZero() || e.detected.Before(q.Until))
}

func (l *DriftLog) take(item store.Item[drift.Record]) {
	entry := entryOf(item)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[item.Key] = entry
	if now := l.role.Now(); now.Sub(l.pruned) > time.Hour {
		maps.DeleteFunc(l.entries, func(_ string, old driftEntry) bool { return old.expired(now) })
		l.pruned = now
	}
	for follower, query := range l.followers {
		if !entry.matches(query) {
			continue
		}
		select {
		case follower <- item.Value:
		default:
			delete(l.followers, follower)
			close(follower)
		}
	}
}

func (e driftEntry) expired(now time.Time) bool { return now.Sub(e.written) > platform.DriftRetention }

// start follows the records' bucket, unless it already does.
func (l *DriftLog) start() (_ *store.Progress, err error) {
	l.starting.Lock()
	defer l.starting.Unlock()
	if l.progress == nil {
		l.progress, err = l.role.Drift.Follow(l.lifetime, l.role.Log, l.take)
	}
	return l.progress, err
}

// catchUp returns once the log has every record that was written before the call.
func (l *DriftLog) catchUp(ctx context.Context) error {
	progress, err := l.start()
	if err != nil {
		return err
	}
	return progress.Sync(ctx)
}

// Records returns those that match, newest first.
func (l *DriftLog) Records(ctx context.Context, query insight.DriftQuery) ([]drift.Record, error) {
	query.Actor = strings.ToLower(query.Actor)
	return l.where(ctx, func(entry driftEntry) bool { return entry.matches(query) }, query.Offset, query.Limit)
}

func (l *DriftLog) where(ctx context.Context, matches func(driftEntry) bool, offset, limit int) ([]drift.Record, error) {
	if err := l.catchUp(ctx); err != nil {
		return nil, err
	}
	type match struct {
		id       string
		detected int64
	}
	page := ranking[match]{compare: func(a, b match) int {
		if a.detected != b.detected {
			return cmp.Compare(b.detected, a.detected)
		}
		return strings.Compare(a.id, b.id)
	}}
	if limit > 0 {
		page.keep = offset + limit
	}
	l.mu.RLock()
	now := l.role.Now()
	for id, entry := range l.entries {
		if matches(entry) && !entry.expired(now) {
			page.add(match{id, entry.detected.UnixNano()})
		}
	}
	l.mu.RUnlock()
	found := page.from(offset)
	ids := make([]string, len(found))
	for i, one := range found {
		ids[i] = one.id
	}
	return l.read(ctx, ids)
}

func (l *DriftLog) read(ctx context.Context, ids []string) ([]drift.Record, error) {
	get := func(id string) (store.Item[drift.Record], error) { return l.role.Drift.Get(ctx, id) }
	if len(ids) > wholeReadFrom {
		all, err := l.role.Drift.All(ctx)
		byID := make(map[string]store.Item[drift.Record], len(all))
		for _, item := range all {
			byID[item.Key] = item
		}
		get = func(id string) (store.Item[drift.Record], error) { return byID[id], err }
	}
	items, err := readEach(ids, get)
	if err != nil {
		return nil, err
	}
	records := []drift.Record{}
	for _, item := range items {
		if item.Revision != 0 {
			records = append(records, item.Value)
		}
	}
	return records, nil
}

// Has reports whether there is a record with that id, which may be anyone's text.
func (l *DriftLog) Has(ctx context.Context, id string) (bool, error) {
	err := l.catchUp(ctx)
	l.mu.RLock()
	defer l.mu.RUnlock()
	_, known := l.entries[id]
	return known, err
}

// Follow delivers each matching record that is written from now until ctx ends. The channel is
// closed early for a reader who falls far behind.
func (l *DriftLog) Follow(ctx context.Context, query insight.DriftQuery) (<-chan drift.Record, error) {
	if err := l.catchUp(ctx); err != nil {
		return nil, err
	}
	query.Actor = strings.ToLower(query.Actor)
	follower := make(chan drift.Record, followerRoom)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.followers[follower] = query
	context.AfterFunc(ctx, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.followers, follower)
	})
	return follower, nil
}

// Hours counts the last day's records.
func (l *DriftLog) Hours(ctx context.Context) ([]insight.DriftHour, error) {
	if err := l.catchUp(ctx); err != nil {
		return nil, err
	}
	start := l.role.Now().UTC().Truncate(time.Hour).Add((1 - hoursShown) * time.Hour)
	hours := make([]insight.DriftHour, hoursShown)
	for i := range hours {
		hours[i] = insight.DriftHour{Start: start.Add(time.Duration(i) * time.Hour), Counts: map[drift.Status]int{}}
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, entry := range l.entries {
		if !entry.detected.Before(start) {
			hours[min(entry.detected.Sub(start)/time.Hour, hoursShown-1)].Counts[entry.status]++
		}
	}
	return hours, nil
}
