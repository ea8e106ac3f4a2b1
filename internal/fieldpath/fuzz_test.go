package fieldpath

import (
	"slices"
	"testing"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"spec.a[0].b", "metadata.labels[a.b/c]", "a[*].b", `a['1.x']`, "a..b", "a[", "]", "[1][2]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		path, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(path.String()); err != nil || !slices.Equal(again, path) {
			t.Errorf("%q is %#v, whose text %q is %#v (%v)", text, path, path.String(), again, err)
		}
	})
}
