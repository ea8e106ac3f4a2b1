//go:build conformance

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/object"
)

// crossplaneKinds stand in for Crossplane's own CRDs, with the categories that it gives them.
var crossplaneKinds = []string{
	"apiextensions.crossplane.io/v1 CompositeResourceDefinition crossplane", "apiextensions.crossplane.io/v1 Composition crossplane",
	"shop.example.org/v1 Store claim", "shop.example.org/v1 XStore composite", "shop.example.org/v1 XMailbox composite",
	"ec2.aws.upbound.io/v1beta1 SecurityGroup managed", "rds.aws.upbound.io/v1beta1 Instance managed",
	"sqs.aws.upbound.io/v1beta1 Queue managed", "s3.aws.upbound.io/v1beta1 Bucket managed",
}

func TestACrossplaneClusterIsTakenOverUnchanged(t *testing.T) {
	t.Parallel()
	cluster, moto := startAPIServer(t), startCountedMoto(t)
	var definitions []string
	for _, line := range crossplaneKinds {
		words := strings.Fields(strings.Replace(line, "/", " ", 1))
		definitions = append(definitions, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[5]s.%[1]s}
spec:
  group: %[1]s
  scope: %[6]s
  names: {kind: %[3]s, plural: %[5]s, categories: [%[4]s]}
  versions: [{name: %[2]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`,
			words[0], words[1], words[2], words[3], object.Plural(words[2]), map[bool]string{true: "Namespaced", false: "Cluster"}[words[3] == "claim"]))
	}
	cluster.apply(strings.Join(definitions, "\n---"))
	cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")
	cluster.kubectl("create", "namespace", "shop")
	cluster.kubectl("create", "namespace", "crossplane-system")
	// The cluster picks the composite's uid, and the resources' names come from that.
	cluster.apply("{apiVersion: shop.example.org/v1, kind: XStore, metadata: {name: orders-x7k2p}}")
	uid := cluster.field("default/xstore/orders-x7k2p", ".metadata.uid")
	cluster.apply(strings.Replace(crossplaneExport(t, moto.direct, uid), "    uid: 0b9c7f52", "    #", 1))

	s := startServer(t)
	s.apply(account(moto.url))
	exported := cluster.write("objects.yaml", cluster.kubectl("get", "crossplane,managed,composite,claim", "-A", "-o", "yaml"))
	fromFiles, report := s.imports(cluster.kubectl("get", "secrets", "-A", "-o", "yaml"), "crossplane", exported, "-", "--dry-run")
	expectText(t, report, "Manifests written: 6. Secrets not stored: 3. Left out: 0 whole, 0 in part.")
	expect(t, "a Secret after a dry run", s.get("secret/shop/orders"), nil)

	file, _ := s.imports("", "crossplane", "--from-kubeconfig", cluster.write("kedge", cluster.kubeconfig("kedge")))
	expect(t, "the manifests from the cluster", textOf(file), textOf(fromFiles))
	expect(t, "writes to the cluster", cluster.writes(), 0)
	s.takesOverFromCrossplane(file, uid)
	expect(t, "writes that moto saw", moto.written(), 0)

	t.Run("resources in the cluster", func(t *testing.T) { adoptsInCluster(t, cluster) })
}

// adoptsInCluster imports an Object, and a composite whose plain resource Crossplane gave a random name.
func adoptsInCluster(t *testing.T, cluster *apiServer) {
	o := startOperator(t, cluster)
	o.apply(clusterStore())
	cluster.kubectl("create", "configmap", "settings", "--from-literal", "tier=gold")
	cluster.kubectl("create", "configmap", "web-h4x7n", "--from-literal", "image=web:1")
	listed := func() string {
		return cluster.kubectl("get", "configmaps", "-o", "jsonpath={range .items[*]}{.metadata.name} {.metadata.uid} {end}")
	}
	before := listed()
	definition, _, _ := strings.Cut(exampleFile("kubernetes/app.yaml"), "---")
	file, _ := o.imports(definition+`---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: app}
spec:
  compositeTypeRef: {apiVersion: example.org/v1, kind: App}
  mode: Pipeline
  pipeline:
  - step: render
    functionRef: {name: function-patch-and-transform}
    input:
      apiVersion: pt.fn.crossplane.io/v1beta1
      kind: Resources
      resources:
      - {name: config, base: {apiVersion: v1, kind: ConfigMap}, patches: [{fromFieldPath: spec.image, toFieldPath: data.image}], readinessChecks: [{type: None}]}
---
apiVersion: example.org/v1
kind: App
metadata: {name: web, namespace: default, uid: 1a2b}
spec: {image: "web:1", crossplane: {compositionRef: {name: app}, resourceRefs: [{apiVersion: v1, kind: ConfigMap, name: web-h4x7n}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: web-h4x7n, namespace: default, annotations: {crossplane.io/composition-resource-name: config}}}
---
apiVersion: kubernetes.crossplane.io/v1alpha2
kind: Object
metadata: {name: shop-settings, annotations: {crossplane.io/external-name: shop-settings}}
spec:
  managementPolicies: ["*"]
  readiness: {policy: SuccessfulCreate}
  watch: false
  forProvider: {manifest: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: default}, data: {tier: gold}}}`, "crossplane", "-")
	o.migrates(file, "2 as declared, 0 to change, 0 missing")

	o.apply(strings.NewReplacer("web:1", "web:2", "tier: gold", "tier: iron").Replace(textOf(file)))
	cluster.awaitField(t, "default/configmap/web-h4x7n", ".data.image", "web:2")
	cluster.awaitField(t, "default/configmap/settings", ".data.tier", "iron")
	expect(t, "ConfigMaps", listed(), before)
}
