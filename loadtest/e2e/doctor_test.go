package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

func (u *user) doctorFinds(wantSuccess bool, parts []string, flags ...string) {
	u.t.Helper()
	output, ok := u.try("", append([]string{"doctor"}, flags...)...)
	expect(u.t, "success of:\n"+output, ok, wantSuccess)
	expectText(u.t, output, parts...)
}

func TestDoctorTriesCredentialsAfreshAndJudgesTheFeed(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{}, func(config *services.Config) { config.FeedPatience = 20 * time.Second })
	s.apply(group("web"))
	s.settled("securitygroup/web")
	s.afterSweeps("SecurityGroup")
	s.doctorFinds(true, []string{
		"ok       NATS server kedge: syncs each write to disk", "ok       executor for aws: 1 running",
		"ok       ProviderConfig.aws.upbound.io default: leads to " + sandbox.Account,
		"warning  aws " + sandbox.Account + "/us-east-1: no audit event comes from here",
	})

	s.apply(c.feed())
	s.await("auditfeed/audit", "to be healthy", func(o *object.Object) bool { return object.Holds(o, "Healthy") })
	eventually(t, "a clean bill", func() error {
		var findings []checkup.Finding
		if err := json.Unmarshal([]byte(s.run("doctor", "-o", "json")), &findings); err != nil {
			t.Fatal(err)
		}
		verdicts := map[checkup.Verdict]int{}
		for _, finding := range findings {
			verdicts[finding.Verdict]++
		}
		return equal(verdicts, "map[ok:8]")
	})

	// Nothing uses the ClusterProviderConfig, so only a fresh try can find it out.
	c.revoke("kedge")
	s.doctorFinds(false, []string{"problem  ClusterProviderConfig.aws.m.upbound.io default", "InvalidClientTokenId", "fix: put working credentials"})
}

func TestDoctorFindsALaxNATSServerAndAMissingRole(t *testing.T) {
	t.Parallel()
	bus := must(natsserver.NewServer(&natsserver.Options{
		ServerName: "lax", Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, HTTPHost: "127.0.0.1", HTTPPort: natsserver.RANDOM_PORT,
		JetStream: true, StoreDir: t.TempDir(), NoSigs: true,
	}))
	bus.Start()
	t.Cleanup(bus.Shutdown)
	if !bus.ReadyForConnections(patience) {
		t.Fatal("NATS did not start")
	}
	c, s := newCloud(t, sandbox.Options{}), startServer(t, func(config *services.Config) {
		config.NATS, config.Key = bus.ClientURL(), []byte(strings.Repeat("key", 16))
		config.Roles = []services.Role{services.Intake, services.Composer, services.Watcher}
	})
	s.apply(account(c.url))
	s.doctorFinds(false, []string{
		"warning  NATS server lax", "--nats-monitor", "problem  executor for aws: no replica is running", "default: no executor tried it",
	})
	s.doctorFinds(false, []string{"problem  NATS server lax", "sync_interval: always", "problem  URL 2 of --nats-monitor"},
		"--nats-monitor", "http://"+bus.MonitorAddr().String(), "--nats-monitor", c.url)
}
