package lifecycle

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/schemas"
)

func TestParsePolicies(t *testing.T) {
	for _, c := range []struct {
		management []string
		deletion   string
		want       Policies
	}{
		{nil, "", Policies{Create: true, Update: true, Delete: true}},
		{[]string{"*"}, "Orphan", Policies{Create: true, Update: true}},
		{[]string{"Observe", "Delete"}, "Orphan", Policies{}},
		{[]string{"Observe", "Update"}, "Delete", Policies{Update: true}},
		{[]string{}, "Delete", Policies{Paused: true}},
	} {
		if got := ParsePolicies(c.management, c.deletion); got != c.want {
			t.Errorf("%#v with %q allows %+v, want %+v", c.management, c.deletion, got, c.want)
		}
	}
}

func TestRename(t *testing.T) {
	made := State{ID: "id", ExternalName: "shown", Created: true}
	doubt := Intent{Token: "token", ID: "db", Doubted: true}
	for name, c := range map[string]struct {
		state      State
		annotation string
		ok         bool
		want       State
	}{
		"the name that we showed is no licence to adopt": {made, "shown", true, made},
		"nor is taking it off a reason to let go":        {made, "", true, made},
		"what we made is not left behind":                {made, "other", false, made},
		"nor is what we may have made":                   {State{Intent: doubt}, "other", false, State{Intent: doubt}},
		"the name that a lost create asked for":          {State{Intent: doubt}, "db", true, State{Named: "db", Intent: doubt}},
		"what we adopted can be swapped":                 {State{ID: "a", Named: "a", DeclaredTags: []string{"t"}}, "b", true, State{Named: "b"}},
	} {
		if ok := c.state.Rename(c.annotation); ok != c.ok || !cmp.Equal(c.state, c.want) {
			t.Errorf("%s: got %v and %+v", name, ok, c.state)
		}
	}
}

func TestDesire(t *testing.T) {
	for name, c := range map[string]struct {
		state State
		want  fields
	}{
		"an adopted resource gets no tags of ours": {State{ID: "a"}, fields{}},
		"a create carries its intent":              {State{Intent: Intent{Token: "t"}}, fields{"tags": fields{executors.OwnerTag: me, executors.IntentTag: "t"}}},
		"a new resource loses the cloud's default": {State{ID: "a", Created: true, Fresh: true}, fields{"tags": fields{executors.OwnerTag: me}, "egress": []any{}}},
		"a withdrawn setting is emptied":           {State{ID: "a", DeclaredAttached: []string{"rules"}}, fields{"rules": []any{}}},
	} {
		if diff := cmp.Diff(c.want, Desire(numbered, fields{}, c.state, me)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestAttachedFieldsInsideObjects(t *testing.T) {
	type block struct {
		Size  int      `json:"size"`
		Rules []string `json:"rules" kedge:"attached"`
	}
	kind := &executors.Kind{Schema: schemas.Kind{Fields: schemas.FieldsOf[struct {
		Kept    block `json:"kept"`
		Setting block `json:"setting" kedge:"attached"`
	}]()}}
	var state State
	state.Declaring(kind, fields{"kept": fields{"rules": []any{"a"}}, "setting": fields{"rules": []any{"a"}}})
	none := []any{}
	for _, c := range []struct{ declared, want fields }{
		{fields{}, fields{"kept": fields{"rules": none}, "setting": fields{}}},
		{
			fields{"kept": fields{"rules": []any{"b"}}, "setting": fields{"size": 1}},
			fields{"kept": fields{"rules": []any{"b"}}, "setting": fields{"size": 1, "rules": none}},
		},
	} {
		before := drift.Show(c.declared)
		if diff := cmp.Diff(c.want, Desire(kind, c.declared, state, me)); diff != "" || drift.Show(c.declared) != before {
			t.Errorf("%s became %v: %s", before, c.declared, diff)
		}
	}
	if state.Converged(kind, fields{}); len(Desire(kind, fields{}, state, me)) > 0 {
		t.Error("what has left the cloud is still wanted")
	}
}
