// Package repository reads one commit of a Git repository. It runs no program, writes no file, and
// uses no credential but those that it is handed.
package repository

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/storer"

	"github.com/kedge/kedge/internal/argo"
)

// Timeout bounds one fetch.
const Timeout = time.Minute

// Request names a commit, and says how to reach it.
type Request struct {
	Address argo.Address
	// Revision is a branch, a tag, a full reference, a commit's id or HEAD, which is the default.
	Revision string
	// Known is a commit that the caller has read already, if there is one.
	Known       string
	Credentials Credentials
	// LocalRoots are the folders that a local repository may be under.
	LocalRoots []string
}

// Commit is what a revision stood for.
type Commit struct {
	ID string
	// Tree is nil for the commit that was known.
	Tree *Tree
	// Head is the full name of the branch that HEAD stands for, if the repository says.
	Head string
}

// Fetch returns a commit. Its errors hold nothing that the server sent, since that could be a
// credential quoted back, or a page that the Application's author is not meant to read.
func Fetch(ctx context.Context, request Request) (Commit, error) {
	if request.Address.Scheme == argo.Local {
		return fetchLocal(request)
	}
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	commit, err := fetchRemote(ctx, request)
	if err != nil {
		return Commit{}, explain(ctx, err)
	}
	return commit, nil
}

// fault is an error in kedge's own words, which is safe to show.
type fault string

func (f fault) Error() string { return string(f) }

func faultf(format string, args ...any) error { return fault(fmt.Sprintf(format, args...)) }

// resolve finds a revision among the references, which map full names to what they point at.
func resolve(references map[string]plumbing.Hash, revision string) (plumbing.Hash, error) {
	if revision == "" {
		revision = string(plumbing.HEAD)
	}
	if plumbing.IsHash(revision) {
		return plumbing.NewHash(revision), nil
	}
	if id, found := references[revision]; found {
		return id, nil
	}
	branch, isBranch := references["refs/heads/"+revision]
	tag, isTag := references["refs/tags/"+revision]
	switch {
	case isBranch && isTag && branch != tag:
		return plumbing.ZeroHash, faultf("%.100q is both a branch and a tag; put refs/heads/ or refs/tags/ before it", revision)
	case isBranch:
		return branch, nil
	case isTag:
		return tag, nil
	case revision == string(plumbing.HEAD):
		return plumbing.ZeroHash, fault("it has no default branch; push one, or name a revision")
	case strings.ContainsAny(revision, "*<>=~^ "):
		return plumbing.ZeroHash, faultf("kedge does not support version ranges or expressions such as %.100q; name a branch, a tag or a commit", revision)
	}
	return plumbing.ZeroHash, faultf("it has no branch or tag %.100q; a commit needs all 40 digits", revision)
}

func open(objects storer.EncodedObjectStorer, id plumbing.Hash, known, head string) (Commit, error) {
	found, err := object.GetObject(objects, id)
	if tag, isTag := found.(*object.Tag); isTag && err == nil {
		found, err = tag.Commit()
	}
	commit, isCommit := found.(*object.Commit)
	switch {
	case errors.Is(err, plumbing.ErrObjectNotFound) || err == nil && !isCommit:
		return Commit{}, faultf("it has no commit %s", id)
	case err != nil:
		return Commit{}, err
	case commit.Hash.String() == known:
		return Commit{ID: known, Head: head}, nil
	}
	return Commit{ID: commit.Hash.String(), Tree: newTree(objects, commit.TreeHash), Head: head}, nil
}
