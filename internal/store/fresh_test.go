package store

import (
	"context"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// slowLeader has not stored the latest write until it has been asked for its state a few times.
type slowLeader struct {
	jetstream.JetStream
	// before is what the write replaces, if anything.
	before *jetstream.RawStreamMsg
	behind int
}

type slowStream struct {
	jetstream.Stream
	leader *slowLeader
}

func (l *slowLeader) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	stream, err := l.JetStream.Stream(ctx, name)
	if l.behind--; err == nil && l.behind > 0 {
		stream.CachedInfo().State.LastSeq--
	}
	return stream, err
}

func (s slowStream) GetLastMsgForSubject(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	switch {
	case s.leader.behind <= 0:
		return s.Stream.GetLastMsgForSubject(ctx, subject)
	case s.leader.before == nil:
		return nil, jetstream.ErrMsgNotFound
	}
	return s.leader.before, nil
}

func TestAReadIsNeverBehindTheIndex(t *testing.T) {
	h := newHarness(t)
	index, bucket := h.index(), h.objects.bucket
	leader := &slowLeader{JetStream: h.js}
	bucket.js, bucket.stream = leader, slowStream{bucket.stream, leader}
	for _, step := range []struct {
		name string
		edit func(*Record)
	}{{"a creation", spec("first")}, {"an edit", spec("second")}, {"a deletion", remove}} {
		leader.before, _ = bucket.stream.GetLastMsgForSubject(t.Context(), bucket.prefix+thing("a").Encode())
		written := h.write("a", step.edit)
		h.sync(index)
		leader.behind = 3
		if read := h.get("a"); read.Revision != written.Revision {
			t.Fatalf("after %s at revision %d, read revision %d", step.name, written.Revision, read.Revision)
		}
	}
}

// distantStream makes consumers that cannot be reached at their first two fetches.
type distantStream struct{ jetstream.Stream }

type distantConsumer struct {
	jetstream.Consumer
	fetches int
}

type unanswered struct{}

func (s distantStream) CreateConsumer(ctx context.Context, config jetstream.ConsumerConfig) (jetstream.Consumer, error) {
	consumer, err := s.Stream.CreateConsumer(ctx, config)
	return &distantConsumer{Consumer: consumer}, err
}

func (c *distantConsumer) FetchNoWait(batch int) (jetstream.MessageBatch, error) {
	if c.fetches++; c.fetches <= 2 {
		return unanswered{}, nil
	}
	return c.Consumer.FetchNoWait(batch)
}

func (unanswered) Error() error { return nats.ErrNoResponders }

func (unanswered) Messages() <-chan jetstream.Msg {
	none := make(chan jetstream.Msg)
	close(none)
	return none
}

func TestAReplayWaitsForTheRouteToItsConsumer(t *testing.T) {
	h := newHarness(t)
	h.write("a", spec("first"))
	h.objects.bucket.stream = distantStream{h.objects.bucket.stream}
	if items, err := h.objects.bucket.All(t.Context()); err != nil || len(items) != 1 {
		t.Errorf("got %d items and %v", len(items), err)
	}
}
