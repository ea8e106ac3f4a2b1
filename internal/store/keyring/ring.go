package keyring

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/store"
)

const (
	// StreamName is that of the stream that holds the ring.
	StreamName  = "KEDGE_KEYS"
	ringSubject = "kedge.keys.ring"
	// firstBucket is in every store. It tells the key of one that has no ring yet.
	firstBucket  = "KV_kedge-installation"
	refreshEvery = 10 * time.Second
)

// Ring is one process's hold on the store's keys.
type Ring struct {
	// Key seals with the newest data key, and opens with any.
	Key *seal.Key

	js     jetstream.JetStream
	stream jetstream.Stream
	save   func(text []byte) error
	// lost gets the refusal once the ring no longer opens.
	lost chan error

	mu       sync.Mutex
	master   Master
	held     contents
	revision uint64
	// unsaved says that master has yet to be given to save.
	unsaved bool
}

// Open opens a store's ring, making it if need be. A wrong key changes nothing. If the process keeps
// its own key file, save replaces that when the key is rotated.
func Open(ctx context.Context, js jetstream.JetStream, master Master, save func(text []byte) error) (*Ring, error) {
	r := &Ring{js: js, master: master, save: save, lost: make(chan error, 1)}
	if err := store.Retry(ctx, func() error { return r.openOrMake(ctx) }); err != nil {
		return nil, err
	}
	// A rotation that was cut short in its last step looks finished, so nobody would run it again.
	if _, unfinished := r.Master(); !unfinished {
		if err := r.eraseEarlier(ctx); err != nil {
			return nil, err
		}
	}
	r.Key.CatchUp = func() { _, _, _ = r.refresh(context.Background()) } // the caller reports the value as unreadable
	return r, nil
}

func (r *Ring) openOrMake(ctx context.Context) error {
	// The bucket is looked for first, since a store that is just being made has its ring before that.
	var fingerprint string
	if bucket, err := r.js.Stream(ctx, firstBucket); err == nil {
		fingerprint = store.FingerprintOf(bucket.CachedInfo().Config)
	} else if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("open stream %s: %w", firstBucket, err)
	}
	foreign := fingerprint != "" && fingerprint != r.master.Fingerprint()
	if _, err := r.js.Stream(ctx, StreamName); foreign && errors.Is(err, jetstream.ErrStreamNotFound) {
		return store.WrongKey(r.master.Key, fingerprint)
	}
	var err error
	// It has no limit, since a ring that a limit pushed out would stay in the stream's file.
	if r.stream, err = store.OpenStream(ctx, r.js, jetstream.StreamConfig{Name: StreamName, Subjects: []string{ringSubject}}); err != nil {
		return err
	}
	if _, _, err := r.refresh(ctx); !errors.Is(err, jetstream.ErrMsgNotFound) {
		return err
	}
	if foreign {
		return store.WrongKey(r.master.Key, fingerprint)
	}
	first := seal.NewSecret()
	if fingerprint != "" {
		// A store from before rings is sealed with the operator's key itself.
		first = r.master.Secret
	}
	return r.write(ctx, contents{}.with(r.master.given, first), 0)
}

func (r *Ring) write(ctx context.Context, next contents, revision uint64) error {
	data, err := next.encode()
	if err != nil {
		return err
	}
	message := nats.NewMsg(ringSubject)
	message.Data = data
	if _, err := store.CompareAndSet(ctx, r.js, message, revision); err != nil {
		return fmt.Errorf("write the store's key ring: %w", err)
	}
	_, _, err = r.refresh(ctx)
	return err
}

// refresh reads the ring and takes up its newest keys.
func (r *Ring) refresh(ctx context.Context) (contents, uint64, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ctx, cancel := store.Bounded(ctx)
	defer cancel()
	message, err := r.stream.GetLastMsgForSubject(ctx, ringSubject)
	if err != nil {
		return contents{}, 0, fmt.Errorf("read the store's key ring: %w", err)
	}
	if message.Sequence > r.revision {
		if err := r.takeUp(message.Data); err != nil {
			return contents{}, 0, err
		}
		r.revision = message.Sequence
	}
	if r.unsaved {
		if err := r.save(r.master.Text); err != nil {
			return contents{}, 0, fmt.Errorf("cannot save the new key: %w", err)
		}
		r.unsaved = false
	}
	return r.held, r.revision, nil
}

func (r *Ring) takeUp(data []byte) error {
	next, err := decode(data, r.master)
	if _, isLost := errors.AsType[lockedOut](err); isLost && len(r.lost) == 0 {
		r.lost <- err
	}
	if err != nil {
		return err
	}
	for _, secret := range next.Data[min(len(r.held.Data), len(next.Data)):] {
		key, err := seal.NewKey(secret)
		switch {
		case err != nil:
			return err
		case r.Key == nil:
			r.Key = key
		default:
			r.Key.Supersede(key)
		}
	}
	if r.held = next; !next.newest().is(r.master.given) {
		r.unsaved = r.save != nil
		r.master, err = NewMaster(next.newest().Text, next.newest().Secret)
	}
	return err
}

// Master returns the operator's newest key, and whether an earlier one still opens the store.
func (r *Ring) Master() (newest Master, unfinished bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.master, len(r.held.Masters) > 1
}

// Run keeps up with rotations until ctx ends. It fails once one has ended without this process,
// which could then read nothing new.
func (r *Ring) Run(ctx context.Context) error {
	for ticks := time.Tick(refreshEvery); ; {
		select {
		case <-ctx.Done():
			return nil
		case err := <-r.lost:
			return fmt.Errorf("the key was rotated while this process was out of reach: %w", err)
		case <-ticks:
			_, _, _ = r.refresh(ctx) // NATS may be away
		}
	}
}
