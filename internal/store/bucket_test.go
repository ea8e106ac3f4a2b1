package store

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/seal"
)

func (h *harness) numbers() *Bucket[int] {
	return must(OpenBucket[int](h.Context(), h.js, h.key, BucketConfig{Name: "numbers", Memory: true}))
}

func TestRacingWritersLoseNothing(t *testing.T) {
	bucket, ctx := newHarness(t).numbers(), t.Context()
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			if err := Retry(ctx, func() error {
				item := must(bucket.Get(ctx, "n"))
				_, err := bucket.Put(ctx, "n", item.Value+1, item.Revision)
				return err
			}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := must(bucket.Get(ctx, "n")).Value; got != 20 {
		t.Errorf("20 increments made %d", got)
	}
}

func TestAllReadsPastOneBatch(t *testing.T) {
	bucket, ctx := newHarness(t).numbers(), t.Context()
	if items := must(bucket.All(ctx)); len(items) != 0 {
		t.Errorf("an empty bucket holds %v", items)
	}
	for i := range replayBatch + 1 {
		must(bucket.Put(ctx, strconv.Itoa(i), i, 0))
	}
	if items := must(bucket.All(ctx)); len(items) != replayBatch+1 || items[replayBatch].Value != replayBatch {
		t.Errorf("got %d items", len(items))
	}
}

func TestAnotherKeyOrFormatIsRefused(t *testing.T) {
	h, ctx := newHarness(t), t.Context()
	if _, err := OpenObjects(ctx, h.js, must(seal.NewKey(seal.NewSecret()))); err == nil || !strings.Contains(err.Error(), "--key-file") {
		t.Errorf("another key gave %v", err)
	}
	config := h.objects.bucket.stream.CachedInfo().Config
	config.Metadata[formatMetadata] = "2"
	must(h.js.UpdateStream(ctx, config))
	if _, err := OpenObjects(ctx, h.js, h.key); err == nil || !strings.Contains(err.Error(), `format "2"`) {
		t.Errorf("a newer format gave %v", err)
	}
}

func TestAValueIsSealedToItsKey(t *testing.T) {
	h, ctx := newHarness(t), t.Context()
	record := h.write("a", func(r *Record) { r.Object.SetLabels(map[string]string{"password": "hunter2"}) })
	raw := must(h.objects.bucket.stream.GetMsg(ctx, record.Revision))
	if bytes.Contains(raw.Data, []byte("hunter2")) {
		t.Error("the server can read the value")
	}
	must(h.js.Publish(ctx, h.objects.bucket.prefix+thing("b").Encode(), raw.Data, jetstream.WithExpectLastSequencePerSubject(0)))
	if _, err := h.objects.Get(ctx, thing("b")); !errors.Is(err, seal.ErrUnreadable) {
		t.Errorf("a value that was copied to another key gave %v", err)
	}
}

// cutStream loses the first batch of its first replays.
type cutStream struct {
	jetstream.Stream
	cuts int
}

func (s *cutStream) CreateConsumer(ctx context.Context, config jetstream.ConsumerConfig) (jetstream.Consumer, error) {
	consumer, err := s.Stream.CreateConsumer(ctx, config)
	if s.cuts--; err == nil && s.cuts >= 0 {
		for range must(consumer.FetchNoWait(replayBatch)).Messages() {
		}
	}
	return consumer, err
}

func TestAllStartsAgainAfterACutAndNeverReturnsAPart(t *testing.T) {
	numbers := newHarness(t).numbers()
	must(numbers.Put(t.Context(), "one", 1, 0))
	stream := &cutStream{Stream: numbers.stream, cuts: replayAttempts - 1}
	numbers.stream = stream
	if items, err := numbers.All(t.Context()); len(items) != 1 || err != nil {
		t.Errorf("got %v and %v, want the one item", items, err)
	}
	stream.cuts = replayAttempts
	if items, err := numbers.All(t.Context()); !Unavailable(err) {
		t.Errorf("got %v and %v, want an outage", items, err)
	}
}
