package services

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/store/backup"
	"github.com/kedge/kedge/internal/store/keyring"
	"github.com/kedge/kedge/services/internal/policy"
)

// Restore fills the empty store that a Config leads to from a backup, and returns when that was
// taken. A server on that store then only observes, until an operator resumes it. A file or a key that
// will not do is refused before anything is changed.
func Restore(ctx context.Context, config Config, path string, progress func(done, total int)) (taken time.Time, err error) {
	config.NATSListen = "127.0.0.1:0"
	s := &Server{config: config.withDefaults(), done: make(chan struct{})}
	if err := s.config.validate(); err != nil {
		return taken, err
	}
	file, err := backup.Open(path)
	if err != nil {
		return taken, err
	}
	defer func() { _ = file.Close() }()
	master, err := s.keyOf(ctx, file)
	if err = errors.Join(file.CheckFormats(), err); err != nil {
		return taken, fmt.Errorf("%s: %w", path, err)
	}
	if err := os.MkdirAll(s.config.DataDir, 0o700); err != nil {
		return taken, err
	}
	s.working, s.halt = context.WithCancelCause(ctx)
	js, _, err := s.connectBus()
	go s.drain()
	if err == nil {
		err = file.Restore(ctx, js, time.Now(), progress, func() error { return pause(ctx, js, master, file.Taken) })
	}
	return file.Taken, errors.Join(err, s.Stop())
}

// keyOf returns the operator's key, if it is the one that opens the backup.
func (s *Server) keyOf(ctx context.Context, file *backup.File) (master keyring.Master, err error) {
	text := s.config.Key
	if path := s.ownKeyFile(); path != "" {
		if text, err = os.ReadFile(path); err != nil { //nolint:gosec // it is in the data folder
			return master, fmt.Errorf("a backup is read with the key that its store had; give that with --key-file or KEDGE_KEY, or put it at %s", path)
		}
	}
	if master, err = s.unwrap(ctx, text); err != nil {
		return master, err
	}
	var ring []byte
	if err := file.Each(keyring.StreamName, func(message backup.Message) error { ring = message.Data; return nil }); err != nil {
		return master, err
	}
	return master, keyring.Fits(ring, master)
}

func pause(ctx context.Context, js jetstream.JetStream, master keyring.Master, taken time.Time) error {
	ring, err := keyring.Open(ctx, js, master, nil)
	if err != nil {
		return err
	}
	objects, err := store.OpenObjects(ctx, js, ring.Key)
	if err != nil {
		return err
	}
	return policy.SetRestoration(ctx, objects, insight.Restoration{Taken: taken, Restored: time.Now().UTC()})
}
