package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/sandbox"
	"github.com/kedge/kedge/services"
)

// threeNodes returns the URLs of a NATS cluster that runs in this process, once it has a leader.
func threeNodes(t *testing.T) string {
	var routes, urls []string
	var nodes []*natsserver.Server
	var ports []int
	for range 3 {
		listener := must(net.Listen("tcp", anyPort))
		ports, routes = append(ports, listener.Addr().(*net.TCPAddr).Port), append(routes, "nats://"+listener.Addr().String())
		must(0, listener.Close())
	}
	for i, port := range ports {
		node := must(natsserver.NewServer(&natsserver.Options{
			ServerName: fmt.Sprint("n", i), Host: "127.0.0.1", Port: natsserver.RANDOM_PORT, NoSigs: true, NoLog: true, JetStream: true, StoreDir: t.TempDir(),
			Cluster: natsserver.ClusterOpts{Name: "three", Host: "127.0.0.1", Port: port}, Routes: natsserver.RoutesFromStr(strings.Join(routes, ",")),
		}))
		node.Start()
		t.Cleanup(func() {
			node.Shutdown()
			node.WaitForShutdown()
		})
		node.ReadyForConnections(patience)
		nodes, urls = append(nodes, node), append(urls, node.ClientURL())
	}
	eventually(t, "a leader with two followers", func() error {
		return equal(max(len(nodes[0].JetStreamClusterPeers()), len(nodes[1].JetStreamClusterPeers()), len(nodes[2].JetStreamClusterPeers())), 3)
	})
	return strings.Join(urls, ",")
}

func TestABackupMovesAnEmbeddedStoreToACluster(t *testing.T) {
	old, c := startOnSandbox(t, sandbox.Options{})
	old.apply(group("web"))
	web, file, key := old.externalName("securitygroup/web"), filepath.Join(t.TempDir(), "kedge.db"), filepath.Join(old.dir, "key")
	old.run("backup", file)
	old.stop()

	cluster := threeNodes(t)
	s := startServer(t, func(config *services.Config) {
		(&user{t: t, dir: config.DataDir}).run("restore", file, "--key-file", key, "--nats", cluster)
		config.NATS, config.Key = cluster, must(os.ReadFile(key))
	})
	objects := must(must(jetstream.New(s.nats())).Stream(t.Context(), "KV_kedge-objects"))
	expect(t, "replicas", objects.CachedInfo().Config.Replicas, 3)
	s.afterSweeps("SecurityGroup")
	s.run("resume", "--yes")
	c.openSSH(web)
	eventually(t, "the repair", func() error { return equal(c.ports(web), []string{"443"}) })
	c.wantCalls("ec2:CreateSecurityGroup", 1)
}
