package platform

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
)

const (
	AuditRetention = 90 * 24 * time.Hour

	auditPrefix                        = "kedge.audit."
	defaultAuditLimit, mostAuditLimits = 100, 10000
)

// Entries are never taken out but by age, so no caller can push another's out with a flood.
var auditStream = jetstream.StreamConfig{Name: "KEDGE_AUDIT", Subjects: []string{auditPrefix + "*"}, MaxAge: AuditRetention}

// auditSubject takes any text, since a refused request can name anything as its namespace.
func auditSubject(namespace string) string { return auditPrefix + digest.Of(namespace)[:16] }

// Audit returns once an entry is on disk. What it records must not go ahead if it fails.
func (p *Platform) Audit(ctx context.Context, entry insight.AuditEntry) error {
	entry.Time, entry.Author, entry.TraceID = p.Now().UTC(), store.Author(ctx), telemetry.TraceID(ctx)
	plain, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	ctx, cancel := store.Bounded(ctx)
	defer cancel()
	subject := auditSubject(entry.Namespace)
	if _, err := p.js.Publish(ctx, subject, p.key.Seal(subject, plain)); err != nil {
		return fmt.Errorf("write to the audit log: %w", err)
	}
	return nil
}

// AuditEntries returns the latest that match, oldest first.
func (p *Platform) AuditEntries(ctx context.Context, query insight.AuditQuery) ([]insight.AuditEntry, error) {
	var from jetstream.ConsumerConfig
	if query.Namespace != "" {
		from.FilterSubject = auditSubject(query.Namespace)
	}
	if !query.Since.IsZero() {
		from.DeliverPolicy, from.OptStartTime = jetstream.DeliverByStartTimePolicy, &query.Since
	}
	entries, limit := []insight.AuditEntry{}, min(cmp.Or(query.Limit, defaultAuditLimit), mostAuditLimits)
	err := store.ReplayPart(ctx, p.audit, from, func(message jetstream.Msg) error {
		var entry insight.AuditEntry
		plain, err := p.key.Open(message.Subject(), message.Data())
		if err == nil {
			err = json.Unmarshal(plain, &entry)
		}
		if err != nil {
			return fmt.Errorf("an entry of the audit log %w", err)
		}
		// A restore writes old entries anew.
		if !entry.Time.Before(query.Since) && cmp.Or(query.Namespace, entry.Namespace) == entry.Namespace && cmp.Or(query.User, entry.User) == entry.User && cmp.Or(query.Name, entry.Object.Name) == entry.Object.Name {
			if entries = append(entries, entry); len(entries) == 2*limit {
				entries = slices.Delete(entries, 0, limit)
			}
		}
		return nil
	})
	return entries[max(len(entries)-limit, 0):], err
}
