package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const (
	shopDatabases = "/apis/platform.example.org/v1/namespaces/shop/databases"
	shopSecrets   = "/api/v1/namespaces/shop/secrets"
	ofShopOrders  = "Database.platform.example.org/orders?namespace=shop"
)

func (u *user) audited(query insight.AuditQuery) (lines []string) {
	for _, entry := range must(u.api.Audit(u.t.Context(), query)) {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(entry.User, " ", entry.Outcome, " ", entry.Verb, " ", entry.Path, strings.TrimSpace(entry.Object.String()), " ", strings.Join(entry.Notes, ";"))))
	}
	return lines
}

func TestEachRouteAsNobodyAsAnotherTeamAndAsTheOwner(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withConsole)
	s.apply(example("definition"), example("composition"), c.feed())
	shop, web := s.team("shop"), s.team("web")
	shop.apply(example("claim"))
	shop.settled("database/shop/orders")
	shop.apply(strings.Replace(example("claim"), "50", "60", 1))
	shop.settled("database/shop/orders")
	firewall := s.only("securitygroup.ec2.aws.upbound.io", ofOrders)
	c.openSSH(s.externalName(firewall))
	drifted := s.drift(firewall, 1, drift.Repaired)
	trace, group := "/traces/"+drifted.TraceID, drifted.Object.Name
	eventually(t, "the trace", func() error {
		code, _ := ask(shop.restConfig(), http.MethodGet, trace, "")
		return equal(code, http.StatusOK)
	})

	const ok, made, accepted, forbidden, missing = 200, 201, 202, 403, 404
	const groups = "/apis/ec2.aws.upbound.io/v1beta1/securitygroups"
	preview := `{"namespace": "shop", "manifests": [` + claimJSON("orders", `"storageGB": 70`) + `]}`
	nobody := rest.AnonymousClientConfig(s.restConfig())
	for _, route := range []struct {
		method, path, body string
		other, owner       int
	}{
		{"GET", "/version", "", ok, ok},
		{"GET", "/api", "", ok, ok},
		{"GET", "/api/v1", "", ok, ok},
		{"GET", "/apis", "", ok, ok},
		{"GET", "/apis/platform.example.org", "", ok, ok},
		{"GET", "/apis/platform.example.org/v1", "", ok, ok},
		{"GET", "/explain/Database.platform.example.org", "", ok, ok},
		{"GET", "/nats", "", ok, ok},
		{"GET", "/nowhere", "", missing, missing},
		{"POST", insight.LinkPath, "", made, made},
		{"POST", "/apis/authentication.k8s.io/v1/selfsubjectreviews", "{}", made, made},
		{"POST", "/apis/authorization.k8s.io/v1/selfsubjectrulesreviews", "{}", made, made},
		{"POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", `{"spec": {"resourceAttributes": {"verb": "get"}}}`, made, made},

		{"GET", shopDatabases, "", forbidden, ok},
		{"GET", shopDatabases + "?watch=true", "", forbidden, ok},
		{"GET", shopDatabases + "/orders", "", forbidden, ok},
		{"GET", shopDatabases + "/absent", "", forbidden, missing},
		{"GET", "/apis/platform.example.org/v1/namespaces%2Fshop%2Fdatabases", "", forbidden, ok},
		{"POST", shopDatabases + "?dryRun=All", claimJSON("more", ""), forbidden, made},
		{"PUT", shopDatabases + "/orders?dryRun=All", claimJSON("orders", ""), forbidden, ok},
		{"PATCH", shopDatabases + "/orders?dryRun=All", `{"spec": {"size": "large"}}`, forbidden, ok},
		{"DELETE", shopDatabases + "/orders?dryRun=All", "", forbidden, ok},
		{"GET", "/apis/platform.example.org/v1/databases", "", forbidden, forbidden},
		{"GET", "/apis/platform.example.org/v1/databases?fieldSelector=metadata.name=orders", "", forbidden, forbidden},
		{"GET", shopSecrets, "", forbidden, ok},
		{"GET", shopSecrets + "/orders-database", "", forbidden, ok},
		{"GET", "/api/v1/secrets", "", forbidden, forbidden},
		{"GET", "/api/v1/namespaces/system/secrets/aws", "", forbidden, forbidden},
		{"GET", "/api/v1/namespaces", "", forbidden, forbidden},
		{"GET", "/apis/kedge.io/v1alpha1/tokens", "", forbidden, forbidden},
		{"GET", groups, "", forbidden, forbidden},
		{"GET", groups + "/" + group, "", forbidden, ok},
		{"GET", groups + "?watch=true&fieldSelector=metadata.name=" + group, "", forbidden, ok},
		{"PATCH", groups + "/" + group, "{}", forbidden, forbidden},
		{"DELETE", groups + "/" + group, "", forbidden, forbidden},

		{"GET", "/detail/" + ofShopOrders, "", forbidden, ok},
		{"GET", "/detail/SecurityGroup.ec2.aws.upbound.io/" + group, "", forbidden, ok},
		{"GET", "/history/" + ofShopOrders, "", forbidden, ok},
		{"GET", "/history/Secret/aws?namespace=system", "", forbidden, forbidden},
		{"GET", "/reconciles/" + ofShopOrders, "", forbidden, ok},
		{"GET", "/freshness/SecurityGroup.ec2.aws.upbound.io/" + group, "", forbidden, ok},
		{"POST", "/reconcile/" + ofShopOrders, "", forbidden, ok},
		{"POST", "/rollback/" + ofShopOrders + "&to=1&dryRun=All", "", forbidden, ok},
		{"GET", "/drift?namespace=shop", "", forbidden, ok},
		{"GET", "/drift?namespace=shop&watch=true", "", forbidden, ok},
		{"GET", "/drift/" + drifted.ID, "", missing, ok},
		{"GET", "/search?namespace=shop", "", forbidden, ok},
		{"GET", trace, "", missing, ok},
		{"GET", "/audit?namespace=shop", "", forbidden, ok},
		{"POST", "/claims/shop", claimJSON("sent", ""), forbidden, accepted},

		{"GET", "/audit", "", forbidden, forbidden},
		{"GET", "/status", "", forbidden, forbidden},
		{"GET", "/freshness", "", forbidden, forbidden},
		{"GET", "/brake", "", forbidden, forbidden},
		{"POST", "/brake/release", "", forbidden, forbidden},
		{"POST", "/checkup", "", forbidden, forbidden},
		{"GET", "/feeds/audit/set-aside", "", forbidden, forbidden},
	} {
		for _, as := range []struct {
			who    string
			config *rest.Config
			want   int
		}{{"nobody", nobody, http.StatusUnauthorized}, {"another team", web.restConfig(), route.other}, {"the owner", shop.restConfig(), route.owner}} {
			if code, answer := ask(as.config, route.method, route.path, route.body); code != as.want {
				t.Errorf("%s %s as %s: got %d, want %d: %.300s", route.method, route.path, as.who, code, as.want, answer)
			}
		}
	}

	runStages(t, &s.user, []stage{{"lists with no namespace are narrowed", func() {
		for _, path := range []string{"/drift", "/search"} {
			_, theirs := ask(web.restConfig(), http.MethodGet, path, "")
			_, ours := ask(shop.restConfig(), http.MethodGet, path, "")
			expect(s.t, "whether "+path+" shows another team the shop", strings.Contains(theirs, "shop") || strings.Contains(theirs, group), false)
			expectText(s.t, ours, group)
		}
	}}, {"a preview is held to the same rules", func() {
		_, theirs := ask(web.restConfig(), http.MethodPost, "/diff", preview)
		expectText(s.t, theirs, `may not update`, `"changes":[]`)
		_, ours := ask(shop.restConfig(), http.MethodPost, "/diff", preview)
		expectText(s.t, ours, "allocatedStorage")
	}}, {"the owner's commands work", func() {
		expectText(s.t, shop.run("trace", "database", "orders"), group)
		expectText(s.t, shop.run("describe", "database", "orders"), "Ready")
		expectText(s.t, shop.run("drift"), group)
		expectText(s.t, shop.run("get", "claim"), "orders")
		expectText(s.t, shop.run("get", "managed"), "you may not list them", "No resources found")
		composites, _ := shop.try("", "get", "composite")
		expectText(s.t, composites, "may not list xdatabases")
		expectText(s.t, shop.run("delete", "database", "sent"), "deleted")
		waited, ok := shop.try(claimJSON("awaited", ""), "apply", "--wait", "-f", "-")
		expect(s.t, "whether the wait ended well: "+waited, ok, true)
		expectText(s.t, waited, "Instance/awaited-", "Ready")
	}}, {"the console shows a team its own", func() {
		browser := (&server{user: *shop, running: s.running}).signedIn()
		expectText(s.t, browser.page("/"), "orders")
		expectText(s.t, browser.page("/objects/Database.platform.example.org/shop/orders"), group)
		expectText(s.t, browser.page("/objects/SecurityGroup.ec2.aws.upbound.io/"+group), "5432")
	}}, {"writes, secret reads and refusals are in the audit log", func() {
		lines := shop.audited(insight.AuditQuery{Namespace: "shop"})
		expectText(s.t, strings.Join(lines, "\n"), "admin allowed create RoleBinding shop/shop", "shop-member allowed create Database shop/orders",
			"shop-member allowed update Database shop/orders", "shop-member allowed get Secret shop/orders-database", "shop-member allowed list Secret shop/",
			"web-member denied get Secret shop/orders-database", "web-member denied delete Database shop/orders", "shop-member allowed delete Database shop/sent")
		expect(s.t, "whether a dry run is there", slices.Contains(lines, "shop-member allowed create Database shop/more"), false)
		expectText(s.t, s.run("audit", "--user", "web-member"), "/brake/release", "denied")
	}}, {"revoking a token ends its watch", func() {
		watch := send(shop.restConfig(), http.MethodGet, shopDatabases+"?watch=true", "")
		defer watch.Body.Close()
		s.run("token", "revoke", "shop-member")
		must(io.ReadAll(watch.Body))
		code, _ := ask(shop.restConfig(), http.MethodGet, "/version", "")
		expect(s.t, "the status", code, http.StatusUnauthorized)
	}}, {"a token expires", func() {
		config := web.restConfig()
		token := s.get("token/web-member")
		object.Set(token, "2001-01-01T00:00:00Z", "spec", "expires")
		s.apply(string(must(json.Marshal(token.Object))))
		_, answer := ask(config, http.MethodGet, "/version", "")
		expectText(s.t, answer, "expired at 2001")
	}}})
}

