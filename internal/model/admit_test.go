package model_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kedge/kedge/internal/manifest"
	"github.com/kedge/kedge/internal/model"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/schemas"
)

type serverFields struct {
	Size     *string               `json:"size" kedge:"required" enum:"small,large"`
	Username *string               `json:"username"`
	Network  *string               `json:"networkId" kedge:"required" ref:"net.cloud.test/Network"`
	Groups   []string              `json:"groupIds" ref:"net.cloud.test/Group" refas:"groupId"`
	Password *schemas.SecretKeyRef `json:"passwordSecretRef"`
	Tags     map[string]string     `json:"tags"`
	ARN      *string               `json:"arn" kedge:"output"`
	Backup   *struct {
		Days *int64 `json:"days"`
	} `json:"backup" listin:"v1"`
}

func server(group string, namespaced bool) schemas.Kind {
	return schemas.Kind{
		Group: group, Kind: "Server", Plural: "servers", Versions: []string{"v2", "v1"}, Namespaced: namespaced,
		Class: schemas.Managed, Cloud: "test", Fields: schemas.FieldsOf[serverFields](),
		Spellings: map[string]string{"masterUsername": "username", "groupIdsRefs": "groupIdRefs"}, Unsupported: []string{"domain"},
	}
}

const xrdText = `
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: xcaches.example.org}
spec:
  group: example.org
  names: {kind: XCache, plural: xcaches}
  claimNames: {kind: Cache, plural: caches}
  versions:
  - {name: v0, served: true, schema: {openAPIV3Schema: {}}}
  - name: v1
    served: true
    referenceable: true
    schema:
      openAPIV3Schema:
        properties:
          spec:
            required: [memoryGB]
            x-kubernetes-validations: [{rule: self.nodes <= self.memoryGB, message: each node needs a gigabyte}]
            properties:
              memoryGB: {type: integer, minimum: 2}
              nodes: {type: integer, default: 1}
`

func parse(t testing.TB, text string) *object.Object {
	t.Helper()
	documents, err := manifest.Parse("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].Object
}

func testCatalog(t testing.TB) *model.Catalog {
	t.Helper()
	kinds, err := model.FromXRD(parse(t, xrdText))
	if err != nil {
		t.Fatal(err)
	}
	return model.NewCatalog(append(kinds, server("cloud.test", false), server("m.cloud.test", true))...)
}

func of(apiVersion, kind string) func(body string) string {
	return func(body string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a, namespace: team}, %s}", apiVersion, kind, body)
	}
}

var (
	cluster     = of("cloud.test/v2", "Server")
	team        = of("m.cloud.test/v2", "Server")
	claim       = of("example.org/v1", "Cache")
	secret      = of("v1", "Secret")
	composition = of("apiextensions.crossplane.io/v1", "Composition")
)

func with(parameters string) string {
	return "spec: {forProvider: {size: small, networkId: a, " + parameters + "}}"
}

func xrdWith(old, replacement string) string { return strings.Replace(xrdText, old, replacement, 1) }

