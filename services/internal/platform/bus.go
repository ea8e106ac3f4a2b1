package platform

import (
	"context"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/store"
)

// Bus describes the NATS server, and those of kedge's streams whose loss would matter.
func (p *Platform) Bus(ctx context.Context) (checkup.Bus, error) {
	conn := p.js.Conn()
	bus := checkup.Bus{Server: conn.ConnectedServerName(), Cluster: conn.ConnectedClusterName(), SyncAlways: map[string]bool{}}
	if p.SyncAlways != nil {
		bus.SyncAlways[bus.Server] = *p.SyncAlways
	}
	listing := p.js.ListStreams(ctx)
	for info := range listing.Info() {
		if store.IsOurs(info.Config) && info.Config.Name != hintsStream.Name && info.Config.Name != spansStream.Name && !strings.HasSuffix(info.Config.Name, budgetsBucket.Name) {
			bus.Streams = append(bus.Streams, describeStream(info))
		}
	}
	slices.SortFunc(bus.Streams, func(a, b checkup.Stream) int { return strings.Compare(a.Name, b.Name) })
	return bus, listing.Err()
}

func describeStream(info *jetstream.StreamInfo) checkup.Stream {
	stream := checkup.Stream{
		Name: info.Config.Name, Replicas: info.Config.Replicas,
		InMemory: info.Config.Storage == jetstream.MemoryStorage, Async: info.Config.PersistMode == jetstream.AsyncPersistMode,
	}
	if info.Cluster == nil || info.Cluster.Leader == "" {
		return stream
	}
	stream.Servers = []string{info.Cluster.Leader}
	for _, peer := range info.Cluster.Replicas {
		if peer.Offline || !peer.Current && peer.Active > checkup.ReplicaPatience {
			stream.Behind = append(stream.Behind, peer.Name)
		} else {
			stream.Servers = append(stream.Servers, peer.Name)
		}
	}
	return stream
}

// Connected reports whether the process has a connection to NATS just now.
func (p *Platform) Connected() bool { return p.js.Conn().IsConnected() }
