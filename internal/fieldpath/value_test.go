package fieldpath

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"
)

func sample(t *testing.T, path string) (root map[string]any, parsed Path) {
	const text = `{"null": null, "zero": 0, "rules": [{"cidr": "a"}, {}, {"cidr": null}], "pools": {"b": {"n": 1}, "*": {"n": 2}}}`
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	parsed, err := Parse(path)
	if err != nil {
		t.Fatal(err)
	}
	return root, parsed
}

func TestGet(t *testing.T) {
	for text, want := range map[string]string{
		"rules[0].cidr": "a true <nil>",
		"null":          "<nil> true <nil>",
		"zero":          "0 true <nil>",
		"absent.below":  "<nil> false <nil>",
		"null.below":    "<nil> false <nil>",
		"rules[3]":      "<nil> false <nil>",
		"zero.below":    "<nil> false zero is not an object",
		"rules.0":       "<nil> false rules is not an object",
		"pools[0]":      "<nil> false pools is not a list",
		"[0]":           "<nil> false the top level is not a list",
	} {
		root, path := sample(t, text)
		value, found, err := path.Get(root)
		if got := fmt.Sprintf("%v %v %v", value, found, err); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSet(t *testing.T) {
	for text, want := range map[string]string{
		"new.list[2].key": "map[list:[<nil> <nil> map[key:x]]]",
		"null[0]":         "[x]",
		"rules[1].cidr":   "[map[cidr:a] map[cidr:x] map[cidr:<nil>]]",
		"zero.below":      "zero is not an object",
		"new[1025]":       "the index of new[1025] is above the limit of 1024",
		"":                "the path is empty",
	} {
		root, path := sample(t, text)
		var got any = path.Set(root, "x")
		if got == nil {
			got = root[path[0].Key]
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", text, got, want)
		}
	}
}

func TestExpand(t *testing.T) {
	for text, want := range map[string]string{
		"rules[*].cidr": "[rules[0].cidr rules[2].cidr] <nil>",
		"rules[*][*]":   "[rules[0].cidr rules[2].cidr] <nil>",
		"pools[*].n":    "[pools[*].n pools.b.n] <nil>",
		"absent[*]":     "[] <nil>",
		"zero[*]":       "[] zero is not a list or an object",
	} {
		root, path := sample(t, text)
		paths, err := path.Expand(root)
		if got := fmt.Sprintf("%v %v", paths, err); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestSetStoresOrChangesNothing(t *testing.T) {
	segment := rapid.SampledFrom([]Segment{{Key: "a"}, {Key: "b.c"}, {IsIndex: true}, {IsIndex: true, Index: 2}, {IsIndex: true, Index: MaxIndex + 1}})
	rapid.Check(t, func(t *rapid.T) {
		root := map[string]any{}
		for i, segments := range rapid.SliceOfN(rapid.SliceOfN(segment, 0, 3), 1, 8).Draw(t, "paths") {
			path, before := append(Of("root"), segments...), runtime.DeepCopyJSON(root)
			if err := path.Set(root, int64(i)); err != nil {
				if diff := cmp.Diff(before, root); diff != "" {
					t.Fatalf("setting %s failed and changed the value:\n%s", path, diff)
				}
			} else if got, found, _ := path.Get(root); !found || got != int64(i) {
				t.Fatalf("%s was set to %d and reads as %v", path, i, got)
			}
		}
	})
}
