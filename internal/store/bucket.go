// Package store keeps kedge's state in JetStream: encrypted, and written only by compare-and-set.
package store

import (
	"context"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/telemetry"
)

// ErrConflict means that someone else wrote first. Read again and decide again.
var ErrConflict = errors.New("changed by another writer")

// wrongSequenceReplicated is what a replicated stream answers in place of
// jetstream.JSErrCodeStreamWrongLastSequence while another write is in flight.
const wrongSequenceReplicated jetstream.ErrorCode = 10164

// Bucket holds values of one type, as JSON unless they have a binary form. It is laid out as a JetStream key-value bucket, but
// used as the stream beneath one, so that reads go to the leader and writes can carry headers.
type Bucket[T any] struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	prefix string
	key    *seal.Key
}

// BucketConfig says how a bucket is kept.
type BucketConfig struct {
	Name string
	// Memory buckets cost no synced write, and are lost with the NATS server.
	Memory bool
	// MaxAge removes values that long after they were written. Zero keeps them.
	MaxAge time.Duration
}

// Item is a value with its place in the bucket's order.
type Item[T any] struct {
	Key      string
	Value    T
	Revision uint64
	// Authored and Written are the revision and the time of the write that gave it this value.
	// Sealing it with a new key moves only Revision.
	Authored uint64
	Written  time.Time
}

// OpenBucket opens a bucket, making it if need be. It refuses one that was made with another key.
func OpenBucket[T any](ctx context.Context, js jetstream.JetStream, key *seal.Key, config BucketConfig) (*Bucket[T], error) {
	prefix := "$KV." + config.Name + "."
	streamConfig := jetstream.StreamConfig{
		Name: "KV_" + config.Name, Subjects: []string{prefix + ">"},
		MaxMsgsPerSubject: 1, MaxAge: config.MaxAge, Discard: jetstream.DiscardNew,
		Metadata: map[string]string{fingerprintMetadata: key.Fingerprint()},
	}
	if config.Memory {
		streamConfig.Storage = jetstream.MemoryStorage
	}
	stream, err := OpenStream(ctx, js, streamConfig)
	if err != nil {
		return nil, err
	}
	if stored := stream.CachedInfo().Config.Metadata[fingerprintMetadata]; stored != key.Fingerprint() {
		return nil, WrongKey(key, stored)
	}
	return &Bucket[T]{js: js, stream: stream, prefix: prefix, key: key}, nil
}

// Get returns a key's latest value. An absent key has revision 0.
func (b *Bucket[T]) Get(ctx context.Context, key string) (Item[T], error) {
	ctx, cancel := Bounded(ctx)
	defer cancel()
	message, err := b.stream.GetLastMsgForSubject(ctx, b.prefix+key)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return Item[T]{Key: key}, nil
	}
	if err != nil {
		return Item[T]{}, fmt.Errorf("read %s from the store: %w", key, err)
	}
	return b.open(message.Subject, message.Data, message.Header, message.Sequence, message.Time)
}

// Put writes a value if the key is still at the given revision, and returns the new one.
// After any error but ErrConflict the value may have been stored, or may be yet.
func (b *Bucket[T]) Put(ctx context.Context, key string, value T, revision uint64) (uint64, error) {
	plain, err := encode(value)
	if err != nil {
		return 0, err
	}
	message := nats.NewMsg(b.prefix + key)
	message.Data = b.key.Seal(message.Subject, plain)
	if parent := telemetry.Parent(ctx); parent != "" {
		message.Header.Set(telemetry.Header, parent)
	}
	if revision, err = CompareAndSet(ctx, b.js, message, revision); err != nil {
		return 0, fmt.Errorf("write %s to the store: %w", key, err)
	}
	return revision, nil
}

// CompareAndSet stores a message if the latest on its subject has that sequence, and returns its own.
func CompareAndSet(ctx context.Context, js jetstream.JetStream, message *nats.Msg, revision uint64) (uint64, error) {
	ctx, cancel := Bounded(ctx)
	defer cancel()
	ack, err := js.PublishMsg(ctx, message, jetstream.WithExpectLastSequencePerSubject(revision))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok &&
		(refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == wrongSequenceReplicated) {
		err = ErrConflict
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Forget removes one revision. A later write to the same key is untouched.
func (b *Bucket[T]) Forget(ctx context.Context, revision uint64) error {
	ctx, cancel := Bounded(ctx)
	defer cancel()
	return b.stream.DeleteMsg(ctx, revision)
}

// All returns every item, oldest first.
func (b *Bucket[T]) All(ctx context.Context) (items []Item[T], err error) {
	// A replay is also cut by a fetch that takes over a second, or by a write just as it ends.
	for range replayAttempts {
		items = nil
		err = Replay(ctx, b.stream, func(message jetstream.Msg) error {
			item, err := b.openDelivered(message)
			items = append(items, item)
			return err
		})
		if !errors.Is(err, errReplayCut) {
			break
		}
	}
	return items, err
}

func (b *Bucket[T]) openDelivered(message jetstream.Msg) (Item[T], error) {
	metadata, err := message.Metadata()
	if err != nil {
		return Item[T]{}, err
	}
	return b.open(message.Subject(), message.Data(), message.Headers(), metadata.Sequence.Stream, metadata.Timestamp)
}

func (b *Bucket[T]) open(subject string, sealed []byte, header nats.Header, revision uint64, written time.Time) (Item[T], error) {
	item := Item[T]{Key: strings.TrimPrefix(subject, b.prefix), Revision: revision}
	item.Authored, item.Written = Authorship(header, revision, written)
	plain, err := b.key.Open(subject, sealed)
	if err == nil {
		err = decode(plain, &item.Value)
	}
	if err != nil {
		return item, fmt.Errorf("stored value %s %w", item.Key, err)
	}
	return item, nil
}

func encode(value any) ([]byte, error) {
	if own, ok := value.(encoding.BinaryMarshaler); ok {
		return own.MarshalBinary()
	}
	return json.Marshal(value)
}

func decode(plain []byte, into any) error {
	if own, ok := into.(encoding.BinaryUnmarshaler); ok {
		return own.UnmarshalBinary(plain)
	}
	return json.Unmarshal(plain, into)
}

// Retry runs a read-decide-write step again for as long as it loses to other writers.
func Retry(ctx context.Context, step func() error) error {
	for {
		if err := step(); !errors.Is(err, ErrConflict) || ctx.Err() != nil {
			return err
		}
	}
}
