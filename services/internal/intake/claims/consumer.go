package claims

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/sleep"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/intake/gate"
)

const (
	consumerName = "intake"
	ackWait      = 10 * time.Second
	// maxInFlight bounds the unacknowledged messages of all replicas together.
	maxInFlight = 256
	retryDelay  = time.Second
	// pullExpiry is short of ackWait, so that a frozen replica is not sent a claim a second time.
	pullExpiry = 6 * time.Second
	// kindGrace is how long a claim waits for its kind to be defined. It is well short of ackWait.
	kindGrace = 5 * time.Second
)

// Consume takes claims from the stream until ctx ends, and returns once those in hand are done.
// It fails only if NATS refuses it at the start.
func (c *Receiver) Consume(ctx context.Context) error {
	inHand := newTurns(maxInFlight)
	defer inHand.wait()
	messages, err := c.subscribe(ctx)
	if err != nil && ctx.Err() == nil && !store.Unavailable(err) {
		return err
	}
	for {
		if err == nil {
			err = c.dispatch(ctx, messages, inHand)
		}
		if sleep.For(ctx, retryDelay) != nil {
			return nil
		}
		c.role.Log.Warn("lost the consumer of published claims; making it again", "error", err)
		messages, err = c.subscribe(ctx)
	}
}

func (c *Receiver) subscribe(ctx context.Context) (jetstream.MessagesContext, error) {
	consumer, err := c.role.Claims.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait, MaxAckPending: maxInFlight,
	})
	if err != nil {
		return nil, fmt.Errorf("consume published claims: %w", err)
	}
	return consumer.Messages(jetstream.PullMaxMessages(maxInFlight), jetstream.PullExpiry(pullExpiry), jetstream.PullHeartbeat(pullExpiry/2))
}

// dispatch hands out messages until ctx ends or the consumer is lost, and says which.
func (c *Receiver) dispatch(ctx context.Context, messages jetstream.MessagesContext, inHand *turns) error {
	defer messages.Stop()
	defer context.AfterFunc(ctx, messages.Drain)()
	for {
		message, err := messages.Next()
		if err != nil {
			return err
		}
		metadata, err := message.Metadata()
		if err != nil {
			return err
		}
		d := delivery{request: requestIn(message, metadata.Sequence.Stream), message: message, metadata: metadata}
		// The rate is that of publishing, so a backlog from while kedge was down is not held against anyone.
		if metadata.NumDelivered == 1 && !c.pace.Allow(d.namespace, metadata.Timestamp) && d.flaw == nil {
			d.flaw = fmt.Errorf("the namespace is over the limit of %d messages a second; slow down, and publish this again", c.pace.PerSecond)
		}
		inHand.add(d.key(), func() { c.deliver(ctx, d) })
	}
}

// delivery is one attempt at a message of the stream.
type delivery struct {
	request
	message  jetstream.Msg
	metadata *jetstream.MsgMetadata
}

func requestIn(message jetstream.Msg, sequence uint64) request {
	// NATS keeps the case of header names, and publishers differ in it.
	header := http.Header{}
	for name := range message.Headers() {
		header.Set(name, message.Headers().Get(name))
	}
	id := cmp.Or(header.Get(jetstream.MsgIDHeader), fmt.Sprintf("%s-%d", events.ClaimsStream, sequence))
	r := readRequest(namespaceOf(message.Subject()), header, message.Data(), id)
	r.sequence = sequence
	return r
}

// namespaceOf undoes events.ClaimSubject. Any other spelling is left as it is, and so is no
// namespace: permissions are granted by subject, so each namespace must have only one.
func namespaceOf(subject string) string {
	token := strings.TrimPrefix(subject, strings.TrimSuffix(events.AllClaims, ">"))
	decoded, _ := url.PathUnescape(token)
	for _, namespace := range []string{decoded, ""} {
		if events.ClaimSubject(namespace) == subject {
			return namespace
		}
	}
	return token
}

// deliver acknowledges a message once its outcome is stored and announced, and otherwise has it
// sent again. An acknowledgement that is lost only brings the message back.
func (c *Receiver) deliver(running context.Context, d delivery) {
	if !c.awaitKind(running, d) {
		_ = d.message.Nak()
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(running), ackWait)
	defer cancel()
	if answered, err := c.settle(ctx, d); err != nil {
		c.role.Log.Warn("cannot take a published claim yet", "object", d.key().String(), "sequence", d.sequence, "error", err, "trace", answered.trace)
		_ = d.message.NakWithDelay(retryDelay)
		return
	}
	_ = d.message.DoubleAck(ctx)
}

func (c *Receiver) settle(ctx context.Context, d delivery) (a answer, err error) {
	// A rejection stands, even if what stood in the way has gone by the next delivery.
	var rejected bool
	if d.metadata.NumDelivered > 1 {
		if rejected, err = c.role.Announced(ctx, d.rejection()); err != nil {
			return a, err
		}
	}
	if !rejected {
		if a, err = c.take(ctx, d.request); err != nil {
			return a, err
		}
	}
	if d.mayHoldSecret() {
		// An acknowledgement alone would leave its bytes in the stream's file.
		if err := c.role.Claims.SecureDeleteMsg(ctx, d.sequence); err != nil {
			c.role.Log.Warn("cannot erase a rejected message that may hold a secret", "sequence", d.sequence, "error", err)
		}
	}
	return a, nil
}

// awaitKind gives the XRD or the executor that defines a claim's kind a moment to arrive. The
// moment runs from publication, so a backlog of unknown kinds waits once and not once each.
// It reports false if intake stops meanwhile.
func (c *Receiver) awaitKind(ctx context.Context, d delivery) bool {
	waited := min(c.role.Now().Sub(d.metadata.Timestamp), c.role.Now().Sub(c.started))
	if d.flaw != nil || waited >= kindGrace {
		return true
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), kindGrace-max(waited, 0))
	defer cancel()
	for {
		changed := c.gate.Registry.Changed()
		if _, _, err := c.gate.Registry.Find(patience, d.document.Object); !gate.IsRefusal(err) {
			return true
		}
		select {
		case <-changed:
		case <-patience.Done():
			return true
		case <-ctx.Done():
			return false
		}
	}
}
