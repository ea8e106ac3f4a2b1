// Package baseline lets a test hold a list of promises, one a line, to the list that was recorded.
package baseline

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Command records additions, and writes the generated documents again.
const Command = "CONTRACT_UPDATE=1 go test -run Contract ./cmd/kedge ./internal/contract ./internal/cli ./services"

// Updating reports whether Command is what runs.
func Updating() bool { return os.Getenv("CONTRACT_UPDATE") != "" }

// Check fails for a recorded line that is gone, and for a new line that is not recorded. So a line
// must hold all that cannot change without breaking someone. Updating never takes a line away.
func Check(t testing.TB, file string, lines []string) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	recorded := sets.New(strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })...)
	present := sets.New(lines...)
	broken, added := show("- ", recorded.Difference(present)), show("+ ", present.Difference(recorded))
	switch {
	case broken != "":
		t.Errorf("this breaks what %s promises:\n%s%sKeep the old form working. If the break is meant, delete those lines from the file.", file, broken, added)
	case added != "" && Updating():
		if err := os.WriteFile(file, []byte(show("", present)), 0o644); err != nil {
			t.Error(err)
		}
	case added != "":
		t.Errorf("%s lacks these:\n%sIf other programs may rely on them from now on, record them:\n%s", file, added, Command)
	}
}

func show(mark string, lines sets.Set[string]) string {
	var shown strings.Builder
	for _, line := range sets.List(lines) {
		shown.WriteString(mark + line + "\n")
	}
	return shown.String()
}
