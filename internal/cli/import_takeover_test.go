package cli

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestReplacingAFileFollowsNoLinkBesideIt(t *testing.T) {
	dir, elsewhere := t.TempDir(), filepath.Join(t.TempDir(), "elsewhere")
	file := filepath.Join(dir, "estate.yaml")
	if err := errors.Join(os.WriteFile(file, []byte("old"), 0o600), os.Symlink(elsewhere, filepath.Join(dir, ".estate.yaml.new")), replaceFile(file, []byte("new"))); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(file)
	entries, _ := os.ReadDir(dir)
	if _, err := os.Stat(elsewhere); err == nil || string(text) != "new" || len(entries) != 2 {
		t.Errorf("the file has %q, its folder %v, and the link's target gave %v", text, entries, err)
	}
}
