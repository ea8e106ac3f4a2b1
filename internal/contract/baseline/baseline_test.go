package baseline

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type listener struct {
	testing.TB
	said string
}

func (l *listener) Errorf(format string, args ...any) { l.said += fmt.Sprintf(format, args...) }

func TestUpdatingRecordsAnAdditionAndNeverABreak(t *testing.T) {
	for _, test := range []struct{ name, update, lines, said, after string }{
		{"the same", "", "b a", "", "a\nb\n"},
		{"an addition", "", "a b c", "+ c\nIf other programs", "a\nb\n"},
		{"an addition, updating", "1", "c a b", "", "a\nb\nc\n"},
		{"a removal", "", "a", "- b\n", "a\nb\n"},
		{"a change, updating", "1", "a c", "- b\n+ c\n", "a\nb\n"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Setenv("CONTRACT_UPDATE", test.update)
			file, heard := filepath.Join(t.TempDir(), "promises.txt"), &listener{TB: t}
			if err := os.WriteFile(file, []byte("a\nb\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			Check(heard, file, strings.Fields(test.lines))
			after, _ := os.ReadFile(file)
			if !strings.Contains(heard.said, test.said) || (heard.said == "") != (test.said == "") || string(after) != test.after {
				t.Errorf("it said %q, and left %q", heard.said, after)
			}
		})
	}
}
