// Package tfmodule reads a Terraform or OpenTofu module: its files, and what it takes and gives.
package tfmodule

import (
	"fmt"
	"io"
	"io/fs"
	"os"
)

// The most that a module may hold.
const (
	MaxBytes = 16 << 20
	MaxFiles = 5000
)

// ErrTooLarge is the error for a module past the limits.
var ErrTooLarge = fmt.Errorf("it has more than %d MiB or %d files; name a folder that holds only the module", MaxBytes>>20, MaxFiles)

// File is one file of a module.
type File struct {
	Data       []byte `json:"data"`
	Executable bool   `json:"executable,omitempty"`
}

// Files are keyed by their paths, with slashes.
type Files map[string]File

// IsScratch tells the folders that tools keep beside a module.
func IsScratch(name string) bool { return name == ".git" || name == ".terraform" }

// ReadFolder returns all that is under a folder. It follows a link only to a file inside it.
func ReadFolder(folder string) (Files, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	files, left := Files{}, MaxBytes
	return files, fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && IsScratch(entry.Name()):
			return fs.SkipDir
		case entry.IsDir(), IsScratch(entry.Name()):
			return nil
		}
		info, err := root.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			return fmt.Errorf("%s is neither a file nor a link to one inside the module; put a copy in its place", name)
		}
		data, err := readUpTo(root, name, left+1)
		if left -= len(data); left < 0 || len(files) == MaxFiles {
			return ErrTooLarge
		}
		files[name] = File{Data: data, Executable: info.Mode()&0o100 != 0}
		return err
	})
}

func readUpTo(root *os.Root, name string, limit int) ([]byte, error) {
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(limit)))
}
