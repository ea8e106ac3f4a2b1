//go:build conformance

package contract

import (
	"bytes"
	"os/exec"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

func TestTheAsyncAPIDocumentMeetsItsSpecification(t *testing.T) {
	file, err := exec.Command("node", "--print", `require.resolve("@asyncapi/specs/schemas/3.0.0-without-$id.json")`).CombinedOutput()
	if err != nil {
		t.Fatalf("this needs node, with @asyncapi/specs on NODE_PATH: %v\n%s", err, file)
	}
	specification := must(jsonschema.NewCompiler().Compile(string(bytes.TrimSpace(file))))
	document := must(yaml.YAMLToJSON(must(documents(root))[asyncAPIFile]))
	if err := specification.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(document)))); err != nil {
		t.Error(err)
	}
}
