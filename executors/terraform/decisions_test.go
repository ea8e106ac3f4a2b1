package terraform

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/terraform/internal/mapping"
	"github.com/kedge/kedge/executors/terraform/internal/plugin"
	"github.com/kedge/kedge/internal/upbound"
)

type attributes = map[string]cty.Value

// visitOf is to a resource of a type whose optional arguments are the given attributes.
func visitOf(typeName string, state attributes, want executors.Fields) *visit {
	provider, _, _ := strings.Cut(typeName, "_")
	described := &mapping.Schema{}
	for _, name := range slices.Sorted(maps.Keys(state)) {
		described.Members = append(described.Members, mapping.Member{Name: name, Field: upbound.FieldName(name), Type: state[name].Type(), Optional: true})
	}
	outlined := outline{service: provider, traits: traits{binary: provider}}
	if provider == "random" {
		outlined.traits = traits{}
	}
	return &visit{kind: newKind(outlined, plugin.Type{Name: typeName, Schema: described}, nil), client: &client{}, resource: resource{Owner: "owner", Want: want}}
}

func TestOnlyTheSpecSaysHowMuchADeletionDestroys(t *testing.T) {
	for _, c := range []struct {
		name        string
		declared    any
		stored, due cty.Value
	}{
		{"recovery_window_in_days", nil, cty.NullVal(cty.Number), cty.NumberIntVal(30)},
		{"recovery_window_in_days", nil, cty.Zero, cty.NumberIntVal(30)},
		{"recovery_window_in_days", int64(0), cty.NumberIntVal(30), cty.Zero},
		{"deletion_window_in_days", float64(7), cty.NullVal(cty.Number), cty.NumberIntVal(7)},
		{"close_on_deletion", nil, cty.True, cty.False},
		{"force_destroy", true, cty.False, cty.True},
		{"skip_destroy", true, cty.NullVal(cty.Bool), cty.True},
		{"skip_destroy", nil, cty.True, cty.True},
		{"final_snapshot_identifier", "new", cty.StringVal("old"), cty.StringVal("new")},
		{"description", "new", cty.StringVal("old"), cty.StringVal("old")},
	} {
		state := attributes{c.name: c.stored}
		v := visitOf("aws_thing", state, executors.Fields{upbound.FieldName(c.name): c.declared})
		if got := v.asDeclaredForDeletion(cty.ObjectVal(state)).GetAttr(c.name); !got.RawEquals(c.due) {
			t.Errorf("%s, declared as %v and stored as %#v, is %#v", c.name, c.declared, c.stored, got)
		}
	}
}

func TestAFinalSnapshotIsNamedForWhatCanHaveOne(t *testing.T) {
	const snapshot = "final_snapshot_identifier"
	for engine, due := range map[string]string{"postgres": "final-orders-", "memcached": ""} {
		state := attributes{"id": cty.StringVal("db-X"), "identifier": cty.StringVal("Orders"), "engine": cty.StringVal(engine), snapshot: cty.NullVal(cty.String)}
		got := mapping.Text(visitOf("aws_thing", state, nil).withFinalSnapshot(cty.ObjectVal(state)), snapshot)
		if !strings.HasPrefix(got, due) || due == "" && got != "" {
			t.Errorf("%s: the snapshot is %q", engine, got)
		}
	}
}

func TestAnIDThatIsOnlyANameIsQualified(t *testing.T) {
	for _, c := range []struct{ typeName, qualifier, id string }{
		{"aws_lambda_permission", "", "f/allow"},
		{"aws_lambda_permission", "live", "f:live/allow"},
		{"aws_lambda_function", "", "allow"},
		{"random_integer", "", "owner"},
	} {
		state := attributes{"id": cty.StringVal("allow"), "function_name": cty.StringVal("f"), "qualifier": cty.StringVal(c.qualifier)}
		if id, name := visitOf(c.typeName, state, nil).identify(cty.ObjectVal(state)); id != c.id || name != "allow" {
			t.Errorf("%+v has the id %q and the name %q", c, id, name)
		}
	}
}

func TestOnlyTheServersOwnFilesAreRefused(t *testing.T) {
	for typeName, refused := range map[string]bool{"aws_lambda_function": true, "google_cloudbuild_trigger": false} {
		if v := visitOf(typeName, attributes{"filename": cty.StringVal("")}, nil); v.Members[0].Hidden != refused {
			t.Errorf("%s: filename is refused: %v", typeName, !refused)
		}
	}
}
