package cloud

import (
	"context"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/platform"
)

// changed is a provider's Config.Changed.
func (s *Sessions) changed(event executors.AuditEvent) {
	var audit *platform.Audit
	if event.ID != "" {
		audit = &platform.Audit{ID: event.ID, Actor: event.Actor, Operation: event.Operation, Time: event.Time}
	}
	for _, key := range Named(s.role.Index, s.provider.Name, event) {
		// The next sweep makes up for a hint that is lost.
		_ = s.role.SendHint(context.Background(), s.provider.Name, platform.Hint{Key: key, Audit: audit})
	}
}

// Named returns the objects whose resources an event may have changed.
func Named(index *store.Index, cloud string, event executors.AuditEvent) (named []store.Key) {
	seen := map[store.Key]bool{}
	for _, mention := range event.Resources {
		for _, entry := range index.KnownAs(store.Alias(cloud, mention.Resource, mention.Name)) {
			if !seen[entry.Key] && entry.Scope.Near(event.Account, event.Region) {
				named, seen[entry.Key] = append(named, entry.Key), true
			}
		}
	}
	return named
}
