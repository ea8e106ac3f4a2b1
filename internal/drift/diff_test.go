package drift

import (
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"pgregory.net/rapid"

	"github.com/kedge/kedge/schemas"
)

type (
	values = map[string]any
	list   = []any
)

var fields = schemas.FieldsOf[struct {
	Name     string               `json:"name" kedge:"immutable"`
	Size     int                  `json:"size"`
	Public   bool                 `json:"public"`
	Engine   string               `json:"engine" kedge:"foldcase"`
	Zones    []string             `json:"zones"`
	Steps    []string             `json:"steps" kedge:"ordered"`
	Settings map[string]string    `json:"settings"`
	Tags     map[string]string    `json:"tags"`
	Force    bool                 `json:"force" kedge:"option"`
	ARN      string               `json:"arn" kedge:"output"`
	Password schemas.SecretKeyRef `json:"password"`
	Alias    struct {
		Name string `json:"name"`
		Zone string `json:"zone" kedge:"immutable"`
	} `json:"alias"`
	Rules []struct {
		Port  int      `json:"port"`
		CIDRs []string `json:"cidrs"`
		ID    string   `json:"id" kedge:"output"`
	} `json:"rules"`
}]()

func TestDiff(t *testing.T) {
	for name, c := range map[string]struct {
		declared, actual values
		want             []Change
	}{
		"an undeclared field is not compared": {values{}, values{"size": 5}, nil},
		"a declared zero is enforced":         {values{"public": false}, values{"public": true}, []Change{{Field: "public", Declared: false, Actual: true}}},
		"left out equals empty":               {values{"size": 0, "public": false, "engine": "", "zones": list{}, "settings": values{}}, values{}, nil},
		"a number's Go type does not matter":  {values{"size": int64(5)}, values{"size": 5.0}, nil},
		"case is folded where described":      {values{"engine": "MySQL"}, values{"engine": "mysql"}, nil},
		"and nowhere else":                    {values{"name": "A"}, values{"name": "a"}, []Change{{Field: "name", Declared: "A", Actual: "a", Immutable: true}}},
		"a set ignores order and repeats":     {values{"zones": list{"a", "b", "a"}}, values{"zones": list{"b", "a"}}, nil},
		"an ordered list does not":            {values{"steps": list{"a", "b"}}, values{"steps": list{"b", "a"}}, []Change{{Field: "steps", Declared: list{"a", "b"}, Actual: list{"b", "a"}}}},
		"a comma is not two items":            {values{"zones": list{"a,b"}}, values{"zones": list{"a", "b"}}, []Change{{Field: "zones", Declared: list{"a,b"}, Actual: list{"a", "b"}}}},
		"an empty list is the whole list":     {values{"rules": list{}}, values{"rules": list{values{"port": 0}}}, []Change{{Field: "rules", Declared: list{}, Actual: list{values{"port": 0}}}}},
		"an item's outputs are not compared":  {values{"rules": list{values{"port": 1}}}, values{"rules": list{values{"port": 1, "id": "r-1"}}}, nil},
		"a map is compared whole":             {values{"settings": values{}}, values{"settings": values{"a": ""}}, []Change{{Field: "settings", Declared: values{}, Actual: values{"a": ""}}}},
		"undeclared members are left alone":   {values{"alias": values{"name": "a"}}, values{"alias": values{"name": "a", "zone": "z"}}, nil},
		"a member is named by its path":       {values{"alias": values{"zone": "y"}}, values{"alias": values{"zone": "z"}}, []Change{{Field: "alias.zone", Declared: "y", Actual: "z", Immutable: true}}},
		"options, outputs and secrets":        {values{"force": true, "arn": "a", "password": values{"name": "s"}}, values{}, nil},
		"foreign tags are left alone":         {values{"tags": values{"a": "1"}}, values{"tags": values{"a": "1", "b": "2"}}, nil},
		"an empty tag is not a missing one":   {values{"tags": values{"a": ""}}, values{}, []Change{{Field: "tags.a", Declared: ""}}},
		"tags as a list equal tags as a map":  {values{"tags": list{values{"key": "a", "value": "1"}}}, values{"tags": values{"a": "1"}}, nil},
	} {
		if diff := cmp.Diff(c.want, Diff(fields, c.declared, c.actual)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestChangeNamesItsParts(t *testing.T) {
	if key, isTag := (Change{Field: "tags.kedge.io/owner"}).Tag(); !isTag || key != "kedge.io/owner" {
		t.Errorf("the tag is %q, %v", key, isTag)
	}
	if _, isTag := (Change{Field: "tagsAll"}).Tag(); isTag {
		t.Error("tagsAll is taken for a tag")
	}
	added, removed := Change{Declared: list{"a", "b"}, Actual: list{"b", "c"}}.Items()
	if !cmp.Equal(added, list{"c"}) || !cmp.Equal(removed, list{"a"}) {
		t.Errorf("added %v and removed %v", added, removed)
	}
}

// words could be confused with each other, or with the punctuation of a canonical value.
var words = rapid.SampledFrom([]string{"", "a", "b", "a,b", `"a"`, "0", "false", "null", "[a]", "a:b"})

func drawList[T any](t *rapid.T, item *rapid.Generator[T]) list {
	return rapid.SliceOfN(item.AsAny(), 0, 3).Draw(t, "list")
}

var resources = rapid.Custom(func(t *rapid.T) values {
	texts := rapid.MapOfN(words, words.AsAny(), 0, 3)
	rule := rapid.Custom(func(t *rapid.T) values {
		return values{"port": rapid.Int64Range(0, 2).Draw(t, "port"), "cidrs": drawList(t, words)}
	})
	return values{
		"name": words.Draw(t, "name"), "size": rapid.Int64Range(0, 2).Draw(t, "size"), "public": rapid.Bool().Draw(t, "public"),
		"zones": drawList(t, words), "steps": drawList(t, words), "rules": drawList(t, rule),
		"settings": texts.Draw(t, "settings"), "tags": texts.Draw(t, "tags"), "alias": values{"name": words.Draw(t, "alias")},
	}
})

func TestTheOrderOfASetIsNoChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		declared := resources.Draw(t, "declared")
		actual := runtime.DeepCopyJSON(declared)
		shuffle := func(holder values, name string) { holder[name] = rapid.Permutation(holder[name].(list)).Draw(t, name) }
		shuffle(actual, "zones")
		shuffle(actual, "rules")
		for _, rule := range actual["rules"].(list) {
			shuffle(rule.(values), "cidrs")
		}
		if changes := append(Diff(fields, declared, actual), Moved(fields, declared, actual)...); len(changes) > 0 {
			t.Fatalf("found %v", changes)
		}
	})
}

