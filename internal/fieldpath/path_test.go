package fieldpath

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A fixed seed keeps runs repeatable. The command line can still choose another.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func TestParse(t *testing.T) {
	for text, want := range map[string]Path{
		"":                        nil,
		"spec.rules[0].port":      Of("spec", "rules").Item(0).Child("port"),
		"annotations[a.b/c]":      Of("annotations", "a.b/c"),
		`labels["a"]['b']`:        Of("labels", "a", "b"),
		"ports.80":                Of("ports", "80"),
		"ports['80']":             Of("ports", "80"),
		"ports[-1]":               Of("ports", "-1"),
		"rules[*].cidr":           Of("rules", "*", "cidr"),
		"[apiextensions.io].data": Of("apiextensions.io", "data"),
	} {
		if got, err := Parse(text); err != nil || !cmp.Equal(got, want) {
			t.Errorf("Parse(%q) = %#v, %v; want %#v", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		".a": "between two names", "a.": "between two names", "a..b": "between two names", "a.[0]": "between two names",
		"a[0": "not closed", "a[[0]]": "not closed", "a]": "closes nothing", "a[]": "must hold", "a['']": "must hold",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) gave %v, want an error with %q", text, err, want)
		}
	}
}

func TestParsedPathsSurvivePrinting(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "0", "é", ".", ".b", "[", "]", "[1]", "[*]", "[x.y]", "*", "'", `"`}), 0, 6)
	rapid.Check(t, func(t *rapid.T) {
		path, _ := Parse(strings.Join(pieces.Draw(t, "pieces"), ""))
		if again, err := Parse(path.String()); err != nil || !cmp.Equal(again, path) {
			t.Fatalf("%#v prints as %q, which reads as %#v, %v", path, path.String(), again, err)
		}
	})
}
