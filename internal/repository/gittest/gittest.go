// Package gittest makes repositories for tests, with no git program.
package gittest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// A file whose content starts with Link is a symbolic link to the rest, and one that is Submodule a submodule.
const (
	Link      = "\x00link:"
	Submodule = "\x00submodule"
)

// Files map paths to contents.
type Files map[string]string

// Repository is a bare repository whose default branch is main.
type Repository struct {
	Dir     string
	t       testing.TB
	storage *filesystem.Storage
	parents []plumbing.Hash
}

// New returns an empty repository in a folder.
func New(t testing.TB, dir string) *Repository {
	r := &Repository{Dir: dir, t: t, storage: filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRUDefault())}
	r.check(r.storage.Init())
	r.check(r.storage.SetReference(plumbing.NewSymbolicReference(plumbing.HEAD, plumbing.Main)))
	return r
}

// Commit moves main to a commit that has just these files, and returns its id.
func (r *Repository) Commit(files Files) string {
	author := object.Signature{Name: "Ann", Email: "ann@example.org"}
	id := r.store(&object.Commit{Author: author, Committer: author, Message: "Change", TreeHash: r.tree(files), ParentHashes: r.parents})
	r.parents = []plumbing.Hash{id}
	r.check(r.storage.SetReference(plumbing.NewHashReference(plumbing.Main, id)))
	return id.String()
}

func (r *Repository) tree(files Files) plumbing.Hash {
	// Git sorts a folder as if its name ended in a slash.
	children := map[string]Files{}
	for path, content := range files {
		name, rest, nested := strings.Cut(path, "/")
		if nested {
			name += "/"
		}
		if children[name] == nil {
			children[name] = Files{}
		}
		children[name][rest] = content
	}
	var tree object.Tree
	for _, name := range slices.Sorted(maps.Keys(children)) {
		entry := object.TreeEntry{Name: strings.TrimSuffix(name, "/"), Mode: filemode.Regular}
		content, isLink := strings.CutPrefix(children[name][""], Link)
		switch entry.Hash = r.store(blob(content)); {
		case entry.Name != name:
			entry.Mode, entry.Hash = filemode.Dir, r.tree(children[name])
		case isLink:
			entry.Mode = filemode.Symlink
		case content == Submodule:
			entry.Mode = filemode.Submodule
		}
		tree.Entries = append(tree.Entries, entry)
	}
	return r.store(&tree)
}

type blob string

func (b blob) Encode(to plumbing.EncodedObject) error {
	to.SetType(plumbing.BlobObject)
	writer, err := to.Writer()
	if err == nil {
		_, err = writer.Write([]byte(b))
	}
	return err
}

func (r *Repository) store(value interface {
	Encode(plumbing.EncodedObject) error
},
) plumbing.Hash {
	encoded := &plumbing.MemoryObject{}
	r.check(value.Encode(encoded))
	id, err := r.storage.SetEncodedObject(encoded)
	r.check(err)
	return id
}

func (r *Repository) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}
