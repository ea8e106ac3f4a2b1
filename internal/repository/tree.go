package repository

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"
)

const (
	maxLinks     = 16
	maxLinkBytes = 4096
)

// Tree is the files of one commit. It is not safe for concurrent use.
type Tree struct {
	objects storer.EncodedObjectStorer
	root    Entry
	folders map[plumbing.Hash][]object.TreeEntry
}

// Entry is a file, a folder, a symbolic link or a submodule.
type Entry struct {
	// Path leads from the repository's root, which is ".".
	Path string
	mode filemode.FileMode
	id   plumbing.Hash
}

// IsFolder reports whether the entry can be listed.
func (e Entry) IsFolder() bool { return e.mode == filemode.Dir }

// IsExecutable reports whether the entry is a file that may be run.
func (e Entry) IsExecutable() bool { return e.mode == filemode.Executable }

// IsLink reports whether the entry is a symbolic link.
func (e Entry) IsLink() bool { return e.mode == filemode.Symlink }

// IsSubmodule reports whether the entry stands for another repository.
func (e Entry) IsSubmodule() bool { return e.mode == filemode.Submodule }

func newTree(objects storer.EncodedObjectStorer, root plumbing.Hash) *Tree {
	return &Tree{objects: objects, root: Entry{".", filemode.Dir, root}, folders: map[plumbing.Hash][]object.TreeEntry{}}
}

// Find returns the file or folder at a path, following links as far as they stay in the repository.
// The error for a path with nothing at it is fs.ErrNotExist.
func (t *Tree) Find(name string) (Entry, error) {
	trail, rest, links := []Entry{t.root}, strings.Split(name, "/"), 0
	for len(rest) > 0 {
		step := rest[0]
		switch rest = rest[1:]; {
		case step == "" || step == ".":
			continue
		case step == ".." && len(trail) == 1:
			return Entry{}, fmt.Errorf("%s leads out of the repository", name)
		case step == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		next, err := t.child(trail[len(trail)-1], step)
		switch {
		case err != nil:
			return Entry{}, fmt.Errorf("%s: %w", name, err)
		case next.IsSubmodule():
			return Entry{}, fmt.Errorf("%s is a submodule, which kedge does not support", next.Path)
		case !next.IsLink():
			trail = append(trail, next)
			continue
		}
		target, err := t.Read(next, maxLinkBytes)
		if links++; err != nil || links > maxLinks {
			return Entry{}, fmt.Errorf("%s leads through too many links", name)
		}
		if path.IsAbs(string(target)) {
			return Entry{}, fmt.Errorf("%s leads out of the repository", name)
		}
		rest = append(strings.Split(string(target), "/"), rest...)
	}
	return trail[len(trail)-1], nil
}

func (t *Tree) child(folder Entry, name string) (Entry, error) {
	entries, err := t.entries(folder)
	if err != nil {
		return Entry{}, err
	}
	at, found := slices.BinarySearchFunc(entries, name, func(entry object.TreeEntry, name string) int { return strings.Compare(entry.Name, name) })
	if !found {
		return Entry{}, fs.ErrNotExist
	}
	return Entry{path.Join(folder.Path, name), entries[at].Mode, entries[at].Hash}, nil
}

func (t *Tree) entries(folder Entry) ([]object.TreeEntry, error) {
	if entries, listed := t.folders[folder.id]; listed || !folder.IsFolder() {
		return entries, nil
	}
	tree, err := object.GetTree(t.objects, folder.id)
	if err != nil {
		return nil, fmt.Errorf("the folder %s cannot be read: %w", folder.Path, err)
	}
	slices.SortFunc(tree.Entries, func(a, b object.TreeEntry) int { return strings.Compare(a.Name, b.Name) })
	t.folders[folder.id] = tree.Entries
	return tree.Entries, nil
}

// List returns what is in a folder, in order of name.
func (t *Tree) List(folder Entry) ([]Entry, error) {
	entries, err := t.entries(folder)
	listed := make([]Entry, len(entries))
	for i, entry := range entries {
		listed[i] = Entry{path.Join(folder.Path, entry.Name), entry.Mode, entry.Hash}
	}
	return listed, err
}

// ErrTooLong is the error for a file that is over the limit that it was read with.
const ErrTooLong = fault("the file is too long")

// Read returns a file's content.
func (t *Tree) Read(file Entry, limit int) ([]byte, error) {
	blob, err := t.objects.EncodedObject(plumbing.BlobObject, file.id)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a file: %w", file.Path, err)
	}
	if blob.Size() > int64(limit) {
		return nil, ErrTooLong
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer func() { _ = reader.Close() }()
	return io.ReadAll(reader)
}
