package cli

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/kedge/kedge/internal/manifest"
)

const gaugeXRD = `
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: gauges.example.org}
spec:
  group: example.org
  names: {kind: Gauge, plural: gauges}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [unit, level]
            anyOf: [{properties: {unit: {minLength: 1}}}]
            properties:
              unit: {type: string, default: bar}
              level: {type: integer, minimum: 0, exclusiveMinimum: true}
              port: {x-kubernetes-int-or-string: true}
              note: {type: string, nullable: true}
              extra: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

func runSchema(t *testing.T, input string, args ...string) (output, errors string, status int) {
	var out, failure bytes.Buffer
	status = Run(t.Context(), append([]string{"schema"}, args...), Streams{In: strings.NewReader(input), Out: &out, Err: &failure})
	return out.String(), failure.String(), status
}

func TestTheEditorSchemaTakesTheExamplesAndMarksMistakes(t *testing.T) {
	t.Parallel()
	output, failure, _ := runSchema(t, gaugeXRD, "-f", "-", "../../examples/database", "../../examples/clouds")
	printed, err := jsonschema.UnmarshalJSON(strings.NewReader(output))
	if err != nil {
		t.Fatal(err, failure)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("kedge.schema.json", printed); err != nil {
		t.Fatal(err)
	}
	compiled := compiler.MustCompile("kedge.schema.json")
	check := func(document manifest.Document) error {
		text, _ := json.Marshal(document.Object.Object)
		value, _ := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		return compiled.Validate(value)
	}

	files, _ := filepath.Glob("../../examples/*/*.yaml")
	examples, err := manifest.Load(files, nil)
	if err != nil || len(examples) < 100 {
		t.Fatalf("read %d examples: %v", len(examples), err)
	}
	for _, example := range examples {
		if err := check(example); err != nil {
			t.Errorf("%s:%d: %v", example.File, example.Line, err)
		}
	}

	const gauge, vpc = "apiVersion: example.org/v1\nkind: Gauge\nspec: ", "apiVersion: ec2.aws.upbound.io/v1beta1\nkind: VPC\nspec: "
	for text, fault := range map[string]string{
		gauge + "{level: 1, port: http, note: null, extra: {a: b}}": "",
		gauge + "{level: 0}":             "exclusiveMinimum",
		gauge + "{level: 1, port: true}": "/spec/port",
		gauge + "{level: 1, depth: 2}":   "depth",
		gauge + "{}":                     "level",
		vpc + "{forProvider: {region: us-east-1, cidrBlok: x}}":  "cidrBlok",
		"apiVersion: v1\nkind: Secret\nstringData: [a]":          "/stringData",
		"apiVersion: other.example.org/v1\nkind: Gauge\nspec: 1": "",
	} {
		documents, err := manifest.Load([]string{"-"}, strings.NewReader(text+"\nmetadata: {name: a}"))
		if err != nil {
			t.Fatal(err)
		}
		if err := check(documents[0]); (err == nil) != (fault == "") || err != nil && !strings.Contains(err.Error(), fault) {
			t.Errorf("%s\nwant the fault %q, got %v", text, fault, err)
		}
	}
}

func TestSchemaPrintsNothingFromBadFiles(t *testing.T) {
	for input, want := range map[string]string{
		strings.Replace(gaugeXRD, "type: integer", "type: whole", 1): "gauges.example.org",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: a}":          "hold no CompositeResourceDefinition",
	} {
		if output, failure, status := runSchema(t, input, "-f", "-"); output != "" || status != 1 || !strings.Contains(failure, want) {
			t.Errorf("want %q; got status %d, %d bytes and %q", want, status, len(output), failure)
		}
	}
}
