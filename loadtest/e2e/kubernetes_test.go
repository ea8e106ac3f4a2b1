//go:build conformance

package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/kubernetes"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services"
)

// operator has a kedge, and a real cluster that it has the example's ProviderConfigs for.
type operator struct {
	*server
	cluster *apiServer
}

// startOperator leaves all drift to the watch.
func startOperator(t *testing.T, cluster *apiServer) *operator {
	t.Parallel()
	o := &operator{cluster: cluster, server: startServer(t, withoutSweeps, func(config *services.Config) {
		config.Providers = []executors.Provider{kubernetes.Provider()}
	})}
	o.apply(clusterCredential(cluster.kubeconfig("kedge")), exampleFile("kubernetes/config.yaml"))
	return o
}

func TestKubernetes(t *testing.T) {
	t.Parallel()
	cluster := startAPIServer(t)
	// The group ends before the cluster's writes are counted.
	t.Run("in use", func(t *testing.T) {
		t.Run("Object", func(t *testing.T) {
			o := startOperator(t, cluster)
			runStages(t, &o.user, []stage{
				{"create", o.createObjects}, {"drift", o.driftObjects}, {"secret", o.driftSecret}, {"edit", o.editObject}, {"policy", o.spareObject},
				{"strangers", o.strangers}, {"read-only", o.readOnly}, {"custom kind", o.customKind}, {"bad input", o.badObjects},
				{"former secret", o.formerSecret}, {"team", o.teamObject}, {"delete", o.deleteObjects}, {"plain resources", o.plainResources},
			})
		})
		t.Run("Release", func(t *testing.T) {
			r := &releaser{operator: startOperator(t, cluster)}
			r.publishCharts()
			runStages(t, &r.user, []stage{
				{"install", r.install}, {"drift", r.driftRelease}, {"helm by hand", r.helmByHand}, {"upgrade", r.upgrade}, {"rollback", r.rollback},
				{"interrupted", r.interrupted}, {"replaced object", r.replacedMember}, {"uninstall", r.uninstall}, {"strangers", r.strangeRelease}, {"registry", r.fromRegistry},
			})
		})
	})
	t.Run("at rest", func(t *testing.T) { testAtRest(t, cluster) })
}

func testAtRest(t *testing.T, cluster *apiServer) {
	r := &releaser{operator: startOperator(t, cluster)}
	r.config.SweepInterval = 200 * time.Millisecond
	r.restart()
	r.publishCharts()
	r.apply(strings.ReplaceAll(exampleFile("kubernetes/objects.yaml"), "shop", "quiet"), strings.ReplaceAll(r.example(), "greetings", "quiet-greetings"))
	for _, name := range []string{"object/quiet", "object/quiet-settings", "object/quiet-login", greeter} {
		r.settled(name)
	}
	r.restart()
	r.afterSweeps("Object", "Release")
	writes, stored := cluster.writes(), r.run("get", "managed", "-o", "yaml")
	r.afterSweeps("Object", "Release")
	r.restart()
	r.afterSweeps("Object", "Release")
	expect(t, "requests other than reads", cluster.writes()-writes, 0)
	expect(t, "the stored objects", r.run("get", "managed", "-o", "yaml"), stored)
	if writes == 0 {
		t.Error("the audit log shows none of the earlier writes")
	}

	r.stop()
	cluster.kubectl("-n", "quiet", "patch", "configmap", "settings", "-p", `{"data": {"theme": "dark"}}`)
	cluster.kubectl("-n", "quiet-greetings", "scale", "deployment", "greeter", "--replicas", "9")
	r.start()
	for _, name := range []string{"object/quiet-settings", greeter} {
		expect(t, "drift while kedge was down, found by", r.drift(name, 1, drift.Repaired).FoundBy, drift.BySweep)
	}
	expect(t, "writes for two repairs, with their dry runs, at most 20", cluster.writes()-writes <= 20, true)
}

const settings, shopSettings = "shop/configmap/settings", "object/shop-settings"

func kubernetesObject(name, beside, manifest string) string {
	return fmt.Sprintf("{apiVersion: kubernetes.crossplane.io/v1alpha2, kind: Object, metadata: {name: %s}, spec: {%s forProvider: {manifest: %s}}}", name, beside, manifest)
}

func configMap(name, data string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {%s}}", name, data)
}

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

