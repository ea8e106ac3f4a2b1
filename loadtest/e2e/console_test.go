package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const (
	// hostileText would run, or load something, if it were ever taken for markup.
	hostileText     = `"'><img src=x onerror=alert(1)><script>alert(2)</script>`
	plantedPassword = "marker-PASSWORD-value"

	reportOnlyGroups = "apiVersion: kedge.io/v1alpha1\nkind: DriftPolicy\nmetadata: {name: report}\nspec: {mode: Report, selector: {kinds: [SecurityGroup], matchLabels: {drift: report}}}"
	databaseClaim    = "apiVersion: platform.example.org/v1\nkind: Database\nmetadata: {name: %s, namespace: shop}\nspec: {size: %s, writeConnectionSecretToRef: {name: %[1]s}}"
)

// withConsole has the server keep its own traces, as it does outside tests.
func withConsole(config *services.Config) { config.ConsoleListen, config.Tracing = anyPort, nil }

func (u *user) loginLink() string {
	u.t.Helper()
	return strings.Fields(u.run("console", "--no-open"))[0]
}

func (u *user) applyDatabasePlatform() {
	u.run("apply", "-f", "../../examples/database/definition.yaml", "-f", "../../examples/database/composition.yaml")
}

// reader is a browser with no script.
type reader struct {
	t      testing.TB
	client *http.Client
	origin string
}

func (s *server) signedIn() *reader {
	r := &reader{t: s.t, client: &http.Client{Jar: must(cookiejar.New(nil)), Transport: &http.Transport{}}, origin: s.running.ConsoleURL}
	s.t.Cleanup(r.client.CloseIdleConnections)
	status, _ := r.read(r.client.Get(s.loginLink()))
	expect(s.t, "signing in", status, http.StatusOK)
	return r
}

func (r *reader) read(response *http.Response, err error) (status int, page string) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (r *reader) page(path string) string {
	r.t.Helper()
	status, page := r.read(r.client.Get(r.origin + path))
	expect(r.t, path, status, http.StatusOK)
	return html.UnescapeString(page)
}

func (r *reader) submit(path, form string) string {
	r.t.Helper()
	status, page := r.read(r.client.PostForm(r.origin+path, must(url.ParseQuery(form))))
	expect(r.t, path, status, http.StatusOK)
	return html.UnescapeString(page)
}

var consoleLinks = regexp.MustCompile(`href="(/[^"#]*)`)

// crawl returns every page that links lead to. Only a trace may be missing.
func (r *reader) crawl() map[string]string {
	pages := map[string]string{}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		path, _, _ := strings.Cut(queue[0], "?span=")
		if _, seen := pages[path]; seen || strings.HasPrefix(path, "/assets/") {
			continue
		}
		status, page := r.read(r.client.Get(r.origin + path))
		if pages[path] = page; status != http.StatusOK && (status != http.StatusNotFound || !strings.HasPrefix(path, "/traces/")) {
			r.t.Errorf("%s answers %d:\n%s", path, status, page)
		}
		for _, link := range consoleLinks.FindAllStringSubmatch(page, -1) {
			queue = append(queue, html.UnescapeString(link[1]))
		}
	}
	return pages
}

func TestConsolePagesKeepTextAsTextAndSecretsOut(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withConsole)
	s.applyDatabasePlatform()
	s.apply(c.feed(), fmt.Sprintf(databaseClaim, "orders", "small"),
		managed("ec2", "SecurityGroup", "name: tagged", fmt.Sprintf("forProvider: {tags: {note: %q, adminPassword: %s, dsn: 'pg://app:%[2]s@db'}}", hostileText, plantedPassword)))
	s.settled("database/shop/orders")
	generated, id := s.secret("shop/orders", "password"), s.externalName("securitygroup/tagged")
	must(c.Do(hostileText, region, "ec2", "CreateTags", url.Values{
		"ResourceId.1": {id}, "Tag.1.Key": {"note"}, "Tag.1.Value": {"other" + hostileText}, "Tag.2.Key": {"adminPassword"}, "Tag.2.Value": {plantedPassword + "2"},
		"Tag.3.Key": {"dsn"}, "Tag.3.Value": {"pg://app:" + plantedPassword + "3@db"},
	}))
	record := s.drift("securitygroup/tagged", 1, drift.Repaired)
	c.refuse("CreateDBInstance", http.StatusBadRequest, "InvalidParameterValue", func(r *http.Request) string {
		return "Bad password " + r.PostFormValue("MasterUserPassword") + " from " + secretKey + html.EscapeString(hostileText)
	})
	s.apply(secret("password", plantedPassword), managed("rds", "Instance", "name: db", withPassword+"}"))
	s.shows("instance/db", "Bad password")
	s.run("hold", "database", "orders", "-n", "shop", "--for", "1h", "--reason", hostileText)

	r := s.signedIn()
	eventually(t, "the failed call's trace", func() error {
		return equal(strings.Contains(r.page("/objects/Instance.rds.aws.upbound.io/db?tab=reconciles"), "?span="), true)
	})
	pages := r.crawl()
	for _, path := range []string{"/search?q=", "/search?kind=", "/drift?actor=", "/drift?last=", "/objects/Instance.rds.aws.upbound.io/", "/drift/", "/traces/", "/"} {
		_, pages[path+"hostile"] = r.read(r.client.Get(r.origin + path + url.QueryEscape(hostileText)))
	}
	for _, path := range []string{"/objects/Secret/default/password", "/objects/Secret./shop/orders?tab=history", "/objects/secret/default/password"} {
		var status int
		status, pages[path] = r.read(r.client.Get(r.origin + path))
		expect(t, path, status, http.StatusNotFound)
	}
	var tracesWithTheError int
	for path, page := range pages {
		// "bWFya2Vy" is how "marker" begins in base64.
		for _, banned := range []string{"marker-", "bWFya2Vy", generated, "<img src=x", "<script>", " style=", "<style", "ZgotmplZ"} {
			if strings.Contains(page, banned) {
				t.Errorf("%s has %q", path, banned)
			}
		}
		if strings.HasPrefix(path, "/traces/") && strings.Contains(html.UnescapeString(page), "Bad password [redacted] from [redacted]"+hostileText) {
			tracesWithTheError++
		}
	}
	expect(t, "whether a trace shows the cloud's error", tracesWithTheError > 0, true)
	for _, path := range []string{
		"/", "/search", "/drift", "/drift/" + record.ID, "/objects/Database.platform.example.org/shop/orders", "/objects/Instance.rds.aws.upbound.io/db",
		"/objects/SecurityGroup.ec2.aws.upbound.io/tagged",
	} {
		expectText(t, html.UnescapeString(pages[path]), hostileText)
	}
}

