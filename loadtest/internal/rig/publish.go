package rig

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/loadtest/internal/estate"
)

// Publishers is how many claims Publish has in flight.
const Publishers = 16

// Outcomes follows what becomes of claims. It reads the stream, so it sees only what is on disk.
type Outcomes struct {
	consuming jetstream.ConsumeContext

	mu      sync.Mutex
	seen    map[string]bool
	tallies map[events.Type]Tally
}

// Tally is how many claims have had one type of outcome, and when the latest of them did.
type Tally struct {
	Claims int
	Latest time.Time
}

// FollowOutcomes follows the outcomes that are published from now on.
func FollowOutcomes(ctx context.Context, conn *nats.Conn) (*Outcomes, error) {
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, err
	}
	consumer, err := js.OrderedConsumer(ctx, events.OutcomesStream, jetstream.OrderedConsumerConfig{
		FilterSubjects: []string{"kedge.events.*.*." + estate.ClaimKind + ".*"}, DeliverPolicy: jetstream.DeliverNewPolicy, HeadersOnly: true,
	})
	if err != nil {
		return nil, err
	}
	o := &Outcomes{seen: map[string]bool{}, tallies: map[events.Type]Tally{}}
	o.consuming, err = consumer.Consume(func(message jetstream.Msg) { o.note(message.Subject()) })
	return o, err
}

func (o *Outcomes) note(subject string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.seen[subject] {
		outcome := events.Type(strings.Split(subject, ".")[2])
		o.seen[subject], o.tallies[outcome] = true, Tally{o.tallies[outcome].Claims + 1, time.Now()}
	}
}

// Tally counts each claim once, however often its outcome comes.
func (o *Outcomes) Tally(outcome events.Type) Tally {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.tallies[outcome]
}

// Close stops following.
func (o *Outcomes) Close() { o.consuming.Stop() }

// Publish returns once every claim is on disk in the claims stream.
func Publish(ctx context.Context, conn *nats.Conn, claims []estate.Claim) error {
	client, err := events.NewClient(conn, "loadtest")
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Publishers)
	for _, claim := range claims {
		group.Go(func() error {
			// The client's own five seconds are too few for a server that is this busy.
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			_, err := client.Apply(ctx, claim.Namespace, claim.Manifest())
			return err
		})
	}
	return group.Wait()
}
