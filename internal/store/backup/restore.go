package backup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/store"
)

const (
	// unfinishedStream exists from the start of a restore to its end.
	unfinishedStream = "KEDGE_RESTORING"
	// inFlight is how many writes may wait for their acknowledgement.
	inFlight = 256
	// writesPerMillisecond is more than a store keeps up.
	writesPerMillisecond = 10
)

// CheckFinished refuses a store that a restore has filled only in part.
func CheckFinished(ctx context.Context, js jetstream.JetStream) error {
	_, err := js.Stream(ctx, unfinishedStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	if err == nil {
		err = errors.New("a restore into this store is under way or was interrupted; wait for it, or run `kedge restore` again")
	}
	return err
}

// CheckFormats refuses a backup of a store that this release could not open.
func (f *File) CheckFormats() (err error) {
	for _, stream := range f.Streams {
		err = errors.Join(err, store.CheckFormat(stream.Config))
	}
	return err
}

// Restore fills an empty store, or one that an interrupted restore has left. It calls last before
// it lets servers start on it.
func (f *File) Restore(ctx context.Context, js jetstream.JetStream, now time.Time, progress func(done, total int), last func() error) error {
	if err := begin(ctx, js); err != nil {
		return err
	}
	done, total := 0, 0
	for _, stream := range f.Streams {
		total += stream.Messages
	}
	for _, stream := range f.Streams {
		if err := f.restoreStream(ctx, js, stream, now, func() { done++; progress(done, total) }); err != nil {
			return fmt.Errorf("restore %s: %w", stream.Config.Name, err)
		}
	}
	if err := last(); err != nil {
		return err
	}
	return js.DeleteStream(ctx, unfinishedStream)
}

func begin(ctx context.Context, js jetstream.JetStream) error {
	var ours []string
	streams := js.ListStreams(ctx)
	for info := range streams.Info() {
		if store.IsOurs(info.Config) {
			ours = append(ours, info.Config.Name)
		}
	}
	if err := streams.Err(); err != nil {
		return err
	}
	if len(ours) > 0 && !slices.Contains(ours, unfinishedStream) {
		return errors.New("there is a store here already, and a restore replaces none; use an empty data folder, or a NATS account that kedge has never run on")
	}
	for _, name := range slices.DeleteFunc(ours, func(name string) bool { return name == unfinishedStream }) {
		if err := js.DeleteStream(ctx, name); err != nil {
			return err
		}
	}
	_, err := store.OpenStream(ctx, js, jetstream.StreamConfig{Name: unfinishedStream, Subjects: []string{"kedge.restoring"}})
	return err
}

func (f *File) restoreStream(ctx context.Context, js jetstream.JetStream, stream Stream, now time.Time, count func()) error {
	// Objects, clients and caches remember sequences, some of them from after the backup. Going by the
	// clock puts every new one above them all.
	config := stream.Config
	config.FirstSeq = max(stream.LastSequence+1, uint64(now.UnixMilli())*writesPerMillisecond) //nolint:gosec // it is after 1970
	if _, err := store.OpenStream(ctx, js, config); err != nil {
		return err
	}
	var sent []jetstream.PubAckFuture
	await := func(leave int) error {
		for ; len(sent) > leave; sent = sent[1:] {
			bounded, cancel := store.Bounded(ctx)
			var err error
			select {
			case <-sent[0].Ok():
			case err = <-sent[0].Err():
			case <-bounded.Done():
				err = bounded.Err()
			}
			if cancel(); err != nil {
				return err
			}
		}
		return nil
	}
	err := f.Each(config.Name, func(kept Message) error {
		if count(); config.MaxAge > 0 && now.Sub(kept.Time) > config.MaxAge {
			return nil
		}
		message := &nats.Msg{Subject: kept.Subject, Data: kept.Data, Header: nats.Header{}}
		store.SetAuthorship(message.Header, kept.Sequence, kept.Time)
		future, err := js.PublishMsgAsync(message, jetstream.WithExpectStream(config.Name))
		if err != nil {
			return err
		}
		sent = append(sent, future)
		return await(inFlight)
	})
	if err != nil {
		return err
	}
	return await(0)
}