func TestAPlantedPasswordIsInNoTerminalReport(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withoutSweeps)
	for _, version := range []string{"1", "2"} {
		s.apply(taggedGroup(fmt.Sprintf("adminPassword: %s, dsn: 'pg://app:%[1]s@db'", plantedPassword+version)))
		s.settled(web)
	}
	c.tag(s.externalName(web), "adminPassword", plantedPassword+"3")
	for _, command := range []string{"reconcile " + web, "drift", "describe " + web, "history " + web, "rollback --dry-run " + web} {
		output := s.run(strings.Fields(command)...)
		if expectText(t, output, "adminPassword", "[hidden]"); strings.Contains(output, "marker-") {
			t.Errorf("%s shows a password:\n%s", command, output)
		}
	}
}

func TestConsoleFormsHoldReleaseAndRepair(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withConsole)
	const name, form = "securitygroup/web", "kind=SecurityGroup.ec2.aws.upbound.io&name=web"
	s.apply(reportOnlyGroups, managed("ec2", "SecurityGroup", "name: web, labels: {drift: report}", https))
	id, r := s.externalName(name), s.signedIn()
	expectText(t, r.submit("/read", form), "Read 1 resource from the cloud: as declared.")

	c.openSSH(id)
	record := s.drift(name, 1, drift.Recorded)
	expectText(t, r.submit("/read", form), "SecurityGroup web differs in ingress", `class="differs"`)
	expectText(t, r.page("/drift/"+record.ID), "Repair now", "fromPort: 22", "forProvider:")
	expectText(t, r.page("/drift?status=recorded&last=1h&kind=SecurityGroup"), record.ID)
	expectText(t, r.page("/drift?status=repaired"), "No drift matches")

	expectText(t, r.submit("/hold", form+"&for=2h"), "a hold needs a length of time and a reason")
	expectText(t, r.submit("/hold", form+"&for=2h&reason=hotfix"), "web is held for 2h", "hotfix", ">Release<")
	r.submit("/repair", form)
	expect(t, "ports under a hold", c.ports(id), "[22 443]")
	expectText(t, r.submit("/release", form), "is no longer held")
	s.await(name, "to lose its hold", func(o *object.Object) bool { return object.FindCondition(o, object.Held).Type == "" })

	expectText(t, r.submit("/repair", form), "differed in ingress, and is now as declared")
	expect(t, "ports", c.ports(id), "[443]")
	s.drift(name, 1, drift.Repaired)
	if page := r.page("/drift/" + record.ID); strings.Contains(page, "Repair now") {
		t.Errorf("a repaired drift can be repaired:\n%s", page)
	}
}

func TestConsoleListens(t *testing.T) {
	t.Parallel()
	intakeOnly := func(address string) func(*services.Config) {
		return func(config *services.Config) {
			config.ConsoleListen, config.Roles, config.Providers = address, []services.Role{services.Intake}, nil
		}
	}
	first, second := startServer(t, intakeOnly("")), startServer(t, intakeOnly(""))
	expectText(t, first.signedIn().page("/"), "Welcome to kedge")
	link := second.loginLink()
	if !strings.HasPrefix(link, second.running.ConsoleURL+"/login?") || first.running.ConsoleURL == second.running.ConsoleURL {
		t.Errorf("consoles at %s and %s, and the link %s", first.running.ConsoleURL, second.running.ConsoleURL, link)
	}
	if log := first.log.String() + second.log.String(); strings.Contains(log, "token=") {
		t.Errorf("a link is in the log:\n%s", log)
	}

	// Only the default address gives way, and either console may hold it.
	taken := must(net.Listen("tcp", anyPort))
	defer func() { _ = taken.Close() }()
	for address, why := range map[string]string{"off": "--console-listen off", taken.Addr().String(): "address already in use"} {
		output, ok := startServer(t, intakeOnly(address)).try("", "console", "--no-open")
		expect(t, "whether there is a link", ok, false)
		expectText(t, output, "this server has no console", why)
	}

	open := startServer(t, intakeOnly("0.0.0.0:0"))
	authorities := x509.NewCertPool()
	for _, cluster := range must(clientcmd.LoadFromFile(filepath.Join(open.dir, services.KubeconfigFile))).Clusters {
		authorities.AppendCertsFromPEM(cluster.CertificateAuthorityData)
	}
	r := &reader{t: t, client: &http.Client{Jar: must(cookiejar.New(nil)), Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authorities}}}}
	defer r.client.CloseIdleConnections()
	secure := must(url.Parse(open.loginLink()))
	if secure.Scheme != "https" || !net.ParseIP(secure.Hostname()).IsLoopback() {
		t.Fatalf("the link is %s", secure)
	}
	_, page := r.read(r.client.Get(secure.String()))
	expectText(t, page, "Welcome to kedge")
}
