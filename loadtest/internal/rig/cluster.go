package rig

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kedge/kedge/internal/seal"
)

// ClusterSize is how many nodes a Cluster has.
const ClusterSize = 3

const (
	nodePatience  = time.Minute
	reconnectWait = 250 * time.Millisecond
)

// Cluster is a NATS cluster whose nodes are child processes, and reach each other only through
// links that can be cut. The program must call ServeIfNode.
type Cluster struct {
	Nodes [ClusterSize]*Node

	rig           *Rig
	password, key string
	links         []*link
}

// Node is one NATS server. Its gate stands between it and its peers.
type Node struct {
	Gate
	Name string

	config nodeConfig
	log    string
	child  *exec.Cmd
}

// OpenCluster lays out a cluster, and starts none of its nodes.
func (r *Rig) OpenCluster() (*Cluster, error) {
	c := &Cluster{rig: r, password: rand.Text(), key: strings.TrimSpace(string(seal.NewSecret()))}
	ports, err := lastingPorts(2 * ClusterSize)
	if err != nil {
		return nil, err
	}
	for i := range c.Nodes {
		name := fmt.Sprint("nats-", i)
		c.Nodes[i] = &Node{Name: name, log: filepath.Join(r.dir, name+".log"), config: nodeConfig{
			Name: name, Dir: filepath.Join(r.dataRoot(), name), Password: c.password, ClientPort: ports[2*i], RoutePort: ports[2*i+1],
		}}
	}
	nowhere, err := c.link("")
	for _, from := range c.Nodes {
		from.config.Advertise = nowhere
		for _, to := range c.Nodes {
			// A node counts its routes, its own included, to learn how large a quorum is.
			address := loopback(to.config.RoutePort)
			if to != from && err == nil {
				address, err = c.link(address, &from.Gate, &to.Gate)
			}
			from.config.Routes = append(from.config.Routes, "nats://"+address)
		}
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// lastingPorts picks free ports from below the range that the system hands out, so that no other
// connection is given one while its node is down.
func lastingPorts(count int) ([]int, error) {
	const lowest, span = 20000, 10000
	var ports []int
	for _, offset := range mathrand.Perm(span) {
		if listener, err := net.Listen("tcp", loopback(lowest+offset)); err == nil {
			_ = listener.Close()
			if ports = append(ports, lowest+offset); len(ports) == count {
				return ports, nil
			}
		}
	}
	return nil, fmt.Errorf("there are not %d free ports from %d up", count, lowest)
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }

func (c *Cluster) link(target string, gates ...*Gate) (address string, err error) {
	opened, err := openLink(target, gates...)
	if err != nil {
		return "", err
	}
	c.links = append(c.links, opened)
	return opened.Addr().String(), nil
}

// Start runs the node, and returns once it takes connections.
func (n *Node) Start(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	log, err := os.OpenFile(n.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	config, _ := json.Marshal(n.config) // it holds only strings and numbers
	child := exec.Command(program)
	child.Env, child.Stderr, child.SysProcAttr = []string{nodeVariable + "=" + string(config)}, log, tiedToParent()
	if err := child.Start(); err != nil {
		return err
	}
	n.child = child
	return Await(ctx, n.Name+" to listen; see "+n.log, nodePatience, func() (bool, error) {
		conn, err := net.Dial("tcp", loopback(n.config.ClientPort))
		return err == nil && conn.Close() == nil, nil
	})
}

// Kill sends SIGKILL and waits for the node to end. It does nothing to one that is not running.
func (n *Node) Kill() {
	if n.child != nil {
		_ = n.child.Process.Kill()
		_ = n.child.Wait()
		n.child = nil
	}
}

// Connect opens a connection that no gate stands in, and that outlasts the nodes' deaths.
func (c *Cluster) Connect() (*nats.Conn, error) {
	var urls []string
	for _, node := range c.Nodes {
		urls = append(urls, "nats://"+loopback(node.config.ClientPort))
	}
	return nats.Connect(strings.Join(urls, ","), nats.UserInfo(clusterUser, c.password), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait))
}

// Close ends the nodes and their links.
func (c *Cluster) Close() {
	for _, node := range c.Nodes {
		node.Kill()
	}
	for _, opened := range c.links {
		_ = opened.Close()
	}
}
