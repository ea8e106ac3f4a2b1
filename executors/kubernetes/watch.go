package kubernetes

import (
	"context"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/telemetry"
)

const (
	// watchIdle is how long an object is followed after the latest read or sweep of it.
	watchIdle                 = time.Hour
	watchSeconds              = 600
	firstRewatch, lastRewatch = time.Second, time.Minute
	// settling is how long the executor may take to store the names that a read has returned.
	// News that comes sooner would find no object, so it is told a second time.
	settling = 2 * time.Second
	listPage = 500
)

// watches keeps one watch, of metadata alone, for each kind and namespace that holds a followed object.
type watches struct {
	mu      sync.Mutex
	feeds   map[feedKey]*feed
	running sync.WaitGroup
}

type feedKey struct {
	account, namespace string
	resource           schema.GroupVersionResource
}

type feed struct {
	end  context.CancelFunc
	kind schema.GroupKind
	// cluster and work are the latest reader's, so that the watch goes on under renewed credentials and leases.
	cluster  *cluster
	work     context.Context
	followed map[string]*followed
}

type followed struct {
	sighting
	// whole says that its status matters too.
	whole       bool
	since, read time.Time
}

// follow has changes to an object that has just been read reported, and returns the name that they come under.
func (c *cluster) follow(ctx context.Context, p place, live metav1.Object, whole bool) (alias string) {
	w, key, now := &c.watches, feedKey{c.account, p.namespace, p.resource}, time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.feeds[key]
	if f == nil {
		lasting, end := context.WithCancel(context.Background())
		if f = (&feed{end: end, kind: p.GroupKind, followed: map[string]*followed{}}); w.feeds == nil {
			w.feeds = map[feedKey]*feed{}
		}
		w.feeds[key] = f
		w.running.Go(func() { w.run(lasting, key, f) })
	}
	f.cluster, f.work = c, context.WithoutCancel(telemetry.Detach(ctx))
	one := f.followed[p.name]
	if one == nil {
		one = &followed{sighting: sight(live), since: now}
		f.followed[p.name] = one
	}
	one.whole, one.read = one.whole || whole, now
	return p.String()
}

func (w *watches) stop() {
	w.mu.Lock()
	for _, f := range w.feeds {
		f.end()
	}
	w.feeds = nil
	w.mu.Unlock()
	w.running.Wait()
}

func (w *watches) run(ctx context.Context, key feedKey, f *feed) {
	defer f.end()
	for version, pause := "", firstRewatch; ; {
		c, work := w.renew(key, f)
		if c == nil {
			return
		}
		began := time.Now()
		if version = w.listen(ctx, work, c, key, f, version); time.Since(began) > lastRewatch {
			pause = firstRewatch
		}
		if sleep.For(ctx, pause) != nil {
			return
		}
		pause = min(2*pause, lastRewatch)
	}
}

// renew drops what nobody has read lately. If that is everything, it ends the feed and returns nil.
func (w *watches) renew(key feedKey, f *feed) (*cluster, context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name, one := range f.followed {
		if time.Since(one.read) > watchIdle {
			delete(f.followed, name)
		}
	}
	if len(f.followed) > 0 {
		return f.cluster, f.work
	}
	if w.feeds[key] == f {
		delete(w.feeds, key)
	}
	return nil, nil
}

// listen returns the version to go on from. A watch that fails costs only time, since sweeps go on.
func (w *watches) listen(lasting, work context.Context, c *cluster, key feedKey, f *feed, version string) string {
	ctx, cancel := context.WithTimeout(work, watchSeconds*time.Second+requestTimeout)
	defer cancel()
	defer context.AfterFunc(lasting, cancel)()
	source := c.metadata.Resource(key.resource).Namespace(key.namespace)
	if version == "" {
		if version = w.catchUp(ctx, lasting, source, key, f); version == "" {
			return ""
		}
	}
	stream, err := source.Watch(ctx, metav1.ListOptions{
		ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchSeconds)),
	})
	if apierrors.IsResourceExpired(err) || apierrors.IsGone(err) {
		return ""
	} else if err != nil {
		return version
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		changed, isObject := event.Object.(*metav1.PartialObjectMetadata)
		if !isObject {
			return ""
		}
		if version = changed.ResourceVersion; event.Type != watch.Bookmark {
			w.tell(lasting, f, changed, event.Type == watch.Deleted)
		}
	}
	return version
}

// catchUp tells of what has changed while nothing was watching. It returns the version to watch from, or "".
func (w *watches) catchUp(ctx, lasting context.Context, source metadata.ResourceInterface, key feedKey, f *feed) string {
	unlisted := map[string]bool{}
	w.mu.Lock()
	for name, one := range f.followed {
		unlisted[name] = one.version != ""
	}
	w.mu.Unlock()
	for options := (metav1.ListOptions{Limit: listPage}); ; {
		page, err := source.List(ctx, options)
		if err != nil {
			return ""
		}
		for i := range page.Items {
			w.tell(lasting, f, &page.Items[i], false)
			delete(unlisted, page.Items[i].Name)
		}
		if options.Continue = page.Continue; options.Continue != "" {
			continue
		}
		for name, existed := range unlisted {
			if existed {
				w.tell(lasting, f, &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: key.namespace, Name: name, ResourceVersion: page.ResourceVersion}}, true)
			}
		}
		return page.ResourceVersion
	}
}

func (w *watches) tell(lasting context.Context, f *feed, changed *metav1.PartialObjectMetadata, deleted bool) {
	w.mu.Lock()
	c, one := f.cluster, f.followed[changed.Name]
	if one == nil || isOlder(changed.ResourceVersion, one.version) {
		w.mu.Unlock()
		return
	}
	before, now := *one, sight(changed)
	if one.sighting = now; deleted {
		one.sighting = sighting{}
	}
	w.mu.Unlock()

	event, matters := newsOf(f.kind, before, now, deleted)
	if !matters {
		return
	}
	alias := address{f.kind, changed.Namespace, changed.Name}.String()
	event.Time, event.Account, event.Read = time.Now(), c.account, true
	event.Resources = []executors.Mention{{Resource: objectResource, Name: alias}, {Resource: releaseResource, Name: alias}}
	if c.config.Changed(event); time.Since(before.since) < settling {
		time.AfterFunc(settling, func() {
			if lasting.Err() == nil {
				c.config.Changed(event)
			}
		})
	}
}

func isOlder(version, than string) bool {
	order, err := resourceversion.CompareResourceVersion(version, than)
	return err == nil && order < 0
}

// newsOf decides whether a change calls for a read. It has an ID unless it is of the status alone.
func newsOf(kind schema.GroupKind, before followed, now sighting, deleted bool) (event executors.AuditEvent, matters bool) {
	writer := now.writerSince(before.sighting)
	// Times are in whole seconds, so a second write within one leaves no trace. Nor does a status, where that matters.
	if now.sameShares(before.sighting) && (!before.whole || kind == object.SecretKind) {
		writer = now.latestWriter()
	}
	switch {
	case deleted:
		return executors.AuditEvent{ID: now.version + "-" + now.stamp, Operation: "Delete"}, true
	case now.version == before.version, strings.HasPrefix(writer.manager, managerPrefix):
		return event, false
	case !before.whole && (now.stamp == before.stamp || writer.manager == helmManager):
		// Helm's own writes are told by its record of the release.
		return event, false
	case now.stamp == before.stamp:
		return event, true
	}
	return executors.AuditEvent{ID: now.version + "-" + now.stamp, Actor: writer.manager, Operation: writer.operation}, true
}