func TestAdmitRefuses(t *testing.T) {
	const properties = "spec.versions[1].schema.openAPIV3Schema.properties"
	catalog := testCatalog(t)
	for _, c := range []struct{ text, field, message string }{
		{of("cloud.test/v2", "Sever")(""), "kind", "did you mean Server?"},
		{of("cloud.test/v3", "Server")(""), "apiVersion", "use v2 or v1"},
		{of("clod.test/v2", "Server")(""), "apiVersion", "did you mean apiVersion cloud.test/v2?"},
		{of("other.example.com/v1", "Queue")(""), "kind", "(XRD) first"},
		{cluster(with("usernam: a")), "spec.forProvider.usernam", "did you mean username?"},
		{cluster(with("deletionPolicy: Orphan")), "spec.forProvider.deletionPolicy", "belongs at spec.deletionPolicy"},
		{cluster("spec: {managementPolicies: [Observe], size: small}"), "spec.size", "belongs at spec.forProvider.size"},
		{cluster(with("domain: 0")), "spec.forProvider.domain", "does not support domain yet"},
		{cluster(with("domain: {a: b}")), "spec.forProvider.domain", "does not support domain yet"},
		{cluster(with("arn: a")), "spec.forProvider.arn", "comes from the cloud"},
		{cluster(with("username: 17")), "spec.forProvider.username", "is a number, but must be a string; put it in quotes"},
		{cluster(with("username: {a: b}")), "spec.forProvider.username", "is an object, but must be a string"},
		{cluster(with("tags: {a.b/c: true}")), "spec.forProvider.tags[a.b/c]", "put it in quotes"},
		{cluster(with("groupIdRefs: [{name: a}, {}]")), "spec.forProvider.groupIdRefs[1].name", "is required"},
		{cluster(with("username: a, masterUsername: b")), "spec.forProvider.masterUsername", "keep only username"},
		{cluster(with("passwordSecretRef: {name: a, key: b}")), "spec.forProvider.passwordSecretRef.namespace", "is required"},
		{cluster("spec: {forProvider: {size: smal, networkId: a}}"), "spec.forProvider.size", "did you mean small?"},
		{cluster("spec: {forProvider: {size: small}}"), "spec.forProvider.networkId", "networkIdRef or networkIdSelector"},
		{cluster("spec: {managementPolicies: [Delete]}"), "spec.managementPolicies", "must include Observe"},
		{cluster("spec: {managementPolicies: [], initProvider: {bogus: 1}}"), "spec.initProvider.bogus", "unknown field"},
		{team(with("passwordSecretRef: {name: a, key: b, namespace: other}")), "spec.forProvider.passwordSecretRef.namespace", "cannot reach"},
		{team(with("groupIdsRefs: [{name: a, namespace: other}]")), "spec.forProvider.groupIdsRefs[0].namespace", "cannot reach"},
		{team(with("groupIdSelector: {namespace: other}")), "spec.forProvider.groupIdSelector.namespace", "cannot reach"},
		{claim(""), "spec.memoryGB", "is required"},
		{claim("spec: {memoryGB: 1}"), "spec.memoryGB", "1 is below the minimum of 2"},
		{claim("spec: {memoryGB: 2, nodes: 3}"), "spec", "each node needs a gigabyte"},
		{claim("spec: {memoryGB: 2, compositionUpdatePolicy: manual}"), "spec.compositionUpdatePolicy", "did you mean Manual?"},
		{claim("spec: {memoryGB: 2, writeConnectionSecretToRef: {name: a, namespace: b}}"), "spec.writeConnectionSecretToRef.namespace", "cannot reach"},
		{secret("data: {a: hunter2}"), "data.a", "is not base64"},
		{secret("stringData: {a: [hunter2]}"), "stringData.a", "must be a string"},
		{secret("stringData: hunter2"), "stringData", "must be an object"},
		{"{apiVersion: v1, kind: Secret}", "metadata.name", "is required"},
		{"{apiVersion: v1, kind: Secret, metadata: {name: A_b}}", "metadata.name", "lowercase"},
		{"{apiVersion: v1, kind: Secret, metadata: {name: a, lables: {}}}", "metadata.lables", "did you mean labels?"},
		{of("kedge.io/v1alpha1", "AuditFeed")("spec: {sqs: {queueUrl: a}, pubsub: {subscription: s}}"), "spec", "exactly one of"},
		{composition("spec: {compositeTypeRef: {apiVersion: a/v1, kind: A}, mode: Pipeline}"), "spec.pipeline", "at least one"},
		{xrdWith("name: xcaches.", "name: caches."), "metadata.name", "use xcaches.example.org"},
		{xrdWith("referenceable: true", ""), "spec.versions", "exactly one"},
		{xrdWith("crossplane.io/v1", "crossplane.io/v2"), "spec.claimNames", "LegacyCluster"},
		{xrdWith("type: integer, default", "default"), properties + "[spec].properties[nodes].type", "must not be empty"},
		{xrdWith("default: 1", "default: one"), properties + "[spec].properties[nodes].default", "does not fit"},
		{xrdWith("self.nodes", "self.nods"), properties + ".spec.x-kubernetes-validations[0].rule", "nods"},
		{
			xrdWith("nodes: {", "zones: {type: array, items: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}}\n              nodes: {"),
			properties + ".spec.properties.zones.items.x-kubernetes-validations[0].rule", "cannot use oldSelf",
		},
	} {
		_, err := catalog.Admit(parse(t, c.text))
		problems, _ := errors.AsType[model.Problems](err)
		if len(problems) != 1 || problems[0].Field != c.field || !strings.Contains(problems[0].Message, c.message) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\n got %v\nwant %s: %s", c.text, err, c.field, c.message)
		}
	}
}

func TestAdmitAccepts(t *testing.T) {
	const stored = `{apiVersion: cloud.test/v2, kind: Server, status: {anything: 1}, spec: {}, metadata: {
		generateName: a-, uid: u, generation: 2, creationTimestamp: "2026-01-01T00:00:00Z", finalizers: [kedge.io/teardown],
		annotations: {crossplane.io/external-name: old}, ownerReferences: [{apiVersion: a/v1, kind: A, name: a, uid: u}],
		managedFields: [{manager: kedge, operation: Update, fieldsType: FieldsV1, fieldsV1: {"f:spec": {}}}]}}`
	catalog := testCatalog(t)
	for _, c := range []struct{ text, want, warning string }{
		{stored, stored, ""},
		{claim("spec: {memoryGB: 2, compositionRef: null}"), claim("spec: {memoryGB: 2, nodes: 1}"), ""},
		{secret("data: {a: YQ==, b: YQ==}, stringData: {b: b}"), secret("type: Opaque, data: {a: YQ==, b: Yg==}"), ""},
		{cluster(with("backup: [{days: 1}]")), cluster(with("backup: {days: 1}")), ""},
		{cluster(with("masterUsername: a")), cluster(with("masterUsername: a")), "spec.forProvider.masterUsername: works, but the usual spelling is username"},
	} {
		o := parse(t, c.text)
		for range 2 {
			warnings, err := catalog.Admit(o)
			if diff := cmp.Diff(parse(t, c.want), o); err != nil || diff != "" || warnings.Error() != c.warning {
				t.Errorf("%s\nerror %v, warnings %v, diff:\n%s", c.text, err, warnings, diff)
			}
		}
	}
}

func BenchmarkAdmit(b *testing.B) {
	catalog, o := testCatalog(b), parse(b, cluster(with("tags: {a: b}")))
	for b.Loop() {
		if _, err := catalog.Admit(o); err != nil {
			b.Fatal(err)
		}
	}
}
