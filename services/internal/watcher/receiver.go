package watcher

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/utils/lru"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

const (
	// pollers is enough that one is nearly always listening while others acknowledge.
	pollers = 4
	// rememberedEvents is how far apart two deliveries of one event can be, and cost one read.
	rememberedEvents = 4096

	firstRetry   = time.Second
	longestRetry = 30 * time.Second
	// idlePause keeps a queue that answers at once, or a shard that is elsewhere, from a busy loop.
	idlePause = 200 * time.Millisecond
)

// queueSystems has OpenTelemetry's name for each cloud's queue.
var queueSystems = map[string]string{"aws": "aws_sqs", "gcp": "gcp_pubsub", "azure": "servicebus"}

// receiver turns one queue's audit events into hints.
type receiver struct {
	*Service
	seen     *lru.Cache
	queue    executors.Feed
	redactor cloud.Redactor
	key      store.Key
	shard    int
	// inputs stands for the spec and credentials that the queue was opened with.
	inputs        string
	stop          context.CancelFunc
	healthChanged func()

	mu      sync.Mutex
	heard   bool
	trouble *control.Setback
}

// health says whether the queue has answered yet, and what is wrong with it.
func (r *receiver) health() (heard bool, trouble *control.Setback) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.heard, r.trouble
}

// setHealth keeps the first of a run of failures, whose texts differ by port and request id.
func (r *receiver) setHealth(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.heard && (err == nil) == (r.trouble == nil) {
		return
	}
	if r.heard, r.trouble = true, nil; err != nil {
		r.trouble = control.Failed("cannot read the queue: %v", r.redactor.Error(err))
	}
	r.healthChanged()
}

func (r *receiver) poll(ctx context.Context) {
	for retry := firstRetry; ctx.Err() == nil; {
		leased, end, held := r.role.Leases.Begin(ctx, r.shard)
		if !held {
			_ = sleep.For(ctx, idlePause)
			continue
		}
		// Two replicas on one queue do no harm, so the shard need not wait for a long poll.
		end()
		started := r.role.Now()
		received, err := r.receive(leased)
		if ctx.Err() != nil || !r.role.Leases.Holds(r.shard) {
			continue
		}
		switch r.setHealth(err); {
		case err != nil:
			_ = sleep.For(ctx, retry)
			retry = min(2*retry, longestRetry)
		case received == 0:
			_ = sleep.For(ctx, idlePause-r.role.Now().Sub(started))
			fallthrough
		default:
			retry = firstRetry
		}
	}
}

// receive takes one batch. A message is acknowledged only once its hints are sent.
func (r *receiver) receive(ctx context.Context) (int, error) {
	messages, err := r.queue.Receive(ctx)
	if err != nil || len(messages) == 0 {
		return 0, err
	}
	var malformed []drift.SetAside
	newest := map[drift.Place]time.Time{}
	for _, message := range messages {
		decoded, err := r.provider.DecodeEvents(message.Body)
		if err != nil {
			malformed = append(malformed, drift.SetAside{Received: r.role.Now(), Error: err.Error(), Body: string(message.Body)})
		}
		for _, event := range decoded {
			if err := r.dispatch(ctx, event); err != nil {
				return 0, err
			}
			place := drift.Place{Cloud: r.provider.Name, Account: event.Account, Region: event.Region}
			if !event.Time.Before(newest[place]) {
				newest[place] = event.Time
			}
		}
	}
	if err := errors.Join(r.hear(ctx, newest), r.setAside(ctx, malformed)); err != nil {
		return 0, err
	}
	return len(messages), r.queue.Acknowledge(ctx, messages)
}

// hear takes any event as evidence for its place, whoever caused it and whatever it is about.
func (r *receiver) hear(ctx context.Context, newest map[drift.Place]time.Time) error {
	places := r.schedule.places()
	for place, sent := range newest {
		if _, hasResources := places[place]; !hasResources {
			continue
		}
		verdictChanged := false
		if err := r.role.UpdateEvidence(ctx, place, func(e *drift.Evidence) {
			now := r.role.Now()
			before := r.trust.Judge(*e, now)
			r.trust.Hear(e, r.key.Name, sent, now)
			verdictChanged = r.trust.Judge(*e, now) != before
		}); err != nil {
			return err
		}
		if verdictChanged {
			nudge(r.evidenceChanged)
		}
	}
	return nil
}

// dispatch starts the trace that runs from an audit event to its repair.
func (r *receiver) dispatch(ctx context.Context, event executors.AuditEvent) (err error) {
	event = r.withCaller(event)
	named := r.objectsNamedBy(event)
	if _, repeat := r.seen.Get(event.ID); repeat || len(named) == 0 {
		return nil
	}
	ctx, span := r.role.StartSpan(ctx, "audit event "+event.Operation, trace.WithSpanKind(trace.SpanKindConsumer),
		trace.WithAttributes(telemetry.Messaging(cmp.Or(queueSystems[r.provider.Name], r.provider.Name), "process", r.key.Name, event.ID)...),
		trace.WithAttributes(attribute.String("kedge.actor", event.Actor), attribute.String("kedge.feed", r.key.Name)))
	defer func() { telemetry.End(span, err) }()
	audit := &platform.Audit{ID: event.ID, Actor: event.Actor, Operation: event.Operation, Time: event.Time}
	for _, key := range named {
		if err := r.role.SendHint(ctx, r.provider.Name, platform.Hint{Key: key, Audit: audit, Crowd: len(named) > control.MaxFanOut}); err != nil {
			return err
		}
	}
	if event.ID != "" {
		r.seen.Add(event.ID, nil)
	}
	return nil
}

// withCaller gives the end of a long-running operation the actor and agent of its start, so that
// kedge knows its own and names the right person for another's.
func (r *receiver) withCaller(event executors.AuditEvent) executors.AuditEvent {
	if event.Job == "" {
		return event
	}
	type job struct{ account, id string }
	type caller struct{ actor, agent string }
	key := job{event.Account, event.Job}
	known, _ := r.seen.Get(key)
	start, _ := known.(caller)
	event.Actor, event.Agent = cmp.Or(event.Actor, start.actor), cmp.Or(event.Agent, start.agent)
	r.seen.Add(key, caller{event.Actor, event.Agent})
	return event
}

// objectsNamedBy costs no cloud call. It leaves out kedge's own calls, which would be a loop.
func (r *receiver) objectsNamedBy(event executors.AuditEvent) []store.Key {
	own := r.role.Installation.Agent()
	if r.provider.AgentMark != nil {
		own = r.provider.AgentMark(own)
	}
	if strings.Contains(event.Agent, own) {
		return nil
	}
	if !event.Read {
		event.Resources = nil
	}
	return cloud.Named(r.role.Index, r.provider.Name, event)
}
