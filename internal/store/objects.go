package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/telemetry"
)

// maxRecordBytes leaves room for headers and the summary in NATS's default 1 MiB message.
const maxRecordBytes = 960 << 10

// ErrTooLarge means that an object, with all that is kept beside it, does not fit in the store.
var ErrTooLarge = fmt.Errorf("larger than the %d KiB that one stored object may take", maxRecordBytes>>10)

// Objects is the one bucket that holds every object. Its sequence is their resourceVersion.
type Objects struct {
	bucket *Bucket[storedRecord]
	// draft, if set, takes the writes in place of the bucket.
	draft *Draft
	// index is set once this process follows the bucket.
	index atomic.Pointer[Index]
}

// OpenObjects opens the bucket of objects.
func OpenObjects(ctx context.Context, js jetstream.JetStream, key *seal.Key) (*Objects, error) {
	bucket, err := OpenBucket[storedRecord](ctx, js, key, BucketConfig{Name: "kedge-objects"})
	return &Objects{bucket: bucket}, err
}

// Get reads a record. For an object that does not exist it returns one with a nil Object.
func (s *Objects) Get(ctx context.Context, key Key) (*Record, error) {
	if s.draft != nil {
		return s.draft.get(ctx, key)
	}
	item, err := s.read(ctx, key)
	if err != nil {
		return nil, err
	}
	return decodeRecord(key, item)
}

// Put writes a record that Get returned, unless nothing in it has changed. A record with a nil
// Object becomes a tombstone. It returns ErrConflict if the record was written in between.
func (s *Objects) Put(ctx context.Context, r *Record) error {
	if err := r.noteEdit(ctx, time.Now()); err != nil {
		return fmt.Errorf("encode %s: %w", r.Key, err)
	}
	stored, err := r.encode()
	if err == nil {
		stored.summary, err = json.Marshal(stored.Summary)
	}
	if err != nil {
		return fmt.Errorf("encode %s: %w", r.Key, err)
	}
	if stored.size() > maxRecordBytes {
		return fmt.Errorf("%s is %w", r.Key, ErrTooLarge)
	}
	if !stored.same(r.loaded) {
		stored.Writer, _ = ctx.Value(writerKey{}).(Key)
		if stored.Trace = telemetry.Parent(ctx); r.Object != nil {
			stored.Health = new(object.HealthOf(r.Object, r.makesThings()))
		}
		revision, err := s.write(ctx, r, stored)
		if err != nil {
			return err
		}
		r.Revision, r.authored, r.loaded = revision, revision, stored
	}
	if r.Object != nil {
		r.Object.SetResourceVersion(strconv.FormatUint(r.Revision, 10))
	}
	return nil
}

func (s *Objects) write(ctx context.Context, r *Record, stored storedRecord) (uint64, error) {
	if s.draft != nil {
		return s.draft.write(r, stored)
	}
	return s.bucket.Put(ctx, r.Key.Encode(), stored, r.Revision)
}

// Forget removes a tombstone, and with it the order of the events that led to it.
func (s *Objects) Forget(ctx context.Context, tombstone *Record) error {
	if !tombstone.loaded.Summary.Gone || s.draft != nil {
		return fmt.Errorf("cannot forget %s, which has not been deleted", tombstone.Key)
	}
	return s.bucket.Forget(ctx, tombstone.Revision)
}

// IsDraft reports whether writes stay in memory.
func (s *Objects) IsDraft() bool { return s.draft != nil }

// Revision returns the sequence of the latest write to any object.
func (s *Objects) Revision(ctx context.Context) (uint64, error) {
	if s.draft != nil {
		return s.draft.Index.Revision(), nil
	}
	return s.bucket.Revision(ctx)
}

type writerKey struct{}

// WithWriter marks writes as made while reconciling that object, so that they do not wake it.
func WithWriter(ctx context.Context, key Key) context.Context {
	return context.WithValue(ctx, writerKey{}, key)
}
