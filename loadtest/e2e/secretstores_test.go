package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/client"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func clusterStore() string {
	return string(must(os.ReadFile("../../examples/secrets/cluster.yaml"))) + "  refreshInterval: 200ms\n"
}

func (u *user) kubeconfigText() string {
	return string(must(os.ReadFile(filepath.Join(u.dir, services.KubeconfigFile))))
}

func clusterCredential(kubeconfig string) string {
	return fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: production, namespace: crossplane-system}\nstringData: {kubeconfig: %q}\n", kubeconfig)
}

// publisherKubeconfig returns one for a cluster that has only the rights of deploy/kubernetes, in one namespace.
func (s *server) publisherKubeconfig(namespace string) string {
	documents := strings.Split(string(must(os.ReadFile("../../deploy/kubernetes/publisher.yaml"))), "---\n")
	s.apply(documents[len(documents)-1], `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: kedge, namespace: `+namespace+`},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kedge-publisher}, subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: publisher}]}`)
	return s.run("token", "issue", "publisher")
}

// published waits for the condition to have the text in its reason or its message.
func (u *user) published(name, text string) {
	u.t.Helper()
	u.await(name, "to be published with "+text, func(o *object.Object) bool {
		condition := object.FindCondition(o, "Published")
		return condition.ObservedGeneration == o.GetGeneration() && strings.Contains(condition.Reason+" "+condition.Message, text)
	})
}

func (u *user) awaitPassword(name, want string) {
	u.t.Helper()
	eventually(u.t, "the password in "+name, func() error { return equal(u.secret(name, "password"), want) })
}

// A second kedge stands in for the cluster, since it serves Secrets as one does.
func TestAMirroredSecretIsKeptCurrentInACluster(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	cluster := startServer(t)
	s.apply(secret("password", "first-password"), managed("rds", "Instance", "name: db", withPassword+"}"))
	s.settled("instance/db")

	s.apply(clusterStore())
	s.published("instance/db", "waiting for Secret crossplane-system/production")
	s.apply(clusterCredential(strings.Replace(cluster.kubeconfigText(), "token: ", "tokenFile: ", 1)))
	s.published("instance/db", "names a file")
	s.apply(clusterCredential(strings.Replace(cluster.kubeconfigText(), "token: ", "token: wrong", 1)))
	s.published("instance/db", "Unauthorized")
	cluster.apply(secret("connection", "a-strangers"))
	s.apply(clusterCredential(cluster.publisherKubeconfig("default")))
	s.published("instance/db", "kedge did not make it")
	expect(t, "the stranger's", cluster.secret("default/connection", "password"), "a-strangers")
	s.settled("instance/db")

	cluster.requestDeletion("secret/default/connection")
	s.published("instance/db", "Available")
	expect(t, "the copy", object.Map(cluster.get("secret/default/connection"), "data"), object.Map(s.get("secret/default/connection"), "data"))
	s.apply(secret("password", "second-password"))
	cluster.awaitPassword("default/connection", "second-password")

	cluster.apply(secret("connection", "meddled"))
	cluster.awaitPassword("default/connection", "second-password")
	cluster.requestDeletion("secret/default/connection")
	cluster.awaitPassword("default/connection", "second-password")

	s.published("instance/db", "Available")
	versions := func() string {
		return s.run("get", "secretcopies", "-o", "yaml") + cluster.get("secret/default/connection").GetResourceVersion()
	}
	atRest := versions()
	s.restart()
	s.afterSweeps("Instance")
	s.afterSweeps("Instance")
	expect(t, "the copy at rest", versions(), atRest)
	if shown := atRest + s.log.String() + s.run("trace", "instance", "db") + s.run("describe", "instance", "db"); strings.Contains(shown, "-password") {
		t.Errorf("a password is shown:\n%s", shown)
	}

	s.delete("instance/db")
	cluster.gone("secret/default/connection")
}

