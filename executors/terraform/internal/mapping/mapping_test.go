package mapping

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/kedge/kedge/executors/terraform/internal/wire"
	"github.com/kedge/kedge/schemas"
)

func attribute(name, of string) *wire.Attribute {
	return &wire.Attribute{Name: name, Type: []byte(of), Optional: true}
}

// sample has a member of each shape that providers use.
func sample(t interface{ Fatal(...any) }) Members {
	rule := &wire.Block{Attributes: []*wire.Attribute{
		attribute("port", `"number"`), {Name: "rule_id", Type: []byte(`"string"`), Computed: true}, {Name: "token", Type: []byte(`"string"`), Optional: true, Sensitive: true},
	}}
	encoded, _ := proto.Marshal(&wire.Schema{Block: &wire.Block{
		Attributes: []*wire.Attribute{
			attribute("size", `"number"`), attribute("zone_names", `["set","string"]`), attribute("labels", `["map","string"]`), attribute("anything", `"dynamic"`),
			attribute("routes", `["list",["object",{"next_hop":"string"}]]`), {Name: "arn", Type: []byte(`"string"`), Computed: true},
			{Name: "peers", Optional: true, Nested: &wire.NestedType{Nesting: wire.Nesting_MAP, Attributes: []*wire.Attribute{attribute("host_name", `"string"`)}}},
		},
		Blocks: []*wire.NestedBlock{{Name: "rule", Nesting: wire.Nesting_SET, Block: rule}, {Name: "default_rule", Nesting: wire.Nesting_LIST, MaxItems: 1, Block: rule}},
	}})
	schema, err := Decode(encoded)
	if err != nil {
		t.Fatal(err)
	}
	return schema.Members
}

func drawSpec(t *rapid.T) map[string]any {
	word, port := rapid.StringMatching(`[a-z_]{1,4}`), rapid.Int64Range(1, 1<<53)
	spec := map[string]any{}
	for name, value := range map[string]any{
		"size": port.Draw(t, "size"), "zoneNames": []any{word.Draw(t, "zone")}, "labels": map[string]any{word.Draw(t, "key"): word.Draw(t, "value")},
		"anything": map[string]any{"a_b": []any{true, word.Draw(t, "any")}}, "routes": []any{map[string]any{"nextHop": word.Draw(t, "hop")}},
		"peers": map[string]any{word.Draw(t, "peer"): map[string]any{"hostName": word.Draw(t, "host")}},
		"rule":  []any{map[string]any{"port": port.Draw(t, "port")}}, "defaultRule": map[string]any{"port": port.Draw(t, "default")},
	} {
		spec[name] = value
	}
	for _, name := range []string{"size", "zoneNames", "labels", "anything", "routes", "peers", "rule", "defaultRule"} {
		if rapid.Bool().Draw(t, "without "+name) {
			delete(spec, name)
		}
	}
	return spec
}

func TestASpecComesBackAsItWasAndLeavesTheRestAlone(t *testing.T) {
	members := sample(t)
	rapid.Check(t, func(t *rapid.T) {
		first, second := drawSpec(t), drawSpec(t)
		state, err := members.Config(Spec{Fields: first})
		if diff := cmp.Diff(first, members.Observe(state)); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
		state = With(state, "arn", cty.StringVal("arn:1"))
		config, err := members.Config(Spec{Fields: second, Prior: state})
		if err != nil || !config.GetAttr("arn").IsNull() {
			t.Fatal(err, config)
		}
		proposed, want := members.Propose(state, config), members.Observe(state)
		for name, value := range second {
			want[name] = value
		}
		if diff := cmp.Diff(want, members.Observe(proposed)); diff != "" {
			t.Fatal(diff)
		}
		if differs := !cmp.Equal(want, members.Observe(state)); Changes(state, proposed) != differs || !differs && len(second) > 0 && !Satisfies(second, members.Observe(state)) {
			t.Fatalf("a change is %v, and the two say otherwise", differs)
		}
	})
}

func TestASecretInsideABlockIsSentAndNeverObserved(t *testing.T) {
	members, ref := sample(t), schemas.SecretKeyRef{Name: "s", Key: "k"}
	fields := map[string]any{"rule": []any{map[string]any{"port": int64(1), "tokenSecretRef": map[string]any{"name": "s", "key": "k"}}}}
	if refs := members.SecretRefs(fields); !cmp.Equal(refs, []schemas.SecretKeyRef{ref}) {
		t.Fatalf("it asks for %v", refs)
	}
	state, err := members.Config(Spec{Fields: fields, Secrets: map[schemas.SecretKeyRef]string{ref: "hush"}})
	if err != nil || !cmp.Equal(members.Sensitive(state), map[string]string{"rule.0.token": "hush"}) {
		t.Fatal(err, members.Sensitive(state))
	}
	if diff := cmp.Diff(map[string]any{"rule": []any{map[string]any{"port": int64(1)}}}, members.Observe(state)); diff != "" {
		t.Error(diff)
	}
	if _, err := members.Config(Spec{Fields: map[string]any{"rule": map[string]any{"token": "hush"}}}); err == nil || err.Error() != "rule.token: the Terraform provider takes no such field; remove it" {
		t.Errorf("a secret in the spec gave %v", err)
	}
}
