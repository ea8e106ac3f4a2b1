//go:build conformance

package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
)

const (
	greeter, greeterDeployment = "release/greeter", "greetings/deployment/greeter"
	greeterChart               = "../../examples/kubernetes/chart"
)

// releaser has a repository with three versions of the example's chart, made by the helm command.
type releaser struct {
	*operator
	charts, repository string
}

func (r *releaser) publishCharts() {
	r.charts = r.t.TempDir()
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		r.cluster.helm("package", greeterChart, "--version", version, "--destination", r.charts)
	}
	r.cluster.helm("repo", "index", r.charts)
	files := httptest.NewServer(http.FileServer(http.Dir(r.charts)))
	r.t.Cleanup(files.Close)
	r.repository = files.URL
}

// example takes pairs of texts to replace.
func (r *releaser) example(edits ...string) string {
	return strings.NewReplacer(append(edits, "https://charts.example.com", r.repository)...).Replace(exampleFile("kubernetes/release.yaml"))
}

// history returns the status of each revision, as the helm command reads them.
func (r *releaser) history() (statuses []string) {
	for line := range strings.Lines(r.cluster.helm("history", "greeter", "-n", "greetings", "-o", "yaml")) {
		if status, found := strings.CutPrefix(strings.TrimSpace(line), "status: "); found {
			statuses = append(statuses, status)
		}
	}
	return statuses
}

func (r *releaser) awaitRevision(revision int64) {
	r.t.Helper()
	r.await(greeter, fmt.Sprint("to rest at revision ", revision), func(o *object.Object) bool {
		return object.Settled(o) && object.Value(o, "status", "atProvider", "revision") == revision
	})
}

func (r *releaser) install() {
	r.apply(r.example())
	r.awaitRevision(1)
	expect(r.t, "the history", r.history(), "[deployed]")
	expect(r.t, "replicas", r.cluster.field(greeterDeployment, ".spec.replicas"), 2)
	expect(r.t, "the greeting", r.cluster.field(greeterDeployment, ".spec.template.spec.containers[0].env[0].value"), "good morning")
	expect(r.t, "the token", r.cluster.field("greetings/secret/greeter", ".data.token"), encoded("change,this,token"))
	expect(r.t, "the host", r.secret("default/greeter-connection", "host"), r.cluster.field("greetings/service/greeter", ".spec.clusterIP"))
}

func (r *releaser) driftRelease() {
	r.cluster.kubectl("-n", "greetings", "patch", "deployment", "greeter", "--field-manager", "meddler", "-p", `{"spec": {"replicas": 5}}`)
	record := r.drift(greeter, 1, drift.Repaired)
	expect(r.t, "the record", []any{record.FoundBy, record.Actor, record.Fields}, "[event meddler [{objects.Deployment.apps/greeter.spec.replicas 2 5 false false}]]")
	expect(r.t, "replicas", r.cluster.field(greeterDeployment, ".spec.replicas"), 2)

	r.cluster.kubectl("-n", "greetings", "delete", "secret", "greeter")
	r.drift(greeter, 2, drift.Repaired)
	expect(r.t, "the token", r.cluster.field("greetings/secret/greeter", ".data.token"), encoded("change,this,token"))

	r.apply(`{apiVersion: kedge.io/v1alpha1, kind: DriftPolicy, metadata: {name: scaled}, spec: {selector: {kinds: [Release]}, ignoreFields: [objects.Deployment.apps/greeter.spec.replicas]}}`)
	r.cluster.kubectl("-n", "greetings", "patch", "deployment", "greeter", "-p",
		`{"spec": {"replicas": 6, "template": {"spec": {"containers": [{"name": "greeter", "env": [{"name": "GREETING", "value": "go away"}]}]}}}}`)
	r.drift(greeter, 3, drift.Repaired)
	expect(r.t, "the greeting", r.cluster.field(greeterDeployment, ".spec.template.spec.containers[0].env[0].value"), "good morning")
	expect(r.t, "ignored replicas", r.cluster.field(greeterDeployment, ".spec.replicas"), 6)
	r.delete("driftpolicy/scaled")
	r.drift(greeter, 4, drift.Repaired)

	expect(r.t, "the history", r.history(), "[deployed]")
	r.expectUnseen(greeter, "change,this,token", "good morning")
}