func TestEachTeamPublishesInItsOwnScope(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	cluster := startServer(t)
	const to = "publishConnectionDetailsTo: {name: db, configRef: {name: production}, metadata: {labels: {app: shop}}}"
	claim := func(namespace, name, spec string) string {
		return fmt.Sprintf("apiVersion: platform.example.org/v1\nkind: Database\nmetadata: {namespace: %s, name: %s}\nspec: {%s}\n", namespace, name, spec)
	}
	composition := strings.Replace(example("composition"), "kind: Instance\n              spec:\n", "kind: Instance\n              spec:\n                "+to+"\n", 1)
	cluster.apply(strings.Replace(secret("taken", "a-strangers"), "default", "a", 1))
	s.apply(clusterStore(), clusterCredential(cluster.kubeconfigText()), example("definition"), composition)
	s.apply(claim("a", "orders", to), claim("b", "orders", to))
	for _, team := range []string{"a", "b"} {
		s.settled("database/" + team + "/orders")
		s.published("database/"+team+"/orders", "Available")
		cluster.awaitPassword(team+"/db", cluster.secret("crossplane-system/"+team+".db", "password"))
	}
	password := cluster.secret("a/db", "password")
	if password == cluster.secret("b/db", "password") {
		t.Error("two teams have one password")
	}
	expect(t, "the labels", cluster.get("secret/a/db").GetLabels(), "map[app:shop]")

	for edit, refusal := range map[[2]string]string{
		{"name: db", "name: ../b/db"}:                                        "is not a Secret's name",
		{"production", "misspelt"}:                                           "StoreConfig misspelt, which does not exist",
		{"labels: {app: shop}", "type: kubernetes.io/service-account-token"}: "a cluster's own credential",
		{"name: db", "name: taken"}:                                          "kedge did not make it",
	} {
		s.apply(claim("a", "orders", strings.Replace(to, edit[0], edit[1], 1)))
		s.published("database/a/orders", refusal)
		expect(t, "the secret after a slip", cluster.secret("a/db", "password"), password)
	}
	s.apply(claim("a", "orders", strings.Replace(to, "name: db", "name: renamed", 1)), claim("b", "second", to))
	cluster.awaitPassword("a/renamed", password)
	cluster.gone("secret/a/db")
	s.published("database/b/second", "belongs to something else")

	s.delete("database/a/orders")
	cluster.gone("secret/a/renamed")
	cluster.gone("secret/crossplane-system/a.db")
	expect(t, "the stranger's", cluster.secret("a/taken", "password"), "a-strangers")
}

func TestAGeneratedPasswordStaysInTheClusterWhenKedgesStoreIsLost(t *testing.T) {
	named := func(config *services.Config) { config.InstallationID = "production" }
	first, c := startOnSandbox(t, sandbox.Options{}, named)
	cluster := startServer(t)
	manifests := []string{
		account(c.url), clusterStore(), clusterCredential(cluster.kubeconfigText()),
		managed("rds", "Instance", "name: db", "writeConnectionSecretToRef: {namespace: default, name: db}, forProvider: {"+postgres+"}"),
	}
	first.apply(manifests...)
	first.settled("instance/db")
	cluster.awaitPassword("default/db", first.secret("default/db", "password"))
	first.published("instance/db", "Available")
	first.stop()
	before := cluster.get("secret/default/db")

	second := startServer(t, named)
	second.apply(manifests...)
	second.settled("instance/db")
	second.published("instance/db", "Available")
	expect(t, "the password that kedge knows", object.String(second.get("secret/default/db"), "data", "password"), "")
	expect(t, "the cluster's Secret", cluster.get("secret/default/db"), before)

	second.apply(strings.Replace(manifests[3], "default, name: db", "default, name: renamed", 1))
	cluster.secret("default/renamed", "username")
	eventually(t, "the earlier copy to go", func() error {
		return equal(strings.Contains(second.run("get", "secretcopies", "-o", "name"), "default-db-"), false)
	})
	expect(t, "the only copy, once the Secret has another name", cluster.get("secret/default/db"), before)
}

