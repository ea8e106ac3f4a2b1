package backup

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
	"go.etcd.io/bbolt"

	"github.com/kedge/kedge/internal/store"
)

// batchBytes bounds the memory that one of the file's transactions takes.
const batchBytes = 4 << 20

// Plan says what goes into a backup.
type Plan struct {
	// Copied are read in turn. Each is as it was at one moment, which is later for each.
	Copied []string
	// Continued are made again empty, with sequences that go on from where they were.
	Continued []string
}

// Take writes a backup to a path that holds nothing. The summary is filled in with the streams.
func Take(ctx context.Context, js jetstream.JetStream, plan Plan, summary Summary, path string) error {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	var size int64
	if summary.Streams, err = copyAll(ctx, js, plan, db); err == nil {
		summary.Format = format
		err = writeSummary(db, summary)
	}
	if err == nil {
		err = db.View(func(tx *bbolt.Tx) error { size = tx.Size(); return nil })
	}
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	return finish(path, size)
}

func writeSummary(db *bbolt.DB, summary Summary) error {
	encoded, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	return db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(summaryBucket)
		if err != nil {
			return err
		}
		return bucket.Put(summaryKey, encoded)
	})
}

func copyAll(ctx context.Context, js jetstream.JetStream, plan Plan, db *bbolt.DB) (streams []Stream, err error) {
	for i, name := range append(plan.Copied[:len(plan.Copied):len(plan.Copied)], plan.Continued...) {
		stream, err := js.Stream(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("back up %s: %w", name, err)
		}
		copied := Stream{Config: portable(stream.CachedInfo().Config)}
		if i < len(plan.Copied) {
			copier := copier{db: db, bucket: []byte(name), latestOnly: copied.Config.MaxMsgsPerSubject == 1, places: map[string]uint64{}}
			if err := errors.Join(store.Replay(ctx, stream, copier.add), copier.flush()); err != nil {
				return nil, fmt.Errorf("back up %s: %w", name, err)
			}
			copied.Messages = copier.count
		}
		info, err := stream.Info(ctx)
		if err != nil {
			return nil, fmt.Errorf("back up %s: %w", name, err)
		}
		copied.LastSequence = info.State.LastSeq
		streams = append(streams, copied)
	}
	return streams, nil
}

// portable leaves out the settings that belong to one NATS cluster.
func portable(config jetstream.StreamConfig) jetstream.StreamConfig {
	metadata := maps.Clone(config.Metadata)
	maps.DeleteFunc(metadata, func(key, _ string) bool { return !strings.HasPrefix(key, "kedge.") })
	return jetstream.StreamConfig{
		Name: config.Name, Subjects: config.Subjects, Retention: config.Retention, Discard: config.Discard,
		MaxMsgsPerSubject: config.MaxMsgsPerSubject, MaxAge: config.MaxAge, Metadata: metadata,
	}
}

// copier writes one stream's messages. A replay goes on until it has caught up with the writers, so
// keeping only the latest value of each key gives the bucket as it was at that moment.
type copier struct {
	db         *bbolt.DB
	bucket     []byte
	latestOnly bool
	places     map[string]uint64
	count      int

	pending      []change
	pendingBytes int
}

// change stores a message at a place, or with no message empties that.
type change struct {
	place   uint64
	encoded []byte
}

func (c *copier) add(delivered jetstream.Msg) error {
	metadata, err := delivered.Metadata()
	if err != nil {
		return err
	}
	message, place := Message{Subject: delivered.Subject(), Data: delivered.Data()}, metadata.Sequence.Stream
	message.Sequence, message.Time = store.Authorship(delivered.Headers(), place, metadata.Timestamp)
	if earlier, seen := c.places[message.Subject]; seen {
		c.pending, c.count = append(c.pending, change{place: earlier}), c.count-1
	}
	if c.latestOnly {
		c.places[message.Subject] = place
	}
	c.pending, c.count = append(c.pending, change{place, message.encode()}), c.count+1
	if c.pendingBytes += len(message.Data); c.pendingBytes < batchBytes {
		return nil
	}
	return c.flush()
}

func (c *copier) flush() error {
	pending := c.pending
	c.pending, c.pendingBytes = nil, 0
	return c.db.Update(func(tx *bbolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists(c.bucket)
		for i := 0; err == nil && i < len(pending); i++ {
			bucket.FillPercent = 1 // places only rise
			if key := binary.BigEndian.AppendUint64(nil, pending[i].place); pending[i].encoded == nil {
				err = bucket.Delete(key)
			} else {
				err = bucket.Put(key, pending[i].encoded)
			}
		}
		return err
	})
}
