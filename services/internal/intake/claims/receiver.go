// Package claims takes published claims, from the NATS stream or over HTTPS, and answers each
// with an accepted or a rejected event.
package claims

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/access"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/intake/gate"
	"github.com/kedge/kedge/services/internal/platform"
)

// Receiver takes published claims.
type Receiver struct {
	role    *platform.Role
	gate    *gate.Gate
	started time.Time
	pace    access.Pace
}

// New returns a receiver that writes through the gate.
func New(role *platform.Role, entrance *gate.Gate) *Receiver {
	return &Receiver{role: role, gate: entrance, started: role.Now(), pace: access.Pace{PerSecond: role.CallerRate}}
}

// answer is the outcome of a request, as it was announced.
type answer struct {
	event event.Event
	// refusal is why the request was rejected, if it was.
	refusal error
	// trace is the id of the trace of an attempt that failed.
	trace string
}

// take stores a request's change and announces its outcome. After an error it is safe to call again.
func (c *Receiver) take(ctx context.Context, r request) (a answer, err error) {
	ctx, span := c.startSpan(ctx, r)
	defer func() {
		if telemetry.End(span, err); err != nil {
			a.trace = telemetry.TraceID(ctx)
		}
	}()

	var result gate.Result
	reason := r.flaw
	if reason == nil {
		result, reason = c.write(ctx, r)
	}
	var outcome events.Outcome
	switch {
	case reason == nil:
		outcome = r.accepted(result)
	case errors.Is(reason, errRepeat), errors.Is(reason, errOvertaken):
		outcome = r.outcome(events.Accepted)
		outcome.Message = reason.Error()
	case r.flaw != nil || gate.IsRefusal(reason):
		a.refusal, outcome = reason, r.rejected(reason)
		// The reason may quote the manifest, where a password can have been put by mistake.
		span.SetStatus(codes.Error, "rejected; the rejected event says why")
	default:
		return a, reason
	}
	a.event, err = c.role.Announce(ctx, outcome)
	return a, err
}

func (c *Receiver) startSpan(ctx context.Context, r request) (context.Context, trace.Span) {
	kind, attributes := trace.SpanKindConsumer, telemetry.Messaging("nats", "process", events.ClaimSubject(r.namespace), r.id)
	if r.sequence == 0 {
		kind, attributes = trace.SpanKindServer, []attribute.KeyValue{attribute.String("http.request.method", "POST"), attribute.String("http.route", "/claims/{namespace}")}
	}
	return c.role.StartSpan(telemetry.WithParent(ctx, r.traceparent), "receive claim", trace.WithSpanKind(kind),
		trace.WithAttributes(append(attributes, attribute.String("cloudevents.event_id", r.id))...))
}

func (c *Receiver) write(ctx context.Context, r request) (gate.Result, error) {
	catalog, kind, err := c.gate.Registry.Find(ctx, r.document.Object)
	if err != nil {
		return gate.Result{}, err
	}
	if !kind.Namespaced {
		return gate.Result{}, refuse("kind", "%s is cluster-scoped, and a published message acts in its namespace only; apply it through the API", kind.Kind)
	}
	place := r.sequence
	if place == 0 {
		if place, err = c.gate.LastPublished(ctx); err != nil {
			return gate.Result{}, err
		}
	}
	if r.sequence != 0 {
		ctx = access.WithUser(ctx, access.NATSUser(r.namespace))
	}
	author := cmp.Or(store.Author(ctx), access.UserOf(ctx).GetName())
	if r.source != "" {
		author += fmt.Sprintf(" from %.200s", r.source)
	}
	return c.gate.Write(store.WithAuthor(ctx, author), gate.Write{
		Catalog: catalog, Kind: kind, Key: r.key(), Manager: admission.ApplyManager, Cause: r.id, Change: r.change(place),
	})
}
