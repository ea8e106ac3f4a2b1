package platform

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
)

// RefTo names an object in an outcome.
func RefTo(o *object.Object) events.ObjectRef {
	return events.ObjectRef{APIVersion: o.GetAPIVersion(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// Announce publishes an outcome, and returns it as published once it is on disk. Its id must be
// derived from what happened, so that a repeat can be told.
func (p *Platform) Announce(ctx context.Context, outcome events.Outcome) (_ event.Event, err error) {
	subject := events.OutcomeSubject(outcome.Type, outcome.Object)
	ctx, span := telemetry.Child(ctx, "send kedge.events."+string(outcome.Type), trace.WithSpanKind(trace.SpanKindProducer),
		trace.WithAttributes(telemetry.Messaging("nats", "send", subject, outcome.ID)...))
	defer func() { telemetry.End(span, err) }()
	outcome.Time, outcome.Traceparent = p.Now(), telemetry.Parent(ctx)
	announced, err := outcome.CloudEvent()
	if err != nil {
		return announced, err
	}
	message := nats.NewMsg(subject)
	if message.Data, err = json.Marshal(announced); err != nil {
		return announced, err
	}
	message.Header.Set("Content-Type", event.ApplicationCloudEventsJSON)
	message.Header.Set(telemetry.Header, outcome.Traceparent)
	ctx, cancel := store.Bounded(ctx)
	defer cancel()
	if _, err := p.js.PublishMsg(ctx, message, jetstream.WithMsgID(outcome.ID)); err != nil {
		return announced, fmt.Errorf("publish %s: %w", message.Subject, err)
	}
	return announced, nil
}

// LatestOutcome returns the latest of a type on an object's subject, or the zero value.
func (p *Platform) LatestOutcome(ctx context.Context, outcome events.Type, about events.ObjectRef) (events.Outcome, error) {
	ctx, cancel := store.Bounded(ctx)
	defer cancel()
	latest, err := p.outcomes.GetLastMsgForSubject(ctx, events.OutcomeSubject(outcome, about))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return events.Outcome{}, nil
	}
	if err != nil {
		return events.Outcome{}, err
	}
	// Anyone who can publish there may have left something else.
	parsed, _ := events.ParseOutcome(latest.Data)
	return parsed, nil
}

// Announced reports whether the outcome is the latest on its subject.
func (p *Platform) Announced(ctx context.Context, outcome events.Outcome) (bool, error) {
	latest, err := p.LatestOutcome(ctx, outcome.Type, outcome.Object)
	return err == nil && latest.ID == outcome.ID, err
}

// Bookmark is a point in the stream of outcomes: after the message of that Sequence or, if there is
// no such message, at that Time.
type Bookmark struct {
	Sequence uint64    `json:"sequence,omitempty"`
	Time     time.Time `json:"time"`
}

// FollowOutcomes returns the outcomes of some types from a bookmark onwards. The caller stops it.
func (p *Platform) FollowOutcomes(ctx context.Context, from Bookmark, types []events.Type) (jetstream.MessagesContext, error) {
	ctx, cancel := store.Bounded(ctx)
	defer cancel()
	// A handle of its own, since reading a stream's state writes to the handle.
	stream, err := p.js.Stream(ctx, events.OutcomesStream)
	if err != nil {
		return nil, fmt.Errorf("follow outcomes: %w", err)
	}
	config := jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartTimePolicy, OptStartTime: &from.Time}
	if from.Sequence != 0 && from.Sequence <= stream.CachedInfo().State.LastSeq {
		config = jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: from.Sequence + 1}
	}
	for _, outcome := range types {
		config.FilterSubjects = append(config.FilterSubjects, strings.TrimSuffix(events.AllOutcomes, ">")+string(outcome)+".>")
	}
	consumer, err := stream.OrderedConsumer(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("follow outcomes: %w", err)
	}
	return consumer.Messages()
}
