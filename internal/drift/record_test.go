package drift

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestBehind(t *testing.T) {
	for name, c := range map[string]struct {
		declared, before, after values
		want                    []Change
	}{
		"an edit of the spec":            {values{"size": 2}, values{"size": 1}, values{"size": 1}, nil},
		"a move to the declared value":   {values{"size": 2}, values{"size": 1}, values{"size": 2}, nil},
		"a move of an output":            {values{}, values{"arn": "a"}, values{"arn": "b"}, nil},
		"a move from the declared value": {values{"size": 1}, values{"size": 1}, values{"size": 3}, []Change{{Field: "size", Declared: 1, Actual: 3}}},
		"a move of an undeclared field":  {values{}, values{"size": 1}, values{"size": 3}, []Change{{Field: "size", Declared: 1, Actual: 3, Undeclared: true}}},
		"a move of a member": {
			values{"alias": values{"name": "a"}}, values{"alias": values{"name": "a"}}, values{"alias": values{"name": "b"}},
			[]Change{{Field: "alias.name", Declared: "a", Actual: "b"}},
		},
		"one tag edited in the spec, one removed by hand and one added": {
			values{"tags": values{"a": "new", "a.b": "1"}}, values{"tags": values{"a": "old", "a.b": "1"}}, values{"tags": values{"a": "old", "c": "2"}},
			[]Change{{Field: "tags.a.b", Declared: "1"}, {Field: "tags.c", Actual: "2", Undeclared: true}},
		},
	} {
		got := Behind(Diff(fields, c.declared, c.after), Moved(fields, c.before, c.after), c.declared)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestARecordKeepsEachFieldsLatestValue(t *testing.T) {
	record := Record{Fields: []Change{{Field: "size", Actual: 2}, {Field: "name", Actual: "a"}}}
	record.Add([]Change{{Field: "size", Actual: 3}})
	if want := []Change{{Field: "name", Actual: "a"}, {Field: "size", Actual: 3}}; !cmp.Equal(record.Fields, want) {
		t.Errorf("got %v, want %v", record.Fields, want)
	}
}
