package model

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/object"
)

func TestARuleAtTheRootSeesTheStoredStatus(t *testing.T) {
	parse := func(text string) *object.Object {
		documents, err := manifest.Parse("test", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return documents[0].Object
	}
	kinds, err := FromXRD(parse(`
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: disks.example.org}
spec:
  group: example.org
  names: {kind: Disk, plural: disks}
  versions:
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        x-kubernetes-validations: [{rule: "!has(self.status) || !self.status.attached || self.spec.zone == oldSelf.spec.zone", message: detach it first}]
        properties:
          spec: {properties: {zone: {type: string, default: a}}}
          status: {properties: {attached: {type: boolean}}}
`))
	if err != nil {
		t.Fatal(err)
	}
	const disk = "{apiVersion: example.org/v1, kind: Disk, metadata: {name: d}, %s}"
	for _, c := range []struct{ stored, edit, want string }{
		{"spec: {}", "spec: {zone: b}", "<nil>"},
		{"spec: {}, status: {attached: false, undeclared: 1}", "spec: {zone: b}", "<nil>"},
		{"spec: {}, status: {attached: true}", "spec: {zone: a}", "<nil>"},
		{"spec: {}, status: {attached: true}", "spec: {zone: b}, status: {attached: false}", "detach it first"},
	} {
		edit := parse(fmt.Sprintf(disk, c.edit))
		_, err := NewCatalog(kinds...).AdmitChange(parse(fmt.Sprintf(disk, c.stored)), edit)
		if fmt.Sprint(err) != c.want || (edit.Object["status"] != nil) != strings.Contains(c.edit, "status") {
			t.Errorf("%s over %s gave %v and %v, want %s", c.edit, c.stored, err, edit.Object, c.want)
		}
	}
}