func (r *releaser) helmByHand() {
	r.cluster.helm("upgrade", "greeter", greeterChart, "-n", "greetings", "--reuse-values", "--set", "token=a-meddlers-token")
	expect(r.t, "the field", r.drift(greeter, 5, drift.Repaired).Fields, "[{values.token [hidden] [hidden] false false}]")
	r.awaitRevision(3)
	expect(r.t, "the token", r.cluster.field("greetings/secret/greeter", ".data.token"), encoded("change,this,token"))
}

func (r *releaser) upgrade() {
	r.apply(r.example("version: 1.0.0", "version: ^1.1"))
	r.awaitRevision(4)
	expect(r.t, "the image", r.cluster.field(greeterDeployment, ".spec.template.spec.containers[0].image"), "images.example.com/greeter:1.1.0")
	r.apply(r.example("version: 1.0.0", "", "change,this,token", "'0123456789'"))
	r.cluster.awaitField(r.t, "greetings/secret/greeter", ".data.token", encoded("0123456789"))
	r.awaitRevision(5)
	expect(r.t, "the version after a change of values", object.String(r.get(greeter), "status", "atProvider", "version"), "1.1.0")
	expect(r.t, "records after edits", len(r.drifts(greeter)), 5)
}

func (r *releaser) rollback() {
	bad := func(edits ...string) string {
		return r.example(append(edits, "version: 1.0.0", "", "change,this,token", "'0123456789'")...)
	}
	r.apply(bad("replicas: 2", "{replicas: 3, port: 99999}"))
	expectText(r.t, object.FindCondition(r.shows(greeter, "more than spec.rollbackLimit allows"), object.Synced).Message, "must be between 1 and 65535")
	expect(r.t, "the history", r.history()[4:], "[superseded failed superseded failed deployed]")
	expect(r.t, "replicas", r.cluster.field(greeterDeployment, ".spec.replicas"), 2)

	r.cluster.kubectl("-n", "greetings", "scale", "deployment", "greeter", "--replicas", "8")
	r.cluster.awaitField(r.t, greeterDeployment, ".spec.replicas", 2)
	r.apply(bad())
	r.awaitRevision(9)
}

// interrupted stops kedge while Helm waits for pods, which never come in this cluster.
func (r *releaser) interrupted() {
	r.apply(r.example("replicas: 2", "replicas: 4\n    wait: true"))
	r.cluster.awaitField(r.t, greeterDeployment, ".spec.replicas", 4)
	expect(r.t, "while it waits", r.history()[len(r.history())-1], "pending-upgrade")
	r.restart()
	r.apply(r.example("replicas: 2", "replicas: 4\n    wait: true"))
	eventually(r.t, "another upgrade", func() error {
		history := r.history()
		return equal(history[len(history)-2:], "[failed pending-upgrade]")
	})
	generation := r.cluster.field(greeterDeployment, ".metadata.generation")
	r.cluster.kubectl("-n", "greetings", "patch", "deployment", "greeter", "--subresource", "status", "-p", `{"status": {"observedGeneration": `+generation+`,
  "replicas": 4, "updatedReplicas": 4, "readyReplicas": 4, "availableReplicas": 4,
  "conditions": [{"type": "Available", "status": "True"}, {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"}]}}`)
	r.await(greeter, "to be deployed", func(o *object.Object) bool {
		return object.Settled(o) && object.String(o, "status", "atProvider", "version") == "1.0.0"
	})
}

func (r *releaser) replacedMember() {
	r.stop()
	r.cluster.kubectl("-n", "greetings", "delete", "secret", "greeter")
	r.cluster.kubectl("-n", "greetings", "create", "secret", "generic", "greeter", "--from-literal", "token=theirs")
	r.start()
	r.try("", "reconcile", "release", "greeter")
	r.await(greeter, "to say that it lacks its Secret", func(o *object.Object) bool {
		return strings.Contains(object.FindCondition(o, object.Ready).Message, "someone else has made one of that name")
	})
}

