package notifier

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	// giveUpAfter keeps one notification that a destination cannot take from blocking it for good.
	giveUpAfter = 24 * time.Hour
	// grace is how long an attempt may hold up a shutdown or the handover of its shard.
	grace = 2 * time.Second

	delivered, failed, dropped = "delivered", "failed", "dropped"
)

// courier sends one Notifier's notifications, one at a time and in order.
type courier struct {
	role        *platform.Role
	key         store.Key
	uid         types.UID
	shard       int
	spec        spec
	destination destination
	inputs      string
	// leased is only for lease.Check.
	leased context.Context
	stop   func()
	done   chan struct{}

	// progress is as it is stored.
	progress progress
}

func (c *courier) run(ctx context.Context) (err error) {
	for _, result := range []string{delivered, failed, dropped} {
		c.role.Meters.Notifications(c.destination.format(), result)
	}
	for err == nil {
		if c.progress.InHand.ID == "" {
			err = c.gather(ctx)
		} else if err = sleep.For(ctx, c.progress.InHand.Due.Sub(c.role.Now())); err == nil {
			err = c.attempt(ctx)
		}
	}
	return err
}

// gather waits for a group of events to close, and stores it as the notification in hand.
func (c *courier) gather(ctx context.Context) error {
	next, wanted := c.progress, c.spec.types()
	messages, err := c.role.FollowOutcomes(ctx, next.Read, wanted)
	if err != nil {
		return err
	}
	defer messages.Stop()
	g := group{Notifier: c.key.Name, Installation: c.role.Installation.ID}
	var opened, closes time.Time
	for closes.IsZero() || time.Now().Before(closes) {
		message, err := nextBy(ctx, messages, closes)
		if errors.Is(err, context.DeadlineExceeded) && !closes.IsZero() {
			break
		}
		if err = errors.Join(err, lease.Check(c.leased)); err != nil {
			return err
		}
		metadata, err := message.Metadata()
		if err != nil {
			return err
		}
		next.Read = platform.Bookmark{Sequence: metadata.Sequence.Stream, Time: metadata.Timestamp.UTC()}
		outcome, err := events.ParseOutcome(message.Data())
		if err != nil || !slices.Contains(wanted, outcome.Type) {
			continue
		}
		if e := c.placed(exampleOf(outcome, metadata.Timestamp)); c.spec.covers(e) {
			if g.add(e); opened.IsZero() {
				opened = time.Now()
			}
			closes = c.spec.closes(opened, time.Now(), g.Counts[events.Braked] > 0)
		}
	}
	g.Summary = g.summary()
	next.InHand = notification{ID: digest.Of(c.uid, next.Read), Group: g, Made: c.role.Now().UTC()}
	return c.save(ctx, next)
}

func nextBy(ctx context.Context, messages jetstream.MessagesContext, deadline time.Time) (jetstream.Msg, error) {
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	return messages.Next(jetstream.NextContext(ctx))
}

// placed finds the claim's namespace for an event that does not name it.
func (c *courier) placed(e example) example {
	if e.Namespace == "" {
		kind := schema.FromAPIVersionAndKind(e.Object.APIVersion, e.Object.Kind).GroupKind()
		e.Namespace = c.role.Index.Get(store.NewKey(kind, "", e.Object.Name)).Tenant()
	}
	return e
}

// attempt sends the notification in hand, and stores what came of it.
func (c *courier) attempt(ctx context.Context) error {
	_, end, held := c.role.Leases.Begin(ctx, c.shard)
	if !held {
		return lease.ErrLost
	}
	end = sync.OnceFunc(end)
	defer end()
	defer time.AfterFunc(grace, end).Stop()
	if err := lease.Check(c.leased); err != nil {
		return err
	}
	sending, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, abort) })()

	next := c.progress
	refused := c.destination.send(sending, next.InHand.ID, next.InHand.Group, c.role.Now())
	if sending.Err() != nil {
		return sending.Err()
	}
	now, result := c.role.Now().UTC(), delivered
	if next.Works = refused == nil; next.Works {
		next.InHand, next.Failure, next.Delivered = notification{}, "", now
	} else {
		next.InHand.Attempts++
		next.InHand.Due, next.Failure, result = now.Add(refused.pause(next.InHand.Attempts)), refused.why, failed
		if now.Sub(next.InHand.Made) >= giveUpAfter {
			next.InHand, result = notification{}, dropped
		}
		c.role.Log.Warn("a notification was not delivered", "object", c.key.String(), "error", refused.why, "given-up", result == dropped)
	}
	c.role.Meters.Notifications(c.destination.format(), result).Inc()
	return c.save(sending, next)
}
