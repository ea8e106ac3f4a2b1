package repository

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/repository/gittest"
)

func TestLocalRepositoriesStayUnderTheRoots(t *testing.T) {
	dir := t.TempDir()
	root := filepath.Join(dir, "root")
	inside, outside := gittest.New(t, filepath.Join(root, "a")), gittest.New(t, filepath.Join(dir, "root-not"))
	id := inside.Commit(gittest.Files{"a": "a"})
	outside.Commit(gittest.Files{"b": "b"})
	if err := errors.Join(os.Mkdir(filepath.Join(root, "work"), 0o700),
		os.Symlink(outside.Dir, filepath.Join(root, "link")), os.Symlink(outside.Dir, filepath.Join(root, "work", ".git"))); err != nil {
		t.Fatal(err)
	}
	fetch := func(path string, roots ...string) (Commit, error) {
		return Fetch(t.Context(), Request{Address: argo.Address{Scheme: argo.Local, Path: path}, LocalRoots: roots})
	}
	if commit, err := fetch(inside.Dir, root); err != nil || commit.ID != id {
		t.Errorf("got %v, %v", commit.ID, err)
	}
	if _, err := fetch(inside.Dir); err == nil || !strings.Contains(err.Error(), "local repositories are off") {
		t.Errorf("with no roots: %v", err)
	}
	for _, path := range []string{outside.Dir, root + "/link", root + "/work", root + "/../root-not", dir + "/missing"} {
		if _, err := fetch(path, root); err == nil || !strings.HasPrefix(err.Error(), "it is not a Git repository under a --git-local-root") {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestASmallPackCannotGrowWithoutBound(t *testing.T) {
	// One delta, against a commit id, that declares a result of a terabyte.
	delta := binary.AppendUvarint([]byte{1}, 1<<40)
	pack := bytes.NewBufferString("PACK\x00\x00\x00\x02\x00\x00\x00\x01")
	pack.WriteByte(7<<4 | byte(len(delta)))
	pack.Write(make([]byte, 20))
	compressed := zlib.NewWriter(pack)
	_, _ = compressed.Write(delta)
	_ = compressed.Close()
	if _, err := unpack(pack.Bytes()); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}
