package platform

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/store"
)

// Role is what one service works with.
type Role struct {
	*Platform
	// Name is the role's, with its cloud if it has one. Replica is the process's.
	Name, Replica string
	// Index is a read-only view of the store, so the roles of one process can share it.
	Index  *store.Index
	Leases *lease.Holder
	Log    *slog.Logger

	gauges gauges
	// live is the role that a draft was made from.
	live *Role
}

// NewRole returns a role with leases of its own, which the caller runs.
func (p *Platform) NewRole(index *store.Index, name, replica string, log *slog.Logger) *Role {
	log = log.With("role", name)
	return &Role{Platform: p, Name: name, Replica: replica, Index: index, Leases: lease.NewHolder(p.leases, name, replica, log), Log: log}
}

// Draft returns the role on a view of the store that keeps its writes in memory. It has no leases.
func (r *Role) Draft() (*Role, *store.Draft) {
	draft, platform := r.Index.Draft(), *r.Platform
	platform.Objects = draft.Objects
	return &Role{Platform: &platform, Index: draft.Index, Log: r.Log, live: r.Live()}, draft
}

// Live returns the role on the real store.
func (r *Role) Live() *Role { return cmp.Or(r.live, r) }

// Replicas returns the names of the processes that take part in any role's leases.
func (p *Platform) Replicas(ctx context.Context) (names []string, err error) {
	tables, err := p.leases.All(ctx)
	for _, table := range tables {
		names = slices.AppendSeq(names, maps.Keys(table.Value.Beats))
	}
	slices.Sort(names)
	return slices.Compact(names), err
}
