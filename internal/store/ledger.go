package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/seal"
)

// pageSize leaves room for base64 under NATS's default limit of 1 MiB a message.
const pageSize = 512 << 10

// Ledger holds values that may be larger than one message.
type Ledger struct {
	bucket *Bucket[page]
}

// page is a part of a compressed value. The first is under the value's own key and names the
// others, which are written before it, so that one compare-and-set switches the whole.
type page struct {
	Data []byte   `json:"data,omitempty"`
	Next []string `json:"next,omitempty"`
}

// OpenLedger opens the bucket of that name, making it if need be.
func OpenLedger(ctx context.Context, js jetstream.JetStream, key *seal.Key, name string) (*Ledger, error) {
	bucket, err := OpenBucket[page](ctx, js, key, BucketConfig{Name: name})
	return &Ledger{bucket}, err
}

// Get returns nil if there is no value.
func (l *Ledger) Get(ctx context.Context, key string) (value []byte, err error) {
	err = Retry(ctx, func() error {
		_, value, err = l.read(ctx, key)
		return err
	})
	return value, err
}

func (l *Ledger) read(ctx context.Context, key string) (first Item[page], value []byte, err error) {
	if first, err = l.bucket.Get(ctx, key); err != nil || len(first.Value.Data) == 0 {
		return first, nil, err
	}
	packed := first.Value.Data
	for _, name := range first.Value.Next {
		next, err := l.bucket.Get(ctx, name)
		if err != nil {
			return first, nil, err
		}
		if next.Revision == 0 {
			return first, nil, l.explainLostPage(ctx, first)
		}
		packed = append(packed, next.Value.Data...)
	}
	value, err = s2.Decode(nil, packed)
	return first, value, err
}

func (l *Ledger) explainLostPage(ctx context.Context, first Item[page]) error {
	now, err := l.bucket.Get(ctx, first.Key)
	switch {
	case err != nil:
		return err
	case now.Revision != first.Revision:
		return ErrConflict
	}
	return fmt.Errorf("stored value %s has lost a part", first.Key)
}

// Update replaces a value by what change makes of it. An empty result erases it.
func (l *Ledger) Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error {
	return Retry(ctx, func() error {
		old, value, err := l.read(ctx, key)
		if err != nil {
			return err
		}
		changed, err := change(value)
		if err != nil || bytes.Equal(changed, value) {
			return err
		}
		first, err := l.writeLaterPages(ctx, key, changed)
		if err != nil {
			return err
		}
		revision, err := l.bucket.Put(ctx, key, first, old.Revision)
		switch {
		case errors.Is(err, ErrConflict):
			l.discard(ctx, first.Next)
		case err == nil && len(changed) == 0:
			_ = l.bucket.Forget(ctx, revision) // an empty page that stays means the same
			fallthrough
		case err == nil:
			l.discard(ctx, old.Value.Next)
		}
		return err
	})
}

func (l *Ledger) writeLaterPages(ctx context.Context, key string, value []byte) (first page, err error) {
	if len(value) == 0 {
		return first, nil
	}
	for data := range slices.Chunk(s2.Encode(nil, value), pageSize) {
		if first.Data == nil {
			first.Data = data
			continue
		}
		name := key + "." + rand.Text()
		if _, err := l.bucket.Put(ctx, name, page{Data: data}, 0); err != nil {
			return first, err
		}
		first.Next = append(first.Next, name)
	}
	return first, nil
}

// discard is only tidying: a page that nothing names is never read.
func (l *Ledger) discard(ctx context.Context, pages []string) {
	for _, name := range pages {
		if stored, err := l.bucket.Get(ctx, name); err == nil && stored.Revision != 0 {
			_ = l.bucket.Forget(ctx, stored.Revision)
		}
	}
}