// expectUnseen looks for secrets in all that kedge shows of an object.
func (o *operator) expectUnseen(name string, secrets ...string) {
	o.t.Helper()
	kind, name, _ := strings.Cut(name, "/")
	shown := o.run("get", kind, name, "-o", "yaml") + o.run("describe", kind, name) + o.run("drift", "-o", "json") + o.log.String()
	for _, span := range o.spans.Ended() {
		shown += fmt.Sprint(span.Status(), span.Attributes(), span.Events())
	}
	for _, secret := range secrets {
		if strings.Contains(shown, secret) || strings.Contains(shown, encoded(secret)) {
			o.t.Errorf("%q is shown", secret)
		}
	}
}

func (o *operator) createObjects() {
	o.apply(`{apiVersion: pkg.crossplane.io/v1, kind: Provider, metadata: {name: kubernetes}, spec: {package: packages.example.com/contrib/provider-kubernetes:v1.0.0}}`,
		`{apiVersion: pkg.crossplane.io/v1, kind: Provider, metadata: {name: helm}, spec: {package: packages.example.com/contrib/provider-helm:v1.0.0}}`)
	for _, name := range []string{"provider/kubernetes", "provider/helm"} {
		o.await(name, "to be healthy", func(p *object.Object) bool { return object.Holds(p, "Healthy") })
	}
	o.run("apply", "-f", "../../examples/kubernetes/objects.yaml", "--wait", "--timeout", patience.String())
	expect(o.t, "the settings", o.cluster.field(settings, ".data"), `{"currency":"EUR","theme":"light"}`)
	expect(o.t, "its status", object.String(o.get(shopSettings), "status", "atProvider", "manifest", "metadata", "uid"), o.cluster.field(settings, ".metadata.uid"))
	expect(o.t, "the password", o.cluster.field("shop/secret/login", ".data.password"), encoded("change-this-password"))
	expect(o.t, "the connection detail", o.secret("default/shop-login", "username"), "storefront")
	expect(o.t, "writes", o.mutations(), 3)
}

func (o *operator) driftObjects() {
	o.cluster.kubectl("-n", "shop", "patch", "configmap", "settings", "--field-manager", "meddler", "-p", `{"data": {"theme": "dark", "extra": "theirs"}}`)
	record := o.drift(shopSettings, 1, drift.Repaired)
	expect(o.t, "the record", []any{record.FoundBy, record.Actor, record.Fields}, "[event meddler [{manifest.data.theme light dark false false}]]")
	expect(o.t, "the settings", o.cluster.field(settings, ".data"), `{"currency":"EUR","extra":"theirs","theme":"light"}`)

	o.cluster.kubectl("-n", "shop", "delete", "configmap", "settings")
	expect(o.t, "found by", o.drift(shopSettings, 2, drift.Repaired).FoundBy, drift.ByEvent)
	expect(o.t, "the settings", o.cluster.field(settings, ".data.theme"), "light")
}

func (o *operator) driftSecret() {
	o.cluster.apply(`{apiVersion: v1, kind: Secret, metadata: {name: login, namespace: shop}, stringData: {password: a-meddlers-password}}`)
	expect(o.t, "the record", o.drift("object/shop-login", 1, drift.Repaired).Fields, "[{manifest.data.password [hidden] [hidden] false false}]")
	expect(o.t, "the password", o.cluster.field("shop/secret/login", ".data.password"), encoded("change-this-password"))

	o.apply(`{apiVersion: v1, kind: Secret, metadata: {name: shop-database, namespace: default}, stringData: {password: the-second-password}}`)
	o.cluster.awaitField(o.t, "shop/secret/login", ".data.password", encoded("the-second-password"))
	o.settled("object/shop-login")
	expect(o.t, "records after an edit", len(o.drifts("object/shop-login")), 1)
	o.expectUnseen("object/shop-login", "change-this-password", "a-meddlers-password", "the-second-password")
	if shown := o.run("describe", "object", "shop-login"); strings.Contains(shown, "storefront") {
		o.t.Errorf("describe shows the manifest's own data:\n%s", shown)
	}
}

