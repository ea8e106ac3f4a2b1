package rig

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	nodeVariable = "LOADTEST_NATS_NODE"
	clusterUser  = "kedge"
)

// nodeConfig is what a child process needs to be one node of a Cluster.
type nodeConfig struct {
	Name, Dir, Password   string
	ClientPort, RoutePort int
	Routes                []string
	// Advertise is where peers are told to find the node. It leads nowhere, so that they keep to the links.
	Advertise string
}

// ServeIfNode never returns in a process that a Cluster started: it runs a NATS server there.
// Call it first in main or TestMain.
func ServeIfNode() {
	if encoded := os.Getenv(nodeVariable); encoded != "" {
		fmt.Fprintln(os.Stderr, "the NATS node has stopped:", serveNode(encoded))
		os.Exit(1)
	}
}

func serveNode(encoded string) error {
	var config nodeConfig
	if err := json.Unmarshal([]byte(encoded), &config); err != nil {
		return err
	}
	node, err := server.NewServer(&server.Options{
		ServerName: config.Name, Host: "127.0.0.1", Port: config.ClientPort, Username: clusterUser, Password: config.Password,
		JetStream: true, StoreDir: config.Dir, SyncAlways: true, DisableJetStreamBanner: true, Logtime: true,
		Routes: server.RoutesFromStr(strings.Join(config.Routes, ",")),
		Cluster: server.ClusterOpts{
			Name: "loadtest", Host: "127.0.0.1", Port: config.RoutePort, Advertise: config.Advertise, NoAdvertise: true,
		},
	})
	if err != nil {
		return err
	}
	node.ConfigureLogger()
	node.Start()
	node.WaitForShutdown()
	return server.ErrServerNotRunning
}
