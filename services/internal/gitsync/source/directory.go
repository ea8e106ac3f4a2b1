package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/repository"
)

const (
	skipMarker  = "+argocd:skip-file-rendering"
	maxBadFiles = 10
	orExclude   = "name it in spec.source.directory.exclude"
)

// directory reads plain manifests. Whatever might hold some and cannot be read is an error, since
// passing over it would prune them.
type directory struct {
	files            *allowance
	root             string
	recurse          bool
	include, exclude *regexp.Regexp

	documents []manifest.Document
	faults    []error
}

func readDirectory(files *allowance, folder repository.Entry, options argo.Directory) (_ []manifest.Document, err error) {
	d := directory{files: files, root: folder.Path + "/", recurse: options.Recurse}
	if d.include, err = compileGlob("include", cmp.Or(options.Include, "*")); err != nil {
		return nil, err
	}
	if d.exclude, err = compileGlob("exclude", options.Exclude); err != nil {
		return nil, err
	}
	err = d.walk(folder)
	return d.documents, errors.Join(append(d.faults, err)...)
}

func (d *directory) walk(folder repository.Entry) error {
	entries, err := d.files.tree.List(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := d.files.look(); err != nil || len(d.faults) == maxBadFiles {
			return err
		}
		if err := d.visit(entry); err != nil {
			return err
		}
	}
	return nil
}

func (d *directory) visit(entry repository.Entry) error {
	relative, extension := strings.TrimPrefix(entry.Path, d.root), strings.ToLower(path.Ext(entry.Path))
	switch {
	case strings.HasPrefix(path.Base(entry.Path), "."):
	case entry.IsFolder():
		if d.recurse {
			return d.walk(entry)
		}
	case d.exclude.MatchString(relative):
	case entry.IsSubmodule() || d.linksToFolder(entry):
		if d.recurse && !d.exclude.MatchString(relative+"/") {
			return fmt.Errorf("%s is a submodule or a link to a folder, which kedge does not follow; %s", entry.Path, orExclude)
		}
	case !d.include.MatchString(relative):
	case extension == ".jsonnet":
		return fmt.Errorf("%s: kedge does not support Jsonnet; commit what it prints, and %s", entry.Path, orExclude)
	case isKustomization(entry.Path):
		return fmt.Errorf("%s is a kustomization among plain manifests; make its folder the path of a source with no directory options, or %s", entry.Path, orExclude)
	case isYAML(entry.Path) || extension == ".json":
		return d.read(entry.Path)
	}
	return nil
}

func (d *directory) linksToFolder(entry repository.Entry) bool {
	if !entry.IsLink() {
		return false
	}
	target, err := d.files.tree.Find(entry.Path)
	return err == nil && target.IsFolder()
}

func (d *directory) read(name string) error {
	content, err := d.files.read(name)
	if err != nil || isSkipped(content) {
		return err
	}
	documents, err := manifest.Parse(name, content)
	if err != nil {
		d.faults = append(d.faults, err)
	}
	if d.documents = append(d.documents, documents...); len(d.documents) > MaxObjects {
		return errTooMany
	}
	return nil
}

// isSkipped looks for Argo CD's marker on a comment line of its own. A mention in a value must
// not prune a file's objects.
func isSkipped(content []byte) bool {
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		if comment, found := bytes.CutPrefix(line, []byte("#")); found && string(bytes.TrimSpace(comment)) == skipMarker {
			return true
		}
	}
	return false
}