func (o *operator) editObject() {
	o.apply(kubernetesObject("edited", "", configMap("edited", "a: one, b: two")))
	o.settled("object/edited")
	o.apply(kubernetesObject("edited", "", configMap("edited", "a: three")))
	o.cluster.awaitField(o.t, "default/configmap/edited", ".data", `{"a":"three"}`)

	o.apply(kubernetesObject("edited", "", configMap("renamed", "a: three")))
	o.shows("object/edited", "cannot change after creation")
	expect(o.t, "a second ConfigMap", o.cluster.field("default/configmap/renamed", ".kind"), "")
	expect(o.t, "records", len(o.drifts("object/edited")), 0)
	o.delete("object/edited")
	expect(o.t, "the ConfigMap", o.cluster.field("default/configmap/edited", ".kind"), "")
}

func (o *operator) spareObject() {
	o.apply(`{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: spare}, spec: {selector: {kinds: [Object]}, ignoreFields: [manifest.data.free]}}`,
		kubernetesObject("spared", "", configMap("spared", "free: ours, kept: ours")))
	o.settled("object/spared")
	o.cluster.kubectl("patch", "configmap", "spared", "-p", `{"data": {"free": "theirs", "kept": "theirs"}}`)
	o.drift("object/spared", 1, drift.Repaired)
	expect(o.t, "the data", o.cluster.field("default/configmap/spared", ".data"), `{"free":"theirs","kept":"ours"}`)

	// These keys make one field of all the data, and the status has none of it.
	pair := func(label string) string {
		return kubernetesObject("pair", "", "{apiVersion: v1, kind: Secret, metadata: {namespace: default, labels: {edit: "+label+"}}, stringData: {tls.crt: ours, tls.key: ours}}")
	}
	o.apply(`{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: spare}, spec: {selector: {kinds: [Object]}, mode: Report}}`, pair("first"))
	o.settled("object/pair")
	o.cluster.kubectl("patch", "secret", "pair", "-p", `{"stringData": {"tls.crt": "theirs"}}`)
	o.drift("object/pair", 1, drift.Recorded)
	o.apply(pair("second"))
	o.cluster.awaitField(o.t, "default/secret/pair", ".metadata.labels.edit", "second")
	expect(o.t, "the data after an edit", o.cluster.field("default/secret/pair", ".data"), fmt.Sprintf(`{"tls.crt":%q,"tls.key":%q}`, encoded("theirs"), encoded("ours")))
	o.delete("driftpolicy/spare")
	o.cluster.awaitField(o.t, "default/secret/pair", `.data.tls\.crt`, encoded("ours"))
}

func (o *operator) strangers() {
	const theirs = "default/configmap/theirs"
	o.cluster.apply(configMap("theirs", "whose: theirs"))
	// A create counts on this, where a stranger's object comes just after the look.
	_, err := o.cluster.try("---\n"+strings.Replace(configMap("theirs", ""), "name:", "resourceVersion: '1', name:", 1), "kubectl", "apply", "--server-side", "--force-conflicts", "-f", "-")
	expectText(o.t, fmt.Sprint(err), "the object has been modified")
	declared := kubernetesObject("stranger", "", configMap("theirs", "whose: ours"))
	o.apply(declared)
	o.shows("object/stranger", "already exists and was not made by this object")
	o.delete("object/stranger")
	expect(o.t, "after a refusal and a deletion", o.cluster.field(theirs, ".data.whose"), "theirs")

	o.apply(strings.Replace(declared, "name: stranger", "name: stranger, annotations: {crossplane.io/external-name: copied}", 1))
	o.shows("object/stranger", `says "copied", so it is left alone`)
	o.delete("object/stranger")
	expect(o.t, "after another's external name", o.cluster.field(theirs, ".data.whose"), "theirs")

	o.apply(strings.Replace(declared, "name: stranger", "name: stranger, annotations: {crossplane.io/external-name: theirs}", 1))
	o.cluster.awaitField(o.t, theirs, ".data.whose", "ours")

	o.apply(kubernetesObject("replaced", "", configMap("replaced", "whose: ours")))
	o.settled("object/replaced")
	o.stop()
	o.cluster.kubectl("delete", "configmap", "replaced")
	o.cluster.apply(configMap("replaced", "whose: theirs"))
	o.start()
	o.delete("object/replaced")
	expect(o.t, "a stranger's of the same name", o.cluster.field("default/configmap/replaced", ".data.whose"), "theirs")
}

