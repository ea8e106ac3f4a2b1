// Package source turns a folder of a commit into manifests, as plain files or with Kustomize.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/repository"
)

// The limits of one Application. MaxObjects lets its status, which lists them, fit in the store.
const (
	MaxObjects = 2000
	maxEntries = 20_000
	maxBytes   = 16 << 20
	timeout    = time.Minute
)

// The types of source, as Argo CD's status names them.
const (
	Directory = "Directory"
	Kustomize = "Kustomize"
)

// Rendering is what a source declares.
type Rendering struct {
	Type      string
	Documents []manifest.Document
}

// Render returns every manifest or none, since a part of them would pass for the deletion of the rest.
func Render(ctx context.Context, tree *repository.Tree, source argo.Source) (Rendering, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	folder, err := tree.Find(source.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !folder.IsFolder() {
		return Rendering{}, fmt.Errorf("it has no folder %.200q; check spec.source.path", source.Path)
	} else if err != nil {
		return Rendering{}, err
	}
	entries, err := tree.List(folder)
	if err != nil {
		return Rendering{}, err
	}
	for _, entry := range entries {
		if name := path.Base(entry.Path); name == "Chart.yaml" {
			return Rendering{}, fmt.Errorf("%s: kedge does not support Helm charts; commit what `helm template` prints", entry.Path)
		} else if strings.HasPrefix(name, ".argocd-source") {
			return Rendering{}, fmt.Errorf("%s: kedge does not support parameter overrides; put them in the Application", entry.Path)
		}
	}
	files := &allowance{tree: tree, expired: ctx.Err, entries: maxEntries, bytes: maxBytes}
	rendering := Rendering{Type: Directory}
	hasKustomization := slices.ContainsFunc(entries, func(entry repository.Entry) bool { return isKustomization(entry.Path) })
	if source.Kustomize != nil || hasKustomization && source.Directory == (argo.Directory{}) {
		rendering.Type = Kustomize
		rendering.Documents, err = kustomize(ctx, files, folder, source.Kustomize)
	} else {
		rendering.Documents, err = readDirectory(files, folder, source.Directory)
	}
	if err == nil && len(rendering.Documents) > MaxObjects {
		err = errTooMany
	}
	if err != nil {
		return Rendering{}, err
	}
	return rendering, nil
}

// ErrOutOfTime is the one error that another try at the same commit may not meet.
var ErrOutOfTime = fmt.Errorf("its manifests could not be read within %s", timeout)

var errTooMany = fmt.Errorf("it declares more than %d objects; share them among several Applications", MaxObjects)

// allowance is what one rendering may still look at and read. A small repository can hold a vast
// tree, by naming one folder many times.
type allowance struct {
	tree           *repository.Tree
	expired        func() error
	entries, bytes int
}

func (a *allowance) look() error {
	if a.entries--; a.entries < 0 {
		return fmt.Errorf("the source has more than %d files and folders; narrow spec.source.path", maxEntries)
	}
	if a.expired() != nil {
		return ErrOutOfTime
	}
	return nil
}

func (a *allowance) read(name string) ([]byte, error) {
	file, err := a.tree.Find(name)
	if err != nil {
		return nil, err
	}
	content, err := a.tree.Read(file, a.bytes)
	if errors.Is(err, repository.ErrTooLong) {
		return nil, errTooLong(name)
	}
	weight := max(len(content), expandedSize(content))
	if weight > a.bytes {
		return nil, errTooLong(name)
	}
	a.bytes -= weight
	return content, err
}

func errTooLong(name string) error {
	return fmt.Errorf("%s: with it the files, and what their aliases stand for, come to more than %d MiB; share them among several Applications", name, maxBytes>>20)
}
