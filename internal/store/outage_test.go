package store

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

func TestAWriteThatIsNeverAnsweredEndsAndCannotBeMadeTwice(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	bucket := must(OpenBucket[string](t.Context(), h.js, h.key, BucketConfig{Name: "mute"}))
	config := bucket.stream.CachedInfo().Config
	config.NoAck = true
	must(h.js.UpdateStream(t.Context(), config))

	patient, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := bucket.Put(patient, "key", "first", 0); !Unavailable(err) || patient.Err() != nil {
		t.Fatalf("got %v, want an outage before the caller's own deadline", err)
	}

	config.NoAck = false
	must(h.js.UpdateStream(t.Context(), config))
	if _, err := bucket.Put(t.Context(), "key", "second", 0); !errors.Is(err, ErrConflict) || Unavailable(err) {
		t.Errorf("the second write got %v, want a conflict", err)
	}
	if got := must(bucket.Get(t.Context(), "key")).Value; got != "first" {
		t.Errorf("the store holds %q, want the unanswered write", got)
	}
}

func TestAReplayWhoseConsumerIsLostDoesNotPassForWhole(t *testing.T) {
	t.Parallel()
	h := newHarness(t)
	bucket := must(OpenBucket[int](t.Context(), h.js, h.key, BucketConfig{Name: "long", Memory: true}))
	for i := range replayBatch + 1 {
		must(bucket.Put(t.Context(), strconv.Itoa(i), i, 0))
	}
	visited := 0
	err := Replay(t.Context(), bucket.stream, func(message jetstream.Msg) error {
		if visited++; visited == replayBatch {
			return bucket.stream.DeleteConsumer(t.Context(), must(message.Metadata()).Consumer)
		}
		return nil
	})
	if !Unavailable(err) {
		t.Errorf("got %v after %d of %d messages, want an outage", err, visited, replayBatch+1)
	}
}

func TestNoStreamIsSizedWithoutAConnection(t *testing.T) {
	conn := newHarness(t).js.Conn()
	if replicas := must(replicasOn(conn)); replicas != 1 {
		t.Errorf("one server gets %d replicas", replicas)
	}
	conn.Close()
	if replicas, err := replicasOn(conn); !errors.Is(err, nats.ErrDisconnected) {
		t.Errorf("got %d replicas and %v, want no guess", replicas, err)
	}
}
