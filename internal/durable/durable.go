// Package durable makes changes to files outlast a power cut.
package durable

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Private is the mode of a file that only its owner may read.
const Private fs.FileMode = 0o600

// Replace puts a whole file at the path, or leaves what was there.
func Replace(path string, mode fs.FileMode, content io.Reader) error {
	// A name that can be foreseen could be a link to a file elsewhere.
	draft, err := os.CreateTemp(filepath.Dir(path), ".partial-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	// Some shared folders refuse every change of mode, so none is made without need.
	if _, err = io.Copy(draft, content); err == nil && mode != Private {
		err = draft.Chmod(mode)
	}
	if err := cmp.Or(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return SyncFolder(filepath.Dir(path))
}

// SyncFolder puts on disk the names that were made or renamed in a folder. It does nothing where
// a folder cannot be flushed: on Windows, and on some shared folders.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	if err = folder.Sync(); errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		err = nil
	}
	return cmp.Or(err, folder.Close())
}
