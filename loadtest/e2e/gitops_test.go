//go:build conformance

package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedge/kedge/internal/argo"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// clone is a working copy that pushes to a bare repository, both made by the real git.
type clone struct {
	t           *testing.T
	dir, origin string
}

func newClone(t *testing.T, origin string) clone {
	c := clone{t: t, dir: t.TempDir(), origin: origin}
	c.git("init", "-q", "--bare", "-b", "main", origin)
	c.git("init", "-q", "-b", "main")
	return c
}

func (c clone) git(args ...string) string {
	c.t.Helper()
	command := exec.Command("git", append([]string{"-c", "user.name=Ann", "-c", "user.email=ann@example.org"}, args...)...)
	command.Dir, command.Env = c.dir, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	output, err := command.CombinedOutput()
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

// commit writes files, and removes those with no content.
func (c clone) commit(files map[string]string) string {
	for name, content := range files {
		if path := filepath.Join(c.dir, name); content == "" {
			must(0, os.Remove(path))
		} else {
			must(0, os.MkdirAll(filepath.Dir(path), 0o700))
			must(0, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	c.git("add", "-A")
	c.git("commit", "-qm", "Change")
	return c.push()
}

func (c clone) push() string {
	c.git("push", "-q", c.origin, "main")
	return c.git("rev-parse", "HEAD")
}

func (u *user) syncedTo(app, commit string) {
	u.t.Helper()
	u.await(app, "to be synced to "+commit, func(o *object.Object) bool {
		return object.String(o, "status", "sync", "revision") == commit && object.Holds(o, object.Ready)
	})
}

func (u *user) troubled(app, condition, text string) string {
	u.t.Helper()
	o := u.await(app, "to show "+text, func(o *object.Object) bool { return strings.Contains(object.FindCondition(o, condition).Message, text) })
	return object.FindCondition(o, condition).Message
}

func startWithLocalRoot(t *testing.T) (*server, *cloud, clone) {
	root := t.TempDir()
	s, c := startOnSandbox(t, sandbox.Options{}, func(config *services.Config) {
		config.GitLocalRoots, config.GitPollInterval = []string{root}, 100*time.Millisecond
	})
	return s, c, newClone(t, filepath.Join(root, "infrastructure.git"))
}

func TestGitOpsWalkthrough(t *testing.T) {
	s, c, repo := startWithLocalRoot(t)
	const app, web = "application/argocd/infrastructure", "securitygroup/web"
	webRules := func() []string {
		return elements(c.do("ec2:DescribeSecurityGroups", "GroupId.1="+s.externalName(web)), "fromPort")
	}
	runStages(t, &s.user, []stage{
		{"sync", func() {
			commit := repo.commit(map[string]string{
				"crossplane/web.yaml": group("web"), "crossplane/network.yaml": vpc("main", network), "other/ignored.yaml": group("ignored"),
				"crossplane/definition.yaml": example("definition"), "crossplane/composition.yaml": example("composition"), "crossplane/claim.yaml": example("claim"),
			})
			s.apply(strings.Replace(walkthroughText("gitops/application.yaml"), "https://github.com/company/infrastructure", repo.origin, 1))
			s.syncedTo(app, commit)
			s.settled("database/crossplane-system/orders")
			expect(s.t, "VPCs, databases and rules", fmt.Sprint(len(c.vpcs()), len(c.databases()), webRules()), "1 1 [443]")
			expect(s.t, "an object outside the path", s.get("securitygroup/ignored") == nil, true)
			expectText(s.t, s.run("get", "app", "-n", "argocd"), "Synced", "Healthy", commit)
		}},
		{"push", func() {
			commit := repo.commit(map[string]string{"crossplane/web.yaml": strings.ReplaceAll(group("web"), "443", "8443")})
			s.syncedTo(app, commit)
			expect(s.t, "rules", webRules(), "[8443]")
			expectText(s.t, s.run("history", web), "Application argocd/infrastructure at commit "+commit)
		}},
		{"self-heal", func() {
			s.apply(strings.ReplaceAll(group("web"), "443", "22"))
			s.await(web, "to be healed", func(o *object.Object) bool { return o.GetGeneration() == 4 && object.Settled(o) })
			expect(s.t, "rules", webRules(), "[8443]")
		}},
		{"a broken commit", func() {
			repo.commit(map[string]string{"crossplane/network.yaml": "", "crossplane/web.yaml": "kind: ["})
			s.troubled(app, argo.ComparisonError, "crossplane/web.yaml:1")
			output, ok := s.try("", "sync", "infrastructure", "--prune")
			expect(s.t, "kedge sync's success", ok, false)
			expectText(s.t, output, "Failed", "crossplane/web.yaml:1")
			expect(s.t, "deleting", object.Deleting(s.get("vpc/main")), false)
			repo.git("revert", "--no-edit", "HEAD")
			s.syncedTo(app, repo.push())
		}},
		{"prune", func() {
			s.syncedTo(app, repo.commit(map[string]string{"crossplane/network.yaml": "", "crossplane/web.yaml": group("web")}))
			expect(s.t, "VPCs and rules", fmt.Sprint(len(c.vpcs()), webRules()), "0 [443]")
		}},
		{"revert", func() {
			repo.git("revert", "--no-edit", "HEAD")
			commit := repo.push()
			s.syncedTo(app, commit)
			expect(s.t, "VPCs and rules", fmt.Sprint(len(c.vpcs()), webRules()), "1 [8443]")
			expectText(s.t, s.run("sync", "infrastructure"), "Succeeded", commit)
		}},
		{"deleting it leaves all", func() {
			s.delete(app)
			s.afterSweeps("VPC")
			expect(s.t, "VPCs and databases", fmt.Sprint(len(c.vpcs()), len(c.databases())), "1 1")
		}},
	})
}

func TestGitOpsExample(t *testing.T) {
	s, _, repo := startWithLocalRoot(t)
	must(0, os.CopyFS(repo.dir, os.DirFS("../../examples/gitops")))
	commit := repo.commit(nil)
	s.apply(strings.Replace(string(must(os.ReadFile(filepath.Join(repo.dir, "application.yaml")))), "https://git.example.org/platform/infrastructure.git", "file://"+repo.origin, 1))
	s.syncedTo("application/argocd/estate", commit)
	s.settled("queue/invoices")
}

// A team's Application, on HTTPS with a password, hears of pushes by webhook alone.
func TestATeamSyncsFromGit(t *testing.T) {
	t.Parallel()
	const app, password, hookKey = "application/shop/shop", "marker-GIT-password-0123456789", "marker-HOOK-key"
	root := t.TempDir()
	repo := newClone(t, filepath.Join(root, "shop.git"))
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	host := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			http.Error(w, "not "+given, http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer host.Close()
	s := startServer(t, func(config *services.Config) { config.GitPollInterval = never })
	credentials := func(namespace, password string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: repo, namespace: %s, labels: {argocd.argoproj.io/secret-type: repository}}, stringData: {url: %q, password: %q, tlsCACertData: %q}}",
			namespace, host.URL+"/shop.git", password, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: host.Certificate().Raw}))
	}
	in := func(namespace, name string) string {
		return strings.Replace(secret(name, "x"), "default", namespace, 1)
	}
	config := rest.AnonymousClientConfig(must(clientcmd.BuildConfigFromFlags("", filepath.Join(s.dir, services.KubeconfigFile))))
	stranger := must(rest.HTTPClientFor(config))
	defer stranger.CloseIdleConnections()
	hook := func(key string) int {
		payload, mac := `{"repository": {"clone_url": "`+host.URL+`/shop.git"}}`, hmac.New(sha256.New, []byte(key))
		mac.Write([]byte(payload))
		request := must(http.NewRequestWithContext(t.Context(), http.MethodPost, config.Host+"/api/webhook/shop", strings.NewReader(payload)))
		request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
		response, err := stranger.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		return response.StatusCode
	}

	commit := repo.commit(map[string]string{"a.yaml": in("shop", "a"), "b.yaml": in("shop", "b")})
	s.apply(credentials("argocd", password), credentials("shop", password+"-old"), in("bank", "exists"),
		"{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, namespace: shop}, stringData: {webhook.github.secret: "+hookKey+"}}",
		"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: shop}, spec: {source: {repoURL: '"+host.URL+"/shop.git'}, syncPolicy: {automated: {prune: true}}}}")
	shown := s.troubled(app, argo.ComparisonError, "wants other credentials")
	s.apply(credentials("shop", password))
	s.syncedTo(app, commit)

	commit = repo.commit(map[string]string{"b.yaml": "", "c.yaml": in("bank", "exists"), "d.yaml": in("bank", "absent"), "e.yaml": vpc("mine", network)})
	expect(t, "a forged webhook", hook("guess"), http.StatusUnauthorized)
	expect(t, "a signed webhook", hook(hookKey), http.StatusAccepted)
	refusals := strings.Split(s.troubled(app, argo.SyncError, commit[:10]), "\n")
	expectText(t, strings.Join(refusals, "\n"), "c.yaml:1: Secret bank/exists", "d.yaml:1: Secret bank/absent", "e.yaml:1: VPC mine", "system:git:shop")
	_, ofExisting, _ := strings.Cut(refusals[0], "c.yaml")
	expect(t, "what it learns of an object that exists", "d.yaml"+strings.ReplaceAll(ofExisting, "exists", "absent"), refusals[1])
	for _, resource := range must(argo.Read(s.get(app).Object)).Status.Resources {
		if resource.Namespace != "shop" {
			expect(t, resource.Name, fmt.Sprint(resource.Status, resource.Health), "Unknown{ }")
		}
	}
	expect(t, "pruned, or made", fmt.Sprint(s.get("secret/shop/b") == nil, s.get("secret/bank/absent") != nil), "false false")

	commit = repo.commit(map[string]string{"c.yaml": "", "d.yaml": "", "e.yaml": ""})
	hook(hookKey)
	s.syncedTo(app, commit)
	s.gone("secret/shop/b")

	shown += s.run("get", "app", "-n", "shop", "-o", "yaml") + s.log.String()
	for _, span := range s.spans.Ended() {
		shown += fmt.Sprint(span.Name(), span.Attributes(), span.Status(), span.Events())
	}
	expect(t, "a credential is shown", strings.Contains(shown, password) || strings.Contains(shown, hookKey), false)
}
