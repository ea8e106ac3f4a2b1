package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// CreateVpc takes no idempotency token, and the cloud picks the id.
func TestSIGKILLBetweenACreateAndItsRecord(t *testing.T) {
	t.Parallel()
	c, p := newCloud(t, sandbox.Options{}), startProcess(t, self(), nil)
	p.apply(account(c.url))
	applied := make(chan struct{})
	killed := c.onFirst("CreateVpc", func(serve func()) {
		serve()
		<-applied
		p.kill()
	})
	p.apply(vpc("main", network))
	close(applied)
	<-killed
	made := c.vpcs()
	expect(t, "VPCs at the kill", len(made), 1)

	p.start()
	expect(t, "the object's VPC", []string{p.externalName("vpc/main")}, made)
	expect(t, "VPCs", c.vpcs(), made)
	c.wantCalls("ec2:CreateVpc", 1)
}

func TestSIGTERMLetsACallFinishAndFlushesItsTrace(t *testing.T) {
	t.Parallel()
	var exported buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/traces" {
			_, _ = io.Copy(&exported, r.Body)
		}
	}))
	defer collector.Close()
	c, p := newCloud(t, sandbox.Options{}), startProcess(t, self(), []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL})
	p.apply(account(c.url))
	calling, stopping := make(chan struct{}), make(chan struct{})
	c.onFirst("CreateVpc", func(serve func()) {
		close(calling)
		<-stopping
		serve()
	})
	p.apply(vpc("main", network))
	<-calling
	if err := p.child.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the API to close", func() error {
		_, up := p.try("", "get", "vpcs")
		return equal(up, false)
	})
	close(stopping)
	if err := p.child.Wait(); err != nil {
		t.Fatalf("serve ended with %v", err)
	}
	expectText(t, exported.String(), "reconcile VPC", "CreateVpc")

	reads := c.calls("ec2:DescribeVpcs")
	p.start()
	expect(t, "the object's VPC", []string{p.externalName("vpc/main")}, c.vpcs())
	c.wantCalls("ec2:CreateVpc", 1)
	c.wantCalls("ec2:DescribeVpcs", reads)
}

func TestDemo(t *testing.T) {
	for name, flags := range map[string][]string{"one process": nil, "four processes": {"--processes"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			output, err := kedge(self(), nil, append([]string{"demo", "--once"}, flags...)...).CombinedOutput()
			if err != nil {
				t.Fatalf("%v:\n%s", err, output)
			}
			expectText(t, string(output), "user/debug-script", "only port 5432 open", "user/load-test", "a db.t4g.small again",
				"by intern@example.com", "publicAccessPrevention enforced again", "by contractor@example.com", "minimumTlsVersion TLS1_2 again")
			expect(t, "child processes", strings.Count(string(output), " as process "), 4*len(flags))
		})
	}
}

func TestReplicasShareTheWorkAndHandItOver(t *testing.T) {
	s, c := startOnSandbox(t, sandbox.Options{})
	bus := s.natsContext()
	second := startServer(t, func(config *services.Config) {
		config.NATS = strings.Replace(bus.URL, "://", "://"+bus.User+":"+bus.Password+"@", 1)
		config.Key = must(os.ReadFile(filepath.Join(s.dir, "key")))
	})
	var names []string
	eventually(t, "both replicas to have made a resource", func() error {
		name := fmt.Sprint("group-", len(names))
		second.apply(group(name))
		names = append(names, "securitygroup/"+name)
		s.settled(names[len(names)-1])
		return equal(s.mutations() > 0 && second.mutations() > 0, true)
	})
	c.wantCalls("ec2:CreateSecurityGroup", len(names))

	second.stop()
	last := names[len(names)-1]
	c.openSSH(s.externalName(last))
	s.drift(last, 1, drift.Repaired)
}

func TestAStoreIsNeverOpenedWrongly(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	s.apply(secret("kept", "value"))
	for _, name := range []string{"key", services.KubeconfigFile, services.NATSContextFile} {
		expect(t, "mode of "+name, must(os.Stat(filepath.Join(s.dir, name))).Mode(), os.FileMode(0o600))
	}
	if conn, err := (services.NATSContext{URL: s.running.NATS.URL}).Connect(); err == nil {
		conn.Close()
		t.Error("NATS is open without a credential")
	}
	refused := func(want string, adjust func(*services.Config)) {
		t.Helper()
		config := s.config
		adjust(&config)
		started, err := services.Start(context.Background(), config)
		if err == nil {
			t.Errorf("it started, and stopped with %v", started.Stop())
		}
		expectText(t, fmt.Sprint(err), want)
	}
	refused("another kedge is serving", func(*services.Config) {})
	refused("--nats-listen", func(c *services.Config) {
		c.DataDir, c.NATSListen = t.TempDir(), strings.TrimPrefix(s.running.NATS.URL, "nats://")
	})
	refused("names no service", func(c *services.Config) { c.RateLimits = []string{"rsd=1"} })
	refused("--key-file", func(c *services.Config) { c.NATS = s.running.NATS.URL })
	s.stop()
	refused("encrypted with another key", func(c *services.Config) { c.Key = []byte(strings.Repeat("x", 32)) })
	refused("belongs to installation", func(c *services.Config) { c.InstallationID = "another" })
	key := must(os.ReadFile(filepath.Join(s.dir, "key")))
	if err := os.Remove(filepath.Join(s.dir, "key")); err != nil {
		t.Fatal(err)
	}
	refused("holds a store but not its key", func(*services.Config) {})

	s.config.Key = key
	s.start()
	expect(t, "the stored secret", s.secret("default/kept", "password"), "value")
}
