package rig

import (
	"context"
	"fmt"
	"strings"
)

// Replica is a place for one `kedge serve` on a Cluster, which successive processes fill. Its gate
// stands between it and every node.
type Replica struct {
	Gate
	// Name is also its access key, by which the sandbox tells whose a call is.
	Name string
	// Process is the latest to have started.
	Process *Process

	rig                *Rig
	environment, flags []string
}

// NewReplica returns a replica that has yet to be started.
func (c *Cluster) NewReplica(name string, flags ...string) (*Replica, error) {
	r := &Replica{Name: name, rig: c.rig, flags: flags}
	var urls []string
	for _, node := range c.Nodes {
		address, err := c.link(loopback(node.config.ClientPort), &r.Gate)
		if err != nil {
			return nil, err
		}
		urls = append(urls, fmt.Sprintf("nats://%s:%s@%s", clusterUser, c.password, address))
	}
	r.environment = []string{"KEDGE_NATS=" + strings.Join(urls, ","), "KEDGE_KEY=" + c.key, "AWS_ACCESS_KEY_ID=" + name}
	return r, nil
}

// Start runs a process, and returns once it is ready.
func (r *Replica) Start(ctx context.Context) error {
	started, err := r.rig.start(ctx, r.Name, r.environment, r.flags)
	if err == nil {
		r.Process = started
	}
	return err
}