func TestARealChangeShowsAndNothingElse(t *testing.T) {
	edits := map[string]func(values){
		"name":     func(v values) { v["name"] = v["name"].(string) + "x" },
		"size":     func(v values) { v["size"] = v["size"].(int64) - 1 },
		"public":   func(v values) { v["public"] = !v["public"].(bool) },
		"zones":    func(v values) { v["zones"] = append(v["zones"].(list), "new") },
		"steps":    func(v values) { v["steps"] = append(v["steps"].(list), "") },
		"rules":    func(v values) { v["rules"] = append(v["rules"].(list), values{"cidrs": list{"0.0.0.0/0"}}) },
		"settings": func(v values) { v["settings"].(values)["new"] = "" },
		"tags":     func(v values) { v["tags"].(values)["new"] = "" },
		"alias":    func(v values) { v["alias"].(values)["name"] = "new" },
	}
	rapid.Check(t, func(t *rapid.T) {
		before := resources.Draw(t, "before")
		for _, field := range slices.Sorted(maps.Keys(edits)) {
			after := runtime.DeepCopyJSON(before)
			edits[field](after)
			found := [][]Change{Diff(fields, after, before), Moved(fields, before, after), Moved(fields, after, before)}
			if field != "tags" {
				found = append(found, Diff(fields, before, after))
			}
			for _, changes := range found {
				if len(changes) != 1 || changes[0].TopField() != field {
					t.Fatalf("an edit of %s shows as %v", field, changes)
				}
			}
		}
	})
}