func (r *releaser) uninstall() {
	r.delete(greeter)
	expect(r.t, "a stranger's Secret", r.cluster.field("greetings/secret/greeter", ".data.token"), encoded("theirs"))
	r.cluster.kubectl("-n", "greetings", "delete", "secret", "greeter")
	expect(r.t, "what is left", r.cluster.kubectl("-n", "greetings", "get", "deployments,services,secrets", "-o", "name"), "")
}

func (r *releaser) strangeRelease() {
	r.cluster.helm("install", "greeter", greeterChart, "-n", "greetings", "--set", "replicas=2,greeting=good morning", "--set-literal", "token=change,this,token")
	r.apply(r.example())
	r.shows(greeter, "already exists and was not made by this object")
	r.delete(greeter)
	expect(r.t, "after a refusal and a deletion", r.history(), "[deployed]")

	before := r.mutations()
	r.apply(r.example("  name: greeter\nspec:", "  name: greeter\n  annotations: {crossplane.io/external-name: greeter}\nspec:"))
	r.awaitRevision(1)
	expect(r.t, "writes to adopt it", r.mutations()-before, 0)
}

func (r *releaser) fromRegistry() {
	charts := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	guarded := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if user, password, _ := request.BasicAuth(); user+":"+password != "puller:a-pull-password" {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		charts.ServeHTTP(w, request)
	}))
	defer guarded.Close()
	address := "oci://" + guarded.Listener.Addr().String() + "/team"
	for _, version := range []string{"1.0.0", "1.1.0"} {
		r.cluster.helm("push", r.charts+"/greeter-"+version+".tgz", address, "--plain-http", "--username", "puller", "--password", "a-pull-password")
	}
	declare := func(chart string) {
		r.apply(`{apiVersion: helm.m.crossplane.io/v1beta1, kind: Release, metadata: {name: pulled, namespace: team}, spec: {providerConfigRef: {kind: ProviderConfig, name: own},
  forProvider: {plainHTTP: true, patchesFrom: [{secretKeyRef: {name: pull}}], valuesFrom: [{secretKeyRef: {name: absent, optional: true}}], chart: {` + chart + `}}}}`)
	}
	r.apply(strings.Replace(clusterCredential(r.cluster.kubeconfig("kedge")), "crossplane-system", "team", 1),
		`{apiVersion: helm.m.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: own, namespace: team}, spec: {credentials: {source: Secret, secretRef: {name: production, key: kubeconfig}}}}`,
		`{apiVersion: v1, kind: Secret, metadata: {name: pull, namespace: team}, stringData: {username: puller, password: a-pull-password,
  patch.yaml: "patches: [{target: {kind: Deployment}, patch: '[{op: replace, path: /spec/replicas, value: 3}]'}]"}}`)
	const name, image = "release/team/pulled", ".spec.template.spec.containers[0].image"
	declare(fmt.Sprintf("repository: %q, name: greeter", address))
	r.shows(name, "the registry answered 401")
	declare(fmt.Sprintf("repository: %q, name: greeter, pullSecretRef: {name: pull}", address))
	r.cluster.awaitField(r.t, "team/deployment/pulled", image, "images.example.com/greeter:1.1.0")
	expect(r.t, "patched replicas", r.cluster.field("team/deployment/pulled", ".spec.replicas"), 3)

	for _, version := range []string{"1.0.0", "1.1.0"} {
		declare(fmt.Sprintf("url: %q, version: %s, pullSecretRef: {name: pull}", address+"/greeter", version))
		r.cluster.awaitField(r.t, "team/deployment/pulled", image, "images.example.com/greeter:"+version)
	}
	declare(fmt.Sprintf("url: %q", r.repository+"/greeter-2.0.0.tgz"))
	r.cluster.awaitField(r.t, "team/deployment/pulled", image, "images.example.com/greeter:2.0.0")
	r.settled(name)
	r.delete(name)
}
