// Package backups takes copies of the store: for whoever asks, and on a schedule.
package backups

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/kedge/kedge/services/internal/platform"
)

// Taker makes one backup at a time, in a file of its own.
type Taker struct {
	role         *platform.Role
	dir, release string
	turn         sync.Mutex
}

// NewTaker returns one that works in the folder.
func NewTaker(role *platform.Role, dir, release string) *Taker {
	return &Taker{role: role, dir: dir, release: release}
}

func (t *Taker) take(ctx context.Context, use func(io.ReadSeeker) error) error {
	t.turn.Lock()
	defer t.turn.Unlock()
	// One name, so that a crash leaves nothing that the next backup does not clear.
	path := filepath.Join(t.dir, ".backup")
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	defer func() { _ = os.Remove(path) }()
	if err := t.role.Backup(ctx, t.release, path); err != nil {
		return err
	}
	file, err := os.Open(path) //nolint:gosec // our own file
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

// Serve answers with a backup.
func (t *Taker) Serve(w http.ResponseWriter, r *http.Request) error {
	return t.take(r.Context(), func(content io.ReadSeeker) error {
		w.Header().Set("Content-Type", "application/octet-stream")
		// A reader that stalls must not keep the schedule's turn for longer than its request may last.
		deadline, _ := r.Context().Deadline()
		_ = http.NewResponseController(w).SetWriteDeadline(deadline)
		http.ServeContent(w, r, "", time.Time{}, content)
		return nil
	})
}
