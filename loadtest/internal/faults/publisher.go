package faults

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/loadtest/internal/estate"
	"github.com/kedge/kedge/loadtest/internal/rig"
)

// outagePatience is how long the cluster may go without taking a request before the run fails.
const outagePatience = 3 * time.Minute

// publisher sends claims as a careful user would: the same event again until it is acknowledged.
type publisher struct {
	js      jetstream.JetStream
	witness *witness

	mu           sync.Mutex
	acknowledged map[string]bool
}

func (p *publisher) publish(ctx context.Context, claim estate.Claim, step Step) error {
	id, eventType := fmt.Sprint(claim.Name, "-revision-", step.Revision), events.ApplyType
	if step.Delete {
		id, eventType = claim.Name+"-delete", events.DeleteType
	}
	p.witness.sending(claim, step)
	err := rig.Await(ctx, id+" to be acknowledged", outagePatience, func() (bool, error) {
		_, err := p.js.PublishMsg(ctx, &nats.Msg{
			Subject: events.ClaimSubject(claim.Namespace), Data: claim.Revision(step.Revision),
			Header: nats.Header{"ce-specversion": {"1.0"}, "ce-type": {eventType}, "ce-source": {"faults"}, "ce-id": {id}},
		})
		return err == nil, nil
	})
	if err != nil {
		return err
	}
	p.witness.acknowledged(claim, step)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.acknowledged[id] = true
	return nil
}

// unanswered returns the acknowledged events that kedge has not said it accepted.
func (p *publisher) unanswered(ctx context.Context) ([]string, error) {
	p.mu.Lock()
	waiting := maps.Clone(p.acknowledged)
	p.mu.Unlock()
	outcomes, err := p.js.Stream(ctx, events.OutcomesStream)
	if err != nil {
		return nil, err
	}
	err = store.Replay(ctx, outcomes, func(message jetstream.Msg) error {
		outcome, err := events.ParseOutcome(message.Data())
		if outcome.Type == events.Accepted {
			delete(waiting, outcome.Cause)
		}
		return err
	})
	return slices.Sorted(maps.Keys(waiting)), err
}
