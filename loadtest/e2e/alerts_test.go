package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

const monitoring = "../../deploy/monitoring/"

func withMetrics(config *services.Config) { config.MetricsListen = anyPort }

func (s *server) metricsToken() string {
	return string(must(os.ReadFile(filepath.Join(s.dir, "metrics-token"))))
}

// fetch trusts only the authority in the data folder, as Prometheus would.
func (s *server) fetch(url, token string) (status int, body string) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile(filepath.Join(s.dir, "ca.crt"))))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	request := must(http.NewRequestWithContext(bounded(s.t), http.MethodGet, url, nil))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := client.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func containing(text string, parts ...string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("no %q in:\n%s", part, text)
		}
	}
	return nil
}

// exports returns the first scrape that has all the parts.
func (s *server) exports(parts ...string) (scrape string) {
	s.t.Helper()
	eventually(s.t, "metrics", func() error {
		_, scrape = s.fetch(s.running.MetricsURL+"/metrics", s.metricsToken())
		return containing(scrape, parts...)
	})
	return scrape
}

// notifications applies the example Notifiers with short waits, and returns all that they send.
func (s *server) notifications() *buffer {
	received := &buffer{}
	destination := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = received.Write(must(io.ReadAll(r.Body)))
	}))
	s.t.Cleanup(destination.Close)
	const manifest = "{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: default}, stringData: {url: '%s/marker-url', signingKey: whsec_%s}}"
	key := strings.Repeat("bWFya2Vy", 6)
	notifiers := strings.NewReplacer("  namespaces: [shop]\n", "", "  groupWait: 2s\n", "", "  topics:", "  groupWait: 200ms\n  topics:").
		Replace(string(must(os.ReadFile("../../examples/notifications/notifiers.yaml"))))
	s.apply(fmt.Sprintf(manifest, "slack", destination.URL, key), fmt.Sprintf(manifest, "webhook", destination.URL, key), notifiers)
	return received
}

// busyScrape is of a server that has repaired a drift and told of it.
func busyScrape(t *testing.T) (*server, string) {
	s, c := startOnSandbox(t, sandbox.Options{}, withMetrics)
	received := s.notifications()
	s.apply(c.feed(), group("web"))
	s.settled(web)
	c.openSSH(s.externalName(web))
	s.drift(web, 1, drift.Repaired)
	eventually(t, "the webhook", func() error {
		return containing(received.String(), `"type":"io.kedge.notification"`, `"drift-repaired":1`, `"name":"web"`, `"message":"ingress"`)
	})
	return s, s.exports(
		"kedge_ready 1", "kedge_installation_read 1", `kedge_objects{class="managed",cloud="aws",state="ready"} 1`, `kedge_shards_held{role="executor-aws"} 64`,
		`kedge_cloud_calls_total{cloud="aws",operation="RevokeSecurityGroupIngress",result="ok",service="ec2"} 1`,
		`kedge_drift_repaired_total{cloud="aws"} 1`, `kedge_drift_repair_seconds_count{cloud="aws"} 1`, `kedge_provider_configs{cloud="aws",state="ready"} 2`,
		`kedge_overdue_resources{cloud="aws"} 0`, `kedge_feed_resources{cloud="aws",health="Healthy"} 1`, "kedge_feed_lag_seconds{", "kedge_verified_age_seconds{")
}

func dashboardQueries(t *testing.T) (queries []string) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal(must(os.ReadFile(monitoring+"dashboard.json")), &dashboard); err != nil {
		t.Fatal(err)
	}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	if len(queries) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	return queries
}

func TestMetricsAreWhatTheRulesDashboardAndManualSay(t *testing.T) {
	s, scrape := busyScrape(t)
	name := regexp.MustCompile(`\b(?:kedge|go|process)_[a-z_]+`)
	manual := string(must(os.ReadFile("../../docs/reference/monitoring.md")))
	used := string(must(os.ReadFile(monitoring+"rules.yaml"))) + strings.Join(dashboardQueries(t), "\n")
	for _, metric := range name.FindAllString(used, -1) {
		if !regexp.MustCompile(`(?m)^` + metric + `[{ ]`).MatchString(scrape) {
			t.Errorf("%s is used, but not exported", metric)
		}
	}
	for _, declared := range regexp.MustCompile(`# TYPE (kedge_\w+)`).FindAllStringSubmatch(scrape, -1) {
		if !strings.Contains(manual, "`"+declared[1]+"`") {
			t.Errorf("%s is not in the manual", declared[1])
		}
	}
	for _, private := range []string{`"web"`, "on-call", `"default"`, s.externalName(web)} {
		if strings.Contains(scrape, private) {
			t.Errorf("%s is in a label", private)
		}
	}

	for _, url := range []string{s.running.MetricsURL, s.running.APIURL} {
		var statuses []int
		for _, ask := range [][2]string{{"/healthz", ""}, {"/readyz", ""}, {"/metrics", ""}, {"/metrics", "wrong"}, {"/metrics", s.metricsToken()}} {
			status, _ := s.fetch(url+ask[0], ask[1])
			statuses = append(statuses, status)
		}
		expect(t, url, statuses, "[200 200 401 401 200]")
	}
	status, _ := s.fetch(s.running.APIURL+"/api/v1/secrets", s.metricsToken())
	expect(t, "the API, to the metrics token", status, http.StatusUnauthorized)
}