func TestASecretThatIsHandedOverKeepsItsTypeAndItsOtherKeys(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	cluster := startServer(t)
	const theirs = "{apiVersion: v1, kind: Secret, type: Opaque, metadata: {namespace: default, name: connection, annotations: {%s}}, stringData: {password: earlier, schema: shop}}"
	cluster.apply(fmt.Sprintf(theirs, ""))
	s.apply(clusterStore(), clusterCredential(cluster.kubeconfigText()), secret("password", "first-password"), managed("rds", "Instance", "name: db", withPassword+"}"))
	s.published("instance/db", "hand it over")
	_, mark, _ := strings.Cut(object.FindCondition(s.get("instance/db"), "Published").Message, "kedge-owner=")
	cluster.apply(fmt.Sprintf(theirs, fmt.Sprintf("kedge-owner: %q", mark)))
	cluster.awaitPassword("default/connection", "first-password")
	expect(t, "its type", object.String(cluster.get("secret/default/connection"), "type"), "Opaque")
	expect(t, "its other key", cluster.secret("default/connection", "schema"), "shop")

	for _, step := range [][2]string{{"Opaque", "Available"}, {"example.org/other", "a type cannot change"}} {
		s.apply(managed("rds", "Instance", "name: db", withPassword+"}, publishConnectionDetailsTo: {name: typed, configRef: {name: production}, metadata: {type: "+step[0]+"}}"))
		s.published("instance/db", step[1])
	}
}

func TestAClaimsSecretFollowsTheMirrorAndOutlivesItsStoreConfig(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	cluster := startServer(t)
	claim := func(namespace string) string {
		return "apiVersion: platform.example.org/v1\nkind: Database\nmetadata: {name: orders, namespace: " + namespace + "}\nspec: {writeConnectionSecretToRef: {name: db}}\n"
	}
	s.apply(clusterStore(), clusterCredential(cluster.kubeconfigText()), example("definition"), example("composition"), claim("shop"), claim("web"))
	cluster.awaitPassword("shop/db", s.secret("shop/db", "password"))
	password := s.secret("web/db", "password")
	s.settled("database/web/orders")
	expect(t, "copies", strings.Count(s.run("get", "secretcopies", "-o", "name"), "\n"), 1)

	s.apply(strings.Replace(clusterStore(), "[default, shop]", "[web]", 1))
	cluster.awaitPassword("web/db", password)
	cluster.gone("secret/shop/db")

	s.delete("storeconfig/production")
	eventually(t, "the copies to go", func() error {
		return equal(len(must(s.api.List(t.Context(), client.Query{Ref: s.ref("secretcopy/")})).Items), 0)
	})
	expect(t, "what pods mount", cluster.secret("web/db", "password"), password)
}

func TestAStoreThatIsReservedForATeamTakesNoOthersSecrets(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	cluster := startServer(t)
	reserved := strings.Replace(clusterStore(), "  name: production\n", "  name: production\n  labels: {kedge.io/team: shop}\n", 1)
	s.apply(reserved, clusterCredential(cluster.kubeconfigText()), example("definition"), example("composition"))
	shop, web := s.team("shop"), s.team("web")
	const claim = "apiVersion: platform.example.org/v1\nkind: Database\nmetadata: {name: orders}\nspec: {publishConnectionDetailsTo: {name: db, configRef: {name: production}}}\n"
	shop.apply(claim)
	web.apply(claim)
	shop.published("database/shop/orders", "Available")
	web.published("database/web/orders", "is outside the namespace web")
	expect(t, "the other team's Secret", cluster.get("secret/web/db"), nil)

	web.refused(clusterStore(), "may not")
	web.refused("{apiVersion: kedge.io/v1alpha1, kind: SecretCopy, metadata: {name: theirs}, spec: {configRef: {name: production}, scope: shop, name: db, team: shop}}", "may not")
}