func rbac(kind, metadata, body string) string {
	return fmt.Sprintf("apiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata: {%s}\n%s\n", kind, metadata, body)
}

func binding(kind, metadata, role, user string) string {
	roleKind, roleName, _ := strings.Cut(role, "/")
	return rbac(kind, metadata, fmt.Sprintf("roleRef: {kind: %s, name: %q}\nsubjects: [{kind: User, name: %q}]", roleKind, roleName, user))
}

func TestNobodyCanGrantMoreThanTheyHold(t *testing.T) {
	s, _ := startOnSandbox(t, sandbox.Options{})
	shop, clerk := s.team("shop"), s.holderOf("clerk")
	s.apply(example("definition"), binding("ClusterRoleBinding", "name: clerk", "ClusterRole/kedge:Clerk", "clerk"), rbac("ClusterRole", `name: "kedge:Clerk"`, `rules:
- {apiGroups: [rbac.authorization.k8s.io, kedge.io, argoproj.io, apiextensions.crossplane.io, platform.example.org], resources: ["*"], verbs: [get, list, watch, create, patch, delete]}`))
	shop.connect()
	clerk.connect()
	const grant, everything = "cannot grant rights that it does not hold", `rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}]`
	token := func(spec string) string {
		return fmt.Sprintf("apiVersion: kedge.io/v1alpha1\nkind: Token\nmetadata: {name: more}\nspec: {sha256: a%063d, %s}", 0, spec)
	}
	application := func(namespace string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: more, namespace: " + namespace +
			"}\nspec: {source: {repoURL: 'https://127.0.0.1:1/none', path: .}, destination: {namespace: shop}}"
	}

	shop.refused(rbac("Role", "name: more", everything), grant)
	shop.refused(rbac("Role", "name: more", `rules: [{apiGroups: [""], resources: [resourcequotas], verbs: [delete]}]`), grant, "delete resourcequotas")
	shop.refused(binding("RoleBinding", "name: more", "ClusterRole/cluster-admin", "shop-member"), grant)
	shop.refused(binding("RoleBinding", "name: more", "Role/later", "shop-member"), "apply the role first")
	_, answer := ask(shop.restConfig(), http.MethodPost, "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", "{}")
	expectText(t, answer, "may not create clusterrolebindings")
	shop.refused(strings.Replace(exampleFile("teams/shop.yaml"), `"20"`, `"21"`, 1), "may not patch resourcequotas")
	clerk.refused(rbac("ClusterRole", `name: "kedge:Clerk"`, everything), grant)
	clerk.refused(rbac("ClusterRole", "name: more", "aggregationRule: {clusterRoleSelectors: [{}]}"), grant)
	clerk.refused(rbac("ClusterRole", "name: edit", "rules: []"), "built-in")
	clerk.refused(binding("ClusterRoleBinding", "name: more", "ClusterRole/edit", "clerk"), grant)
	clerk.refused(token("user: clerk, groups: [system:masters]"), "may not impersonate groups")
	clerk.refused(token("user: shop-member"), "may not impersonate users")
	clerk.refused(token("natsNamespace: shop"), `may not impersonate users "system:nats:shop"`)
	clerk.refused("apiVersion: kedge.io/v1alpha1\nkind: IdentityProvider\nmetadata: {name: more}\nspec: {issuer: 'https://127.0.0.1:1', audience: kedge}", "may not impersonate")
	clerk.refused(application("argocd"), "syncs as system:git:argocd", grant)
	clerk.refused(application("shop"), "syncs as system:git:shop", grant)

	clerk.apply(composes(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: clerk}]}`),
		claimJSON("more", ""))
	s.shows("database/default/more", "a ClusterRoleBinding cannot be composed")

	viewer := s.holderOf("viewer", "-n", "shop")
	shop.apply(binding("RoleBinding", "name: viewer", "ClusterRole/view", "viewer"), application("shop"), claimJSON("seen", ""))
	expectText(t, viewer.run("get", "claim"), "seen")
	viewer.refused(claimJSON("more", ""), `"viewer" may not patch databases.platform.example.org "more" in the namespace "shop"`)
	code, _ := ask(viewer.restConfig(), http.MethodGet, shopSecrets, "")
	expect(t, "a viewer's list of Secrets", code, http.StatusForbidden)
	s.apply(rbac("ClusterRole", `name: secrets, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}`, `rules: [{apiGroups: [""], resources: [secrets], verbs: [list]}]`))
	code, _ = ask(viewer.restConfig(), http.MethodGet, shopSecrets, "")
	expect(t, "the same once a role adds to view", code, http.StatusOK)
}

func TestATeamCannotLeaveTheFenceOrOutlastItsRights(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	shop := s.team("shop")
	shop.apply(binding("RoleBinding", "name: spare", "ClusterRole/admin", "shop-member"), binding("RoleBinding", "name: syncs", "ClusterRole/view", "system:git:shop"))
	shop.refused(binding("RoleBinding", "name: more", "ClusterRole/view", "system:git:web"), "only an administrator")
	const bindings = "/apis/rbac.authorization.k8s.io/v1/namespaces/shop/rolebindings/"
	code, answer := ask(shop.restConfig(), http.MethodDelete, bindings+"shop", "")
	expect(t, "the status of deleting the oldest binding: "+answer, code, http.StatusForbidden)
	shop.run("delete", "rolebinding", "spare")

	const kept = `{"metadata": {"finalizers": ["example.org/kept"]}}`
	shop.apply(strings.Replace(secret("held", "kept-back"), "default", "shop", 1))
	ask(shop.restConfig(), http.MethodPatch, shopSecrets+"/held", kept)
	code, answer = ask(shop.restConfig(), http.MethodDelete, shopSecrets+"/held?dryRun=All", "")
	expect(t, "a delete's status, and whether it shows the Secret", fmt.Sprint(code, strings.Contains(answer, "password")), "200 false")

	for _, step := range []struct {
		path string
		then int
	}{{bindings + "shop", http.StatusForbidden}, {"/apis/kedge.io/v1alpha1/tokens/shop-member", http.StatusUnauthorized}} {
		ask(s.restConfig(), http.MethodPatch, step.path, kept)
		_, answer = ask(s.restConfig(), http.MethodDelete, step.path, "")
		expectText(t, answer, "deletionTimestamp")
		code, _ = ask(shop.restConfig(), http.MethodGet, shopSecrets, "")
		expect(t, "the status once a finalizer alone holds "+step.path, code, step.then)
	}
}

// composes is a Composition of one resource for the example's XRD. Patches are pairs of from and to.
func composes(base string, patches ...string) string {
	var written []string
	for pair := range slices.Chunk(patches, 2) {
		written = append(written, fmt.Sprintf("{fromFieldPath: %q, toFieldPath: %q}", pair[0], pair[1]))
	}
	return fmt.Sprintf(`apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: postgres-on-rds}
spec:
  compositeTypeRef: {apiVersion: platform.example.org/v1, kind: XDatabase}
  resources: [{name: only, base: %s, patches: [%s]}]
`, base, strings.Join(written, ", "))
}

func TestEachCallerHasItsOwnRateLimit(t *testing.T) {
	t.Parallel()
	s := startServer(t, func(config *services.Config) { config.CallerRate, config.Providers = 1, nil })
	eager, quiet := s.holderOf("eager").restConfig(), s.holderOf("quiet").restConfig()
	eventually(t, "a refusal", func() error {
		for range 100 {
			if code, answer := ask(eager, http.MethodGet, "/version", ""); code == http.StatusTooManyRequests {
				expectText(t, answer, "over the limit of 1 requests a second")
				return nil
			}
		}
		return equal("none", "429")
	})
	code, _ := ask(quiet, http.MethodGet, "/version", "")
	expect(t, "another caller's status", code, http.StatusOK)
}
