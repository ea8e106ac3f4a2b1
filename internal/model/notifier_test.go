package model

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kedge/kedge/internal/object"
)

func TestANotifierNeedsOneDestinationAndSaneWaits(t *testing.T) {
	for spec, want := range map[string]string{
		`{slack: {}}`:                       "",
		`{}`:                                "exactly one of webhook and slack",
		`{slack: {}, webhook: {}}`:          "exactly one of webhook and slack",
		`{slack: {}, groupWait: soon}`:      "is not a duration",
		`{slack: {}, groupWait: 0s}`:        "from 100ms to 1h",
		`{webhook: {}, maxGroupWait: 100h}`: "from 100ms to 1h",
	} {
		o, found := &object.Object{}, &findings{}
		if err := yaml.Unmarshal([]byte("spec: "+spec), &o.Object); err != nil {
			t.Fatal(err)
		}
		checkNotifier(o, found)
		if (len(found.errors) == 0) != (want == "") || want != "" && !strings.Contains(found.errors[0].Message, want) {
			t.Errorf("%s: got %v, want %q", spec, found.errors, want)
		}
	}
}
