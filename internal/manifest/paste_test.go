package manifest

import (
	"strings"
	"testing"
)

func TestParseNamesWhatPastingLeaves(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\napiVersion: v1\nkind: Secret\n```\n":                 "f:1: is a Markdown code fence",
		"# note\napiVersion:\u00a0v1\nkind: Secret\n":                  "f:2: has a no-break space",
		"apiVersion: v1\nkind: Secret\nmetadata:\n\u00a0\u00a0name: a": "f:4: has a no-break space",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", text, err, want)
		}
	}
	if _, err := Parse("f", []byte("apiVersion: v1\nkind: Secret\nnote: |\n  ```\n  \u00a0a:\u00a0b\n")); err != nil {
		t.Errorf("the same inside a value was refused: %v", err)
	}
}