func (o *operator) readOnly() {
	o.cluster.apply(`{apiVersion: v1, kind: Secret, metadata: {name: observed, namespace: default}, stringData: {token: the-first-token}}`)
	o.cluster.kubectl("create", "role", "reader", "--verb", "get,list,watch", "--resource", "secrets")
	o.cluster.kubectl("create", "rolebinding", "reader", "--role", "reader", "--user", "reader")
	o.apply(strings.Replace(clusterCredential(o.cluster.kubeconfig("reader")), "production", "reader", 1),
		`{apiVersion: kubernetes.crossplane.io/v1alpha1, kind: ProviderConfig, metadata: {name: reader},
  spec: {credentials: {source: Secret, secretRef: {namespace: crossplane-system, name: reader, key: kubeconfig}}}}`,
		strings.Replace(kubernetesObject("observed", `managementPolicy: Observe, providerConfigRef: {name: reader}, writeConnectionSecretToRef: {namespace: default, name: observed},
  connectionDetails: [{apiVersion: v1, kind: Secret, name: observed, fieldPath: data.token, toConnectionSecretKey: password}],`,
			"{apiVersion: v1, kind: Secret, metadata: {namespace: default}}"), "v1alpha2", "v1alpha1", 1))
	o.awaitPassword("default/observed", "the-first-token")
	o.cluster.apply(`{apiVersion: v1, kind: Secret, metadata: {name: observed, namespace: default}, stringData: {token: the-second-token}}`)
	o.awaitPassword("default/observed", "the-second-token")
	o.settled("object/observed")
	o.expectUnseen("object/observed", "the-first-token", "the-second-token")
	o.delete("object/observed")
	expect(o.t, "the Secret", o.cluster.field("default/secret/observed", ".kind"), "Secret")
}

