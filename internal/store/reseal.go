package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/internal/seal"
)

const (
	// authoredHeader holds the sequence and the time, in Unix nanoseconds, that a value had before it was sealed anew.
	authoredHeader = "Kedge-Authored"
	resealWorkers  = 8
)

// WrongKey is the refusal of a key that is none of those that a store takes.
func WrongKey(given *seal.Key, fingerprints ...string) error {
	return fmt.Errorf("the store was encrypted with another key (fingerprint %s; this key's is %s); give that one with --key-file or KEDGE_KEY. After `kedge key rotate` only the new key fits",
		strings.Join(fingerprints, " or "), given.Fingerprint())
}

// FingerprintOf returns that of the key that a bucket was made with. It is empty for any other stream.
func FingerprintOf(config jetstream.StreamConfig) string { return config.Metadata[fingerprintMetadata] }

// SetAuthorship has a message that is written anew keep the sequence and the time of its first write.
func SetAuthorship(header nats.Header, revision uint64, written time.Time) {
	header.Set(authoredHeader, fmt.Sprint(revision, written.UnixNano()))
}

// Authorship returns those, or else the message's own.
func Authorship(header nats.Header, revision uint64, written time.Time) (uint64, time.Time) {
	if text := header.Get(authoredHeader); text != "" {
		var first uint64
		var nanoseconds int64
		if _, err := fmt.Sscan(text, &first, &nanoseconds); err == nil {
			return first, time.Unix(0, nanoseconds).UTC()
		}
	}
	return revision, written
}

// Reseal writes again each value that a superseded key sealed, until none is left. It passes over
// buckets whose values expire, since a write would have them kept for longer.
func Reseal(ctx context.Context, js jetstream.JetStream, key *seal.Key) error {
	var names []string
	streams := js.ListStreams(ctx)
	for info := range streams.Info() {
		if FingerprintOf(info.Config) == key.Fingerprint() && info.Config.MaxAge == 0 {
			names = append(names, info.Config.Name)
		}
	}
	if err := streams.Err(); err != nil {
		return err
	}
	for _, name := range names {
		stream, err := js.Stream(ctx, name)
		for found := true; found && err == nil; {
			found, err = resealStream(ctx, js, stream, key)
		}
		if err != nil {
			return fmt.Errorf("encrypt %s anew: %w", name, err)
		}
	}
	return nil
}

// resealStream goes through a stream once, and reports whether it found anything to do.
func resealStream(ctx context.Context, js jetstream.JetStream, stream jetstream.Stream, key *seal.Key) (found bool, err error) {
	writes, writing := errgroup.WithContext(ctx)
	writes.SetLimit(resealWorkers)
	err = Replay(writing, stream, func(old jetstream.Msg) error {
		metadata, err := old.Metadata()
		if err != nil || key.IsCurrent(old.Subject(), old.Data()) {
			return err
		}
		plain, err := key.Open(old.Subject(), old.Data())
		if err != nil {
			return nil //nolint:nilerr // no key reads a damaged value, so it must not hold up the rest
		}
		revision, written := Authorship(old.Headers(), metadata.Sequence.Stream, metadata.Timestamp)
		next := nats.NewMsg(old.Subject())
		next.Data, found = key.Seal(old.Subject(), plain), true
		SetAuthorship(next.Header, revision, written)
		writes.Go(func() error {
			if _, err := CompareAndSet(writing, js, next, metadata.Sequence.Stream); !errors.Is(err, ErrConflict) {
				return err
			}
			return nil
		})
		return nil
	})
	if failed := writes.Wait(); failed != nil {
		return found, failed
	}
	return found, err
}
