package terraform_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	tf "github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// TestMain has the test binary act as a provider of protocol 6 when it is run under a provider's name.
func TestMain(m *testing.M) {
	if name := filepath.Base(os.Args[0]); strings.HasPrefix(name, "terraform-provider-toy") {
		if err := tf6server.Serve("toy", func() tf.ProviderServer { return &toy{later: strings.HasSuffix(name, "2.0.0")} }); err != nil {
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// toy keeps boxes as files in a folder, where other files tell it how to misbehave. Its later version
// gives ids a prefix, which an upgrade of the state must add.
type toy struct {
	tf.ProviderServer
	later   bool
	dir     string
	stopped atomic.Bool
}

type box struct{ Shape, Label, Password, Colour *string }

var (
	lidType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{"colour": tftypes.String}}
	boxType = tftypes.Object{AttributeTypes: map[string]tftypes.Type{"id": tftypes.String, "shape": tftypes.String, "label": tftypes.String, "password": tftypes.String, "lid": lidType}}
)

func (t *toy) GetProviderSchema(context.Context, *tf.GetProviderSchemaRequest) (*tf.GetProviderSchemaResponse, error) {
	schema := &tf.Schema{Block: &tf.SchemaBlock{Attributes: []*tf.SchemaAttribute{
		{Name: "id", Type: tftypes.String, Computed: true},
		{Name: "shape", Type: tftypes.String, Required: true},
		{Name: "label", Type: tftypes.String, Optional: true},
		{Name: "password", Type: tftypes.String, Optional: true, Sensitive: true},
		{Name: "lid", Optional: true, NestedType: &tf.SchemaObject{Nesting: tf.SchemaObjectNestingModeSingle, Attributes: []*tf.SchemaAttribute{{Name: "colour", Type: tftypes.String, Optional: true}}}},
	}}}
	if t.later {
		schema.Version = 1
	}
	return &tf.GetProviderSchemaResponse{
		Provider:        &tf.Schema{Block: &tf.SchemaBlock{Attributes: []*tf.SchemaAttribute{{Name: "dir", Type: tftypes.String, Required: true, Sensitive: true}}}},
		ResourceSchemas: map[string]*tf.Schema{"toy_box": schema},
	}, nil
}

func (t *toy) ValidateProviderConfig(context.Context, *tf.ValidateProviderConfigRequest) (*tf.ValidateProviderConfigResponse, error) {
	return &tf.ValidateProviderConfigResponse{}, nil
}

func (t *toy) ConfigureProvider(_ context.Context, r *tf.ConfigureProviderRequest) (*tf.ConfigureProviderResponse, error) {
	t.dir = *text(members(must(r.Config.Unmarshal(tftypes.Object{AttributeTypes: map[string]tftypes.Type{"dir": tftypes.String}})))["dir"])
	t.log("start %d %q", os.Getpid(), os.Getenv("SERVERS_OWN"))
	return &tf.ConfigureProviderResponse{}, nil
}

func (t *toy) StopProvider(context.Context, *tf.StopProviderRequest) (*tf.StopProviderResponse, error) {
	t.stopped.Store(true)
	return &tf.StopProviderResponse{}, nil
}

func (t *toy) ValidateResourceConfig(context.Context, *tf.ValidateResourceConfigRequest) (*tf.ValidateResourceConfigResponse, error) {
	return &tf.ValidateResourceConfigResponse{}, nil
}

func (t *toy) UpgradeResourceState(_ context.Context, r *tf.UpgradeResourceStateRequest) (*tf.UpgradeResourceStateResponse, error) {
	state := members(must(r.RawState.Unmarshal(boxType)))
	if t.later && r.Version == 0 {
		state["id"] = tftypes.NewValue(tftypes.String, "v2:"+*text(state["id"]))
	}
	return &tf.UpgradeResourceStateResponse{UpgradedState: dynamic(state)}, nil
}

func (t *toy) ImportResourceState(_ context.Context, r *tf.ImportResourceStateRequest) (*tf.ImportResourceStateResponse, error) {
	return &tf.ImportResourceStateResponse{ImportedResources: []*tf.ImportedResource{{TypeName: r.TypeName, State: box{}.state(r.ID)}}}, nil
}

func (t *toy) ReadResource(_ context.Context, r *tf.ReadResourceRequest) (*tf.ReadResourceResponse, error) {
	id, known := boxIn(r.CurrentState)
	content, err := os.ReadFile(t.file(id))
	if err != nil {
		return &tf.ReadResourceResponse{NewState: dynamic(nil)}, nil //nolint:nilerr // there is no such box
	}
	var found box
	must(0, json.Unmarshal(content, &found))
	found.Password = known.Password
	return &tf.ReadResourceResponse{NewState: found.state(id)}, nil
}

func (t *toy) PlanResourceChange(_ context.Context, r *tf.PlanResourceChangeRequest) (*tf.PlanResourceChangeResponse, error) {
	planned := members(must(r.ProposedNewState.Unmarshal(boxType)))
	if planned["id"].IsNull() {
		planned["id"] = tftypes.NewValue(tftypes.String, tftypes.UnknownValue)
	}
	return &tf.PlanResourceChangeResponse{PlannedState: dynamic(planned), RequiresReplace: []*tftypes.AttributePath{tftypes.NewAttributePath().WithAttributeName("shape")}}, nil
}

func (t *toy) ApplyResourceChange(_ context.Context, r *tf.ApplyResourceChangeRequest) (*tf.ApplyResourceChangeResponse, error) {
	id, _ := boxIn(r.PriorState)
	_, next := boxIn(r.PlannedState)
	failure := func(state *tf.DynamicValue, message string) (*tf.ApplyResourceChangeResponse, error) {
		return &tf.ApplyResourceChangeResponse{NewState: state, Diagnostics: []*tf.Diagnostic{{Severity: tf.DiagnosticSeverityError, Summary: message}}}, nil
	}
	switch {
	case next.Shape == nil:
		t.log("delete")
		return &tf.ApplyResourceChangeResponse{NewState: dynamic(nil)}, os.Remove(t.file(id))
	case t.told("refuse"):
		return failure(r.PlannedState, "the password "+*next.Password+" is too weak")
	case id != "":
		t.log("update")
	case t.toldOnce("crash-early"):
		os.Exit(2)
	default:
		if id = rand.Text(); t.later {
			id = "v2:" + id
		}
		t.log("create")
	}
	must(0, os.WriteFile(t.file(id), must(json.Marshal(next)), 0o600))
	if t.toldOnce("crash-late") {
		os.Exit(2)
	}
	for ; t.told("slow"); time.Sleep(10 * time.Millisecond) {
		if t.stopped.Load() {
			return failure(next.state(id), "waiting for the box: context canceled")
		}
	}
	return &tf.ApplyResourceChangeResponse{NewState: next.state(id)}, nil
}

func (t *toy) file(id string) string {
	if rest, prefixed := strings.CutPrefix(id, "v2:"); prefixed == t.later {
		return filepath.Join(t.dir, rest+".box")
	}
	return filepath.Join(t.dir, "nowhere")
}

func (t *toy) told(what string) bool {
	_, err := os.Stat(filepath.Join(t.dir, what))
	return err == nil
}

func (t *toy) toldOnce(what string) bool { return os.Remove(filepath.Join(t.dir, what)) == nil }

func (t *toy) log(format string, args ...any) {
	file := must(os.OpenFile(filepath.Join(t.dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
	defer file.Close()
	fmt.Fprintf(file, format+"\n", args...)
}

func (b box) state(id string) *tf.DynamicValue {
	state := map[string]tftypes.Value{"lid": tftypes.NewValue(lidType, nil)}
	for name, value := range map[string]*string{"id": &id, "shape": b.Shape, "label": b.Label, "password": b.Password} {
		state[name] = tftypes.NewValue(tftypes.String, value)
	}
	if b.Colour != nil {
		state["lid"] = tftypes.NewValue(lidType, map[string]tftypes.Value{"colour": tftypes.NewValue(tftypes.String, b.Colour)})
	}
	return dynamic(state)
}

func boxIn(encoded *tf.DynamicValue) (id string, b box) {
	state := members(must(encoded.Unmarshal(boxType)))
	if found := text(state["id"]); found != nil {
		id = *found
	}
	return id, box{text(state["shape"]), text(state["label"]), text(state["password"]), text(members(state["lid"])["colour"])}
}

func members(object tftypes.Value) (all map[string]tftypes.Value) {
	if object.Type() != nil {
		must(0, object.As(&all))
	}
	return all
}

func text(value tftypes.Value) (found *string) {
	if value.Type() != nil && value.IsKnown() {
		must(0, value.As(&found))
	}
	return found
}

func dynamic(state map[string]tftypes.Value) *tf.DynamicValue {
	if state == nil {
		return new(must(tf.NewDynamicValue(boxType, tftypes.NewValue(boxType, nil))))
	}
	return new(must(tf.NewDynamicValue(boxType, tftypes.NewValue(boxType, state))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