func (o *operator) customKind() {
	o.apply(kubernetesObject("widget", "readiness: {policy: DeriveFromObject},", "{apiVersion: toys.example.net/v1, kind: Widget, metadata: {namespace: default}, spec: {size: 9007199254740993}}"))
	o.shows("object/widget", `the cluster has no kind "Widget"`)
	o.apply(kubernetesObject("widgets", "readiness: {policy: AllTrue},", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.toys.example.net},
  spec: {group: toys.example.net, scope: Namespaced, names: {kind: Widget, plural: widgets},
    versions: [{name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`))
	o.settled("object/widgets")
	o.await("object/widget", "to say why it is not ready", func(w *object.Object) bool {
		return strings.Contains(object.FindCondition(w, object.Ready).Message, `its condition "Ready" is not True`)
	})
	expect(o.t, "a large number", o.cluster.field("default/widget/widget", ".spec.size"), "9007199254740993")
	o.cluster.kubectl("patch", "widget", "widget", "--subresource", "status", "--type", "merge", "-p", `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	o.settled("object/widget")
	expect(o.t, "records of a status", len(o.drifts("object/widget")), 0)
	o.delete("object/widgets")
	o.delete("object/widget")
}

func (o *operator) badObjects() {
	for want, declared := range map[string][2]string{
		"field not declared in schema": {"", "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default}, dta: {}}"},
		"needs a namespace":            {"", "{apiVersion: v1, kind: ConfigMap}"},
		"celQuery is not valid CEL":    {"readiness: {policy: DeriveFromCelQuery, celQuery: '1 +'},", configMap("bad", "")},
		"Object absent, which does":    {"references: [{dependsOn: {name: absent}}],", configMap("bad", "")},
		"expected string":              {"", "{apiVersion: v1, kind: Secret, metadata: {namespace: default}, data: {pin: [a-misplaced-secret]}}"},
	} {
		o.apply(kubernetesObject("bad", declared[0], declared[1]))
		if message := object.FindCondition(o.shows("object/bad", want), object.Synced).Message; strings.Contains(message, "a-misplaced-secret") {
			o.t.Errorf("an error quotes a Secret: %s", message)
		}
		o.delete("object/bad")
	}
}

func (o *operator) formerSecret() {
	const name, live = "object/former", "default/configmap/former"
	o.apply(`{apiVersion: v1, kind: Secret, metadata: {name: former, namespace: default}, stringData: {token: a-former-token}}`,
		kubernetesObject("former", "references: [{patchesFrom: {apiVersion: v1, kind: Secret, namespace: default, name: former, fieldPath: data.token}}],", configMap("former", "a: b")))
	o.settled(name)
	o.apply(kubernetesObject("former", "managementPolicies: [Observe],", configMap("former", "token: public")))
	o.settled(name)
	expect(o.t, "the token before an update", o.cluster.field(live, ".data.token"), encoded("a-former-token"))
	o.expectUnseen(name, "a-former-token")

	o.apply(kubernetesObject("former", "", configMap("former", "token: public")))
	expect(o.t, "the status after it", object.Value(o.settled(name), "status", "atProvider", "manifest", "data"), "map[token:public]")
	o.expectUnseen(name, "a-former-token")
}

func (o *operator) teamObject() {
	team := o.team("guests")
	declared := `{apiVersion: kubernetes.m.crossplane.io/v1alpha1, kind: Object, metadata: {name: guest, namespace: guests},
  spec: {providerConfigRef: {kind: ClusterProviderConfig, name: production}, forProvider: {manifest: ` + configMap("guest", "a: b") + `}}}`
	team.refused(declared, "use", "clusterproviderconfigs")
	o.apply(declared)
	o.settled("object/guests/guest")
	edited := strings.Replace(declared, "a: b", "a: c", 1)
	team.refused(edited, "use", "clusterproviderconfigs")

	o.apply(rbac("ClusterRole", "name: production", "rules: [{apiGroups: [kubernetes.m.crossplane.io], resources: [clusterproviderconfigs], resourceNames: [production], verbs: [use]}]"),
		binding("ClusterRoleBinding", "name: production", "ClusterRole/production", "guests-member"))
	team.apply(edited)
	o.cluster.awaitField(o.t, "default/configmap/guest", ".data.a", "c")
}

func (o *operator) deleteObjects() {
	o.requestDeletion("object/shop")
	o.shows("object/shop", "which depends on it, to be deleted first")
	o.delete(shopSettings)
	o.delete("object/shop-login")
	expect(o.t, "what is left", o.cluster.field(settings, ".kind")+o.cluster.field("shop/secret/login", ".kind"), "")
	// No controller runs here to empty the namespace and let it go.
	o.shows("object/shop", "terminating")
	must(o.cluster.try(`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}`, "kubectl", "replace", "--raw", "/api/v1/namespaces/shop/finalize", "-f", "-"))
	o.gone("object/shop")
}

func (o *operator) plainResources() {
	const app, deployment = "app/default/web", "default/deployment/web"
	o.apply(exampleFile("kubernetes/app.yaml"))
	o.connect()
	o.shows(app, "the namespace default is mapped to none")
	o.apply(clusterStore())
	o.cluster.awaitField(o.t, deployment, ".spec.template.spec.containers[0].image", "images.example.com/web:1")
	expect(o.t, "ready too soon", object.Holds(o.await(app, "to be synced", func(a *object.Object) bool { return object.Holds(a, object.Synced) }), object.Ready), false)

	o.cluster.kubectl("patch", "deployment", "web", "--subresource", "status", "-p",
		`{"status": {"replicas": 2, "readyReplicas": 2, "availableReplicas": 2, "conditions": [{"type": "Available", "status": "True"}]}}`)
	expect(o.t, "the App's status", object.Value(o.settled(app), "status", "available"), 2)
	o.cluster.kubectl("scale", "deployment", "web", "--replicas", "7")
	o.cluster.awaitField(o.t, deployment, ".spec.replicas", 2)

	// A kind of kedge's own whose XRD comes late is taken back.
	early := strings.NewReplacer("apps.example.org", "sites.example.org", "App", "Site", "plural: apps", "plural: sites", "name: app\n", "name: site\n").Replace(exampleFile("kubernetes/app.yaml"))
	early = strings.NewReplacer("apiVersion: apps/v1", "apiVersion: late.example.net/v1", "kind: Deployment", "kind: Late").Replace(early)
	o.apply(early)
	o.connect()
	o.shows("site/default/web", `the cluster has no kind "Late"`)
	o.apply(`{apiVersion: apiextensions.crossplane.io/v2, kind: CompositeResourceDefinition, metadata: {name: lates.late.example.net}, spec: {group: late.example.net, names: {kind: Late, plural: lates},
  versions: [{name: v1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}]}}`)
	o.shows("site/default/web", "Late default/web")

	o.delete(app)
	expect(o.t, "the Deployment", o.cluster.field(deployment, ".kind"), "")
}
