package platform

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/checkup"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/store"
)

// AllMarks returns every scope's mark, by place and then by kind.
func (p *Platform) AllMarks(ctx context.Context) ([]drift.Mark, error) {
	stored, err := p.Marks.All(ctx)
	marks := []drift.Mark{}
	for _, item := range stored {
		marks = append(marks, item.Value)
	}
	slices.SortFunc(marks, func(a, b drift.Mark) int {
		return cmp.Or(cmp.Compare(a.Scope.String(), b.Scope.String()), cmp.Compare(a.Scope.Kind, b.Scope.Kind),
			cmp.Compare(a.Scope.Config, b.Scope.Config), cmp.Compare(a.Scope.MaxStaleness, b.Scope.MaxStaleness))
	})
	return marks, err
}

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
