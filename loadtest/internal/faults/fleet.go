package faults

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/loadtest/internal/rig"
	"github.com/kedge/kedge/services"
)

var serveFlags = []string{"--brake-threshold", "0", "--sweep-interval", "15s", "--healthy-sweep-interval", "30s"}

// fleet is the cluster, and the replicas of each role on it.
type fleet struct {
	cluster  *rig.Cluster
	js       jetstream.JetStream
	replicas map[string]*replica
	// nodeFault lets the nodes suffer one fault at a time, so that the cluster is mostly up.
	nodeFault sync.Mutex
	// blackout keeps a replica from starting while no node is up, since it would exit.
	blackout sync.RWMutex
}

type replica struct {
	*rig.Replica
	// fault is held while it suffers one.
	fault    sync.Mutex
	starting sync.Locker
}

// startFleet starts every replica at once while only one node is up, so that each first start is a
// race on a cluster that has no leader.
func startFleet(ctx context.Context, cluster *rig.Cluster) (*fleet, error) {
	f := &fleet{cluster: cluster, replicas: map[string]*replica{}}
	for _, role := range services.AllRoles() {
		for number := range replicasPerRole {
			made, err := cluster.NewReplica(replicaName(role, number), append([]string{"--roles", string(role)}, serveFlags...)...)
			if err != nil {
				return nil, err
			}
			f.replicas[made.Name] = &replica{Replica: made, starting: f.blackout.RLocker()}
		}
	}
	if err := cluster.Nodes[0].Start(ctx); err != nil {
		return nil, err
	}
	group, starting := errgroup.WithContext(ctx)
	for _, r := range f.replicas {
		group.Go(func() error { return r.Start(starting) })
	}
	for _, node := range cluster.Nodes[1:] {
		group.Go(func() error {
			if err := rig.Sleep(starting, time.Second); err != nil {
				return err
			}
			return node.Start(starting)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	conn, err := cluster.Connect()
	if err != nil {
		return nil, err
	}
	f.js, err = jetstream.New(conn)
	return f, err
}

// checkReplication fails unless every stream, and the consumer of claims, is on every node.
func (f *fleet) checkReplication(ctx context.Context) error {
	lister := f.js.ListStreams(ctx)
	for info := range lister.Info() {
		if info.Config.Replicas != rig.ClusterSize {
			return fmt.Errorf("stream %s has %d replicas", info.Config.Name, info.Config.Replicas)
		}
	}
	if err := lister.Err(); err != nil {
		return err
	}
	return rig.Await(ctx, "the consumer of claims to be on every node", outagePatience, func() (bool, error) {
		consumer, err := f.js.Consumer(ctx, events.ClaimsStream, "intake")
		return err == nil && len(consumer.CachedInfo().Cluster.Replicas) == rig.ClusterSize-1, nil
	})
}

// strikeReplica returns once the replica is over the fault.
func (f *fleet) strikeReplica(ctx context.Context, fault Fault, landed func(victim string)) error {
	r := f.replicas[fault.Target]
	r.fault.Lock()
	defer r.fault.Unlock()
	mend, err := r.harm(fault.Kind)
	if err != nil {
		return err
	}
	landed(r.Name)
	_ = rig.Sleep(ctx, fault.Lasts) // a gate is opened even if the run is ending
	return mend(ctx)
}

// harm begins a fault. The caller holds r.fault until it has called mend.
func (r *replica) harm(kind Kind) (mend func(context.Context) error, err error) {
	var heal func()
	switch kind {
	case Kill, KillMidCall:
		r.Process.Kill()
		return r.restart, nil
	case Freeze, FreezeMidCall:
		return func(context.Context) error { return r.Process.Thaw() }, r.Process.Freeze()
	case LostAcks:
		heal = r.CutReplies()
	default:
		heal = r.Cut()
	}
	return func(context.Context) error { heal(); return nil }, nil
}

func (r *replica) restart(ctx context.Context) error {
	r.starting.Lock()
	defer r.starting.Unlock()
	return r.Start(ctx)
}

// strikeCluster kills every node, which loses the memory streams, and returns once all are back.
func (f *fleet) strikeCluster(ctx context.Context, fault Fault, landed func(victim string)) error {
	f.nodeFault.Lock()
	defer f.nodeFault.Unlock()
	f.blackout.Lock()
	defer f.blackout.Unlock()
	for _, node := range f.cluster.Nodes {
		node.Kill()
	}
	landed("every node")
	err := rig.Sleep(ctx, fault.Lasts)
	for _, node := range f.cluster.Nodes {
		if err == nil {
			err = node.Start(ctx)
		}
	}
	return err
}

// strikeLeader returns once the node is back.
func (f *fleet) strikeLeader(ctx context.Context, fault Fault, landed func(victim string)) error {
	f.nodeFault.Lock()
	defer f.nodeFault.Unlock()
	node, err := f.leaderOf(ctx, fault.Target)
	if err != nil {
		return err
	}
	landed(node.Name)
	if fault.Kind == IsolateLeader {
		defer node.Cut()()
		return rig.Sleep(ctx, fault.Lasts)
	}
	node.Kill()
	if err := rig.Sleep(ctx, fault.Lasts); err != nil {
		return err
	}
	return node.Start(ctx)
}

func (f *fleet) leaderOf(ctx context.Context, name string) (leader *rig.Node, err error) {
	err = rig.Await(ctx, name+" to have a leader", outagePatience, func() (bool, error) {
		stream, err := f.js.Stream(ctx, name)
		if err != nil || stream.CachedInfo().Cluster == nil {
			return false, nil
		}
		if at := slices.IndexFunc(f.cluster.Nodes[:], func(n *rig.Node) bool { return n.Name == stream.CachedInfo().Cluster.Leader }); at >= 0 {
			leader = f.cluster.Nodes[at]
		}
		return leader != nil, nil
	})
	return leader, err
}
