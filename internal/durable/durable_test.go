package durable

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReplaceLeavesTheOldFileOrTheWholeNewOne(t *testing.T) {
	folder, cutShort := t.TempDir(), errors.New("cut short")
	path := filepath.Join(folder, "file")
	for _, step := range []struct {
		content        io.Reader
		mode, wantMode fs.FileMode
		wantErr        error
		want           string
	}{
		{content: strings.NewReader("first"), mode: Private, want: "first", wantMode: 0o600},
		{content: io.MultiReader(strings.NewReader("sec"), iotest.ErrReader(cutShort)), mode: 0o644, wantErr: cutShort, want: "first", wantMode: 0o600},
		{content: strings.NewReader("third"), mode: 0o644, want: "third", wantMode: 0o644},
	} {
		if err := Replace(path, step.mode, step.content); !errors.Is(err, step.wantErr) {
			t.Fatalf("the error is %v, want %v", err, step.wantErr)
		}
		text, readErr := os.ReadFile(path)
		info, statErr := os.Stat(path)
		entries, listErr := os.ReadDir(folder)
		if err := errors.Join(readErr, statErr, listErr); err != nil {
			t.Fatal(err)
		}
		if string(text) != step.want || info.Mode() != step.wantMode || len(entries) != 1 {
			t.Errorf("found %q with mode %v among %d files, want %q with mode %v alone", text, info.Mode(), len(entries), step.want, step.wantMode)
		}
	}
}
