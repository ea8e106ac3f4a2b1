package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
)

func widgetXRD(versions ...string) string {
	return `
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xwidgets.example.org}
spec:
  group: example.org
  names: {kind: XWidget, plural: xwidgets}
  claimNames: {kind: Widget, plural: widgets}
  versions: [` + strings.Join(versions, ", ") + "]\n"
}

func widgetVersion(settings, size string) string {
	return fmt.Sprintf(`{%s, subresources: {status: {}}, additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size}],
    schema: {openAPIV3Schema: {properties: {spec: {properties: {note: {type: string}, size: {type: integer, %s}}}}}}}`, settings, size)
}

func widget(version, spec string) string {
	return fmt.Sprintf("{apiVersion: example.org/%s, kind: Widget, metadata: {name: w, namespace: default}, spec: {%s}}\n", version, spec)
}

const (
	widgetClaim       = "widget/default/w"
	widgetComposition = `{apiVersion: apiextensions.crossplane.io/v1, kind: Composition, metadata: {name: widgets}, spec: {
  compositeTypeRef: {apiVersion: example.org/v1, kind: XWidget},
  resources: [{name: group, base: {apiVersion: ec2.aws.upbound.io/v1beta1, kind: SecurityGroup, spec: {forProvider: {}}},
    patches: [{fromFieldPath: spec.note, toFieldPath: spec.forProvider.tags.note}]}]}}
`
)

func TestTransitionRulesHoldAndOldValuesMayStay(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	const v1 = "name: v1, served: true, referenceable: true"
	const rules = `x-kubernetes-validations: [{rule: "self >= oldSelf", message: cannot shrink},
      {rule: "oldSelf.hasValue() || self < 10", optionalOldSelf: true, message: must start small}]`
	s.apply(widgetXRD(widgetVersion(v1, rules)), widgetComposition)
	expectText(t, s.refusal(widget("v1", "size: 20"), "apply", "-f", "-"), "spec.size: must start small")
	s.apply(widget("v1", "size: 5"))
	s.settled(widgetClaim)
	s.apply(widget("v1", "size: 20"))
	expectText(t, s.refusal(widget("v1", "size: 19"), "apply", "-f", "-"), "spec.size: cannot shrink")
	s.settled(widgetClaim)
	expectText(t, s.run("get", "widgets"), "SIZE", " 20 ")

	s.apply(widgetXRD(widgetVersion(v1, `maximum: 15, x-kubernetes-validations: [{rule: "self % 2 == 1"}]`)))
	s.apply(widget("v1", "size: 20, note: kept"))
	s.settled(widgetClaim)
	expectText(t, s.refusal(widget("v1", "size: 21"), "apply", "-f", "-"), "above the maximum of 15")
}

func TestAnXRDMovesToANewVersionUnderLiveObjects(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	s.apply(widgetXRD(widgetVersion("name: v1, served: true, referenceable: true", "")), widgetComposition, widget("v1", "size: 1, note: first"))
	s.settled(widgetClaim)
	noted := func(want string) {
		t.Helper()
		s.settled(widgetClaim)
		eventually(t, "the tag", func() error {
			return equal(object.String(s.list("securitygroup")[0].Object, "status", "atProvider", "tags", "note"), want)
		})
	}

	v2 := widgetVersion("name: v2, served: true, referenceable: true", "")
	s.apply(widgetXRD(widgetVersion("name: v1, served: true, deprecated: true, deprecationWarning: move to v2", ""), v2))
	output, _ := s.try(widget("v1", "size: 1, note: second"), "apply", "-f", "-")
	expectText(t, output, "warning", "move to v2", "configured")
	noted("second")

	s.apply(widgetXRD(widgetVersion("name: v1, served: false", ""), v2))
	expectText(t, s.refusal(widget("v1", "size: 1"), "apply", "-f", "-"), "use v2")
	s.connect()
	s.apply(widget("v2", "note: third"))
	noted("third")
	expect(t, "a field that the edit left out", object.Value(s.get(widgetClaim), "spec", "size"), nil)
	c.wantCalls("ec2:CreateSecurityGroup", 1)
	s.delete(widgetClaim)
	eventually(t, "the group to go", func() error { return equal(len(s.list("securitygroup")), 0) })
}
