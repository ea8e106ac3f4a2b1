package cloud

import (
	"context"
	"strings"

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

// AnyKindAlias is the term under which an event's Identifiers find a bridged resource.
func AnyKindAlias(cloud, name string) string { return store.Alias(cloud, "", strings.ToLower(name)) }

// Named returns the objects whose resources an event may have changed.
func Named(index *store.Index, cloud string, event executors.AuditEvent) (named []store.Key) {
	var aliases []string
	for _, mention := range event.Resources {
		aliases = append(aliases, store.Alias(cloud, mention.Resource, mention.Name))
	}
	for _, identifier := range event.Identifiers {
		aliases = append(aliases, AnyKindAlias(cloud, identifier))
	}
	seen := map[store.Key]bool{}
	for _, alias := range aliases {
		for _, entry := range index.KnownAs(alias) {
			if !seen[entry.Key] && entry.Scope.Near(event.Account, event.Region) {
				named, seen[entry.Key] = append(named, entry.Key), true
			}
		}
	}
	return named
}
