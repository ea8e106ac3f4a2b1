package store

import (
	"context"
	"fmt"
	"time"

	"github.com/kedge/kedge/internal/sleep"
)

// catchUpPause is how long a cluster's node that is a moment behind is given before it is asked again.
const catchUpPause = 5 * time.Millisecond

// read never returns less than the index has shown. On a cluster the index may follow a node that
// stores a write before the leader does. A pass woken by that write would otherwise read what came
// before it, and never be woken again.
func (s *Objects) read(ctx context.Context, key Key) (Item[storedRecord], error) {
	var shown Entry
	if index := s.index.Load(); index != nil {
		shown = index.Get(key)
	}
	item, err := s.bucket.Get(ctx, key.Encode())
	if err != nil || item.Revision >= shown.Revision || item.Revision == 0 && shown.Gone {
		return item, err
	}
	// The leader is behind, or else the index has missed a tombstone that is now forgotten.
	if err := s.awaitLeader(ctx, shown.Revision); err != nil {
		return item, fmt.Errorf("read %s from the store: %w", key, err)
	}
	return s.bucket.Get(ctx, key.Encode())
}

func (s *Objects) awaitLeader(ctx context.Context, revision uint64) error {
	ctx, cancel := Bounded(ctx)
	defer cancel()
	for {
		// Info would change the handle that other goroutines use.
		stream, err := s.bucket.js.Stream(ctx, s.bucket.stream.CachedInfo().Config.Name)
		if err != nil || stream.CachedInfo().State.LastSeq >= revision {
			return err
		}
		if err := sleep.For(ctx, catchUpPause); err != nil {
			return err
		}
	}
}
