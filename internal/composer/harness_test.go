package composer_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kedge/kedge/internal/composer"
	"github.com/kedge/kedge/internal/object"
)

func TestMain(m *testing.M) {
	// A fixed seed keeps runs repeatable. The command line can still choose another.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

// parse reads the fields of a YAML flow mapping, written without its braces.
func parse(t testing.TB, fields string) *object.Object {
	t.Helper()
	o := &object.Object{}
	if err := yaml.Unmarshal([]byte("{"+strings.ReplaceAll(fields, "\t", " ")+"}"), &o.Object); err != nil {
		t.Fatalf("%v in {%s}", err, fields)
	}
	return o
}

// mode turns the fields of a patch-and-transform input into those of a Composition's spec.
type mode func(input string) string

func legacy(input string) string { return input }

func pipeline(input string) string { return "pipeline: [" + step("first", input) + "]" }

func step(name, input string) string {
	return fmt.Sprintf("{step: %s, functionRef: {name: function-patch-and-transform}, input: {%s}}", name, input)
}

const thing = "base: {apiVersion: example.org/v1, kind: Thing}"

// oneResource returns an input with one resource, called it, that has these fields too.
func oneResource(fields string) string {
	return "resources: [{name: it, " + thing + ", " + fields + "}]"
}

func composition(t testing.TB, spec string) *object.Object {
	t.Helper()
	return parse(t, `apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: c},
		spec: {compositeTypeRef: {apiVersion: example.org/v1, kind: XApp}, `+spec+"}")
}

func compile(t testing.TB, spec string) *composer.Program {
	t.Helper()
	program, err := composer.Compile(composition(t, spec), nil)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// given returns a composite with that spec. If there is an observed resource, it is called it.
func given(t testing.TB, spec string, observed ...string) composer.Input {
	t.Helper()
	in := composer.Input{Composite: parse(t, "apiVersion: example.org/v1, kind: XApp, metadata: {name: shop}, spec: {"+spec+"}")}
	for _, fields := range observed {
		in.Observed = map[string]composer.Observed{"it": {Object: parse(t, fields), Connection: map[string][]byte{"password": []byte(secret)}}}
	}
	return in
}

const (
	secret  = "hunter2"
	isReady = `status: {conditions: [{type: Ready, status: "True"}]}`
)

func render(t testing.TB, spec string, in composer.Input) composer.Output {
	t.Helper()
	out, err := compile(t, spec).Render(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func wantFields(t testing.TB, got any, want string) {
	t.Helper()
	if diff := cmp.Diff(parse(t, want).Object, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantText(t testing.TB, got any, fragment string) {
	t.Helper()
	if text := fmt.Sprint(got); !strings.Contains(text, fragment) || strings.Contains(text, secret) {
		t.Errorf("got %s\nwant no secret, and %s", text, fragment)
	}
}
