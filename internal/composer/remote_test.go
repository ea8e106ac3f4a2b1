package composer_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
)

const remoteStep = "{step: far, functionRef: {name: f}, input: {apiVersion: example.org/v1, kind: Input, size: 2}}"

// script answers calls in turn, from responses in protobuf's JSON form, and repeats the last.
type script struct {
	responses []string
	requests  []*fnv1.RunFunctionRequest
	function  composer.Function
}

func (s *script) call(_ context.Context, function composer.Function, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	encoded, err := yaml.YAMLToJSON([]byte("{" + s.responses[min(len(s.requests), len(s.responses)-1)] + "}"))
	s.requests, s.function = append(s.requests, request), function
	response := &fnv1.RunFunctionResponse{}
	return response, errors.Join(err, protojson.Unmarshal(encoded, response))
}

func compileRemote(t *testing.T, pkg, annotations, steps string) *composer.Program {
	t.Helper()
	function := parse(t, "metadata: {name: f, annotations: {"+annotations+"}}, spec: {package: 'example.org/x/"+pkg+":v1'}")
	program, err := composer.Compile(composition(t, "pipeline: ["+steps+"]"), []*object.Object{function})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func TestRemoteStepSpeaksTheWholeProtocol(t *testing.T) {
	const asks = `requirements: {resources: {zone: {apiVersion: v1, kind: Zone, matchName: a}}, schemas: {own: {apiVersion: v1, kind: Zone}},
 extraResources: {old: {apiVersion: v1, kind: Zone, matchLabels: {labels: {a: b}}}}}`
	s := &script{responses: []string{"context: {seen: 1}, results: [{message: superseded}], " + asks, asks + `, context: {seen: 2}, meta: {ttl: 1s},
 desired: {composite: {resource: {status: {count: 3}}, connectionDetails: {user: YQ==}, ready: READY_FALSE},
  resources: {made: {resource: {apiVersion: v1, kind: Thing, size: 2}, ready: READY_TRUE}}},
 results: [{severity: SEVERITY_NORMAL, message: fine}],
 conditions: [{type: Ready, status: STATUS_CONDITION_TRUE}, {type: Backed, reason: Why, target: TARGET_COMPOSITE_AND_CLAIM}]`}}
	in := given(t, "size: 1", "kind: Thing")
	in.Call, in.Schema = s.call, func(_, kind string) map[string]any { return map[string]any{"title": kind} }
	in.Lookup = func(_ context.Context, wanted composer.Selector) ([]*object.Object, error) {
		if wanted.Credential {
			return []*object.Object{parse(t, "apiVersion: v1, kind: Secret, metadata: {name: "+wanted.Name+"}, data: {key: aHVudGVyMg==}")}, nil
		}
		return []*object.Object{parse(t, fmt.Sprintf("found: '%s%s'", wanted.Name, wanted.Labels["a"]))}, nil
	}
	out, err := compileRemote(t, "function-kcl", "kedge.io/address: 'far:1', kedge.io/tls-secret: ns/tls", step("first", oneResource("patches: []"))+
		", {step: far, functionRef: {name: f}, input: {apiVersion: example.org/v1, kind: Input}, credentials: [{name: api, source: Secret, secretRef: {namespace: ns, name: api}}]}",
	).Render(t.Context(), in)
	if err != nil || len(s.requests) != 2 {
		t.Fatalf("%d calls, and %v", len(s.requests), err)
	}
	last := s.requests[1]
	for what, pair := range map[string][2]any{
		"function":     {s.function.Address + " " + string(s.function.TLS["key"]), "far:1 " + secret},
		"input":        {last.GetInput().AsMap()["kind"], "Input"},
		"composite":    {last.GetObserved().GetComposite().GetResource().AsMap()["spec"], "map[size:1]"},
		"connection":   {string(last.GetObserved().GetResources()["it"].GetConnectionDetails()["password"]), secret},
		"desired":      {last.GetDesired().GetResources()["it"].GetResource().AsMap()["kind"], "Thing"},
		"credentials":  {string(last.GetCredentials()["api"].GetCredentialData().GetData()["key"]), secret},
		"context":      {last.GetContext().AsMap()["seen"], 1},
		"required":     {last.GetRequiredResources()["zone"].GetItems()[0].GetResource().AsMap()["found"], "a"},
		"extra":        {last.GetExtraResources()["old"].GetItems()[0].GetResource().AsMap()["found"], "b"}, //nolint:staticcheck // Older functions use it.
		"schema":       {last.GetRequiredSchemas()["own"].GetOpenapiV3().AsMap()["title"], "Zone"},
		"tags differ":  {last.GetMeta().GetTag() != s.requests[0].GetMeta().GetTag(), true},
		"capabilities": {len(last.GetMeta().GetCapabilities()), 5},
		"readiness":    {[]any{len(out.Resources), out.Resources[0].Ready, out.Ready}, "[1 true false]"},
		"details":      {string(out.Connection["user"]), "a"},
		"conditions":   {out.Conditions, "[{Backed Unknown Why  true}]"},
		"results":      {out.Results, `[{Normal far fine} {Warning far a function cannot set the condition "Ready", so that is ignored}]`},
		"refresh":      {out.RefreshAfter, 10 * time.Second},
	} {
		if fmt.Sprint(pair[0]) != fmt.Sprint(pair[1]) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
	wantFields(t, out.Resources[0].Object.Object, "apiVersion: v1, kind: Thing, size: 2")
	wantFields(t, out.Status, "count: 3")
	wantFields(t, out.Context, "seen: 2")
}

func TestRemoteStepFailures(t *testing.T) {
	var restless []string
	for i := range 10 {
		restless = append(restless, fmt.Sprintf("requirements: {resources: {r%d: {apiVersion: v1, kind: Zone, matchName: a}}}", i))
	}
	const address = "kedge.io/address: 'localhost:1'"
	for _, c := range []struct {
		annotations string
		responses   []string
		want        string
	}{
		{address, []string{"results: [{severity: SEVERITY_FATAL, message: 'bad " + secret + "'}]"}, `spec.pipeline[1]: step "far": function f: bad`},
		{address, []string{""}, "returned no desired state"},
		{address, restless, "after 6 attempts"},
		{address + ", kedge.io/tls-secret: ns/tls", nil, "TLS Secret ns/tls does not exist"},
		{"kedge.io/address: 'unix:///run/a.sock'", nil, "kedge.io/address must be HOST:PORT"},
		{"kedge.io/tls-secret: ns/tls", nil, "has no effect without kedge.io/address"},
		{address + ", kedge.io/tls-secret: tls", nil, "NAMESPACE/NAME"},
	} {
		in := given(t, "", "kind: Thing")
		in.Call = (&script{responses: c.responses}).call
		_, err := compileRemote(t, "function-kcl", c.annotations, step("first", oneResource("patches: []"))+", "+remoteStep).Render(t.Context(), in)
		wantText(t, err, c.want)
	}
}

func TestRemoteStepSaysHowToReachItsFunction(t *testing.T) {
	const advice = "set the annotation kedge.io/address: HOST:PORT on the Function f, or run kedge with --function-command 'f=COMMAND'"
	program := compileRemote(t, "function-kcl", "", remoteStep)
	_, err := program.Render(t.Context(), given(t, ""))
	wantText(t, err, advice)
	wantText(t, program.Warnings(), advice)
	wantText(t, compileRemote(t, "function-kcl", "kedge.io/address: 'far:1'", remoteStep).Warnings(), "unencrypted")
	if warnings := compileRemote(t, "function-kcl", "kedge.io/address: '[::1]:1'", remoteStep).Warnings(); len(warnings) > 0 {
		t.Error(warnings)
	}
}

func TestAnAddressReplacesABuiltInFunction(t *testing.T) {
	in := given(t, "")
	in.Call = (&script{responses: []string{"context: {far: true}"}}).call
	out, err := compileRemote(t, "function-auto-ready", "kedge.io/address: 'localhost:1'", remoteStep).Render(t.Context(), in)
	if err != nil || out.Context["far"] != true || out.RefreshAfter != time.Minute {
		t.Errorf("got %+v, %v", out, err)
	}
}
