package backup

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kedge/kedge/internal/durable"
)

// Folder is a place for backups on a disk.
type Folder string

// Put stores a whole file under the name, synced and for its owner alone, or leaves what was there.
func (f Folder) Put(_ context.Context, name string, content io.ReadSeeker) error {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return err
	}
	return durable.Replace(filepath.Join(string(f), name), durable.Private, content)
}

// List returns the names of its files.
func (f Folder) List(context.Context) (names []string, err error) {
	entries, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// Delete removes one.
func (f Folder) Delete(_ context.Context, name string) error {
	return os.Remove(filepath.Join(string(f), name))
}
