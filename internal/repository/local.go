package repository

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// fetchLocal reads a repository in place. Only what is committed counts.
func fetchLocal(request Request) (Commit, error) {
	folder, err := locate(request.Address.Path, request.LocalRoots)
	if err != nil {
		return Commit{}, err
	}
	storage := filesystem.NewStorageWithOptions(osfs.New(folder, osfs.WithBoundOS()), cache.NewObjectLRU(8*cache.MiByte),
		filesystem.Options{LargeObjectThreshold: 1 << 20})
	all, err := storage.IterReferences()
	if err != nil {
		return Commit{}, err
	}
	var head string
	references := map[string]plumbing.Hash{}
	err = all.ForEach(func(reference *plumbing.Reference) error {
		if reference.Name() == plumbing.HEAD {
			head = reference.Target().String()
		}
		if reference.Type() == plumbing.HashReference {
			references[reference.Name().String()] = reference.Hash()
		} else if target, err := storer.ResolveReference(storage, reference.Name()); err == nil {
			references[reference.Name().String()] = target.Hash()
		}
		return nil
	})
	if err != nil {
		return Commit{}, err
	}
	id, err := resolve(references, request.Revision)
	if err != nil {
		return Commit{}, err
	}
	return open(storage, id, request.Known, head)
}

// locate returns the folder with a repository's objects. It gives one answer for all that is not
// allowed or not there, so that the server's files cannot be probed.
func locate(path string, roots []string) (string, error) {
	if len(roots) == 0 {
		return "", fault("local repositories are off; start the server with --git-local-root")
	}
	for _, candidate := range []string{filepath.Join(path, ".git"), path} {
		folder, err := filepath.EvalSymlinks(candidate)
		if err != nil || !slices.ContainsFunc(roots, func(root string) bool { return IsUnder(folder, root) }) {
			continue
		}
		if info, err := os.Stat(filepath.Join(folder, "objects")); err == nil && info.IsDir() {
			return folder, nil
		}
	}
	return "", fault("it is not a Git repository under a --git-local-root; a linked worktree does not count")
}

// IsUnder reports whether a folder, whose links have been resolved, is a root or beneath it.
func IsUnder(folder, root string) bool {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return false
	}
	relative, err := filepath.Rel(root, folder)
	return err == nil && filepath.IsLocal(relative)
}