func TestARoleWithoutIntakeServesProbesAndItsOwnMetrics(t *testing.T) {
	t.Parallel()
	s := startServer(t, withMetrics, func(config *services.Config) { config.Roles = []services.Role{services.Composer} })
	if scrape := s.exports("kedge_ready 1", `kedge_shards_held{role="composer"} 64`); strings.Contains(scrape, "kedge_brake_engaged") {
		t.Error("it reports the installation's gauges")
	}
	_, body := s.fetch(s.running.MetricsURL+"/readyz", "")
	expect(t, "/readyz", body, "OK\n")
}

func TestFightsAndTheBrakeAreNotifiedOnce(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withMetrics, withoutSweeps, brakeAt(1))
	received := s.notifications()
	for _, name := range s.groups(2) {
		s.requestDeletion(name)
	}
	s.exports("kedge_brake_engaged 1")
	s.apply(c.feed(), group("web"))
	id := s.externalName(web)
	c.intercept.Store(new(func(call sandbox.Call, serve func()) {
		if serve(); call.Operation == "RevokeSecurityGroupIngress" {
			c.openSSH(id)
		}
	}))
	c.openSSH(id)
	s.condition(web, object.Contested, "fight over ingress")
	s.exports(`kedge_resource_alarms{cloud="aws",condition="Contested"} 1`)
	const fight, brake = "Fight: SecurityGroup web: kedge is in a fight over ingress", "Brake: more than 1 resources"
	eventually(t, "Slack", func() error { return containing(received.String(), fight, brake) })

	s.restart()
	c.refuse("CreateSecurityGroup", http.StatusBadRequest, "InvalidParameterValue", saying("no"))
	s.apply(group("later"))
	eventually(t, "Slack", func() error { return containing(received.String(), "Failed: SecurityGroup later") })
	expect(t, "fights and brakes", []int{strings.Count(received.String(), fight), strings.Count(received.String(), brake)}, "[1 1]")
}

func TestAPlantedPasswordIsInNoMetricEventOrNotification(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, withMetrics)
	outcomes, received := must(s.nats().SubscribeSync("kedge.events.>")), s.notifications()
	c.refuse("CreateDBInstance", http.StatusBadRequest, "InvalidParameterValue", func(r *http.Request) string {
		return "Bad password " + r.PostFormValue("MasterUserPassword")
	})
	s.apply(secret("password", "marker-PASSWORD-value"), managed("rds", "Instance", "name: db", withPassword+"}"))
	eventually(t, "Slack", func() error { return containing(received.String(), "Failed: Instance db", "Bad password [redacted]") })

	shown := map[string]string{
		"metrics":       s.exports(`operation="CreateDBInstance",result="invalid"`, `kedge_notifications_total{format="slack",result="delivered"} 1`),
		"notifications": received.String(), "status": s.run("get", "notifiers", "-o", "yaml"), "log": s.log.String(),
	}
	for pending, _, _ := outcomes.Pending(); pending > 0; pending-- {
		shown["events"] += string(must(outcomes.NextMsg(patience)).Data)
	}
	expectText(t, shown["events"], "io.kedge.failed")
	expectText(t, shown["status"], "lastDelivered")
	for where, text := range shown {
		if strings.Contains(text, "marker-") || strings.Contains(text, "bWFya2Vy") {
			t.Errorf("a secret is in the %s", where)
		}
	}
}

func TestANotifierWithItsURLInlineIsRefused(t *testing.T) {
	t.Parallel()
	output, ok := (&user{t: t, dir: t.TempDir()}).try(
		"{apiVersion: kedge.io/v1alpha1, kind: Notifier, metadata: {name: n1}, spec: {topics: [drifts], slack: {url: 'http://127.0.0.1/marker'}}}", "validate", "-f", "-")
	expect(t, "accepted, or quoted", ok || strings.Contains(output, "marker"), false)
	expectText(t, output, "put it in a Secret", "spec.topics[0]")
}
