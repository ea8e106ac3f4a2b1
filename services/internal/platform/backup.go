package platform

import (
	"context"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/store/backup"
	"github.com/kedge/kedge/internal/store/keyring"
)

// backupPlan has the objects first: an owner's entry counts only while an object confirms it, and a
// provider's state may be later than its object but not earlier. The ring is last, so it opens all the
// rest. Leases, marks and sessions are about a running installation. Claims and outcomes are not encrypted.
var backupPlan = backup.Plan{
	Copied:    []string{"KV_kedge-objects", "KV_kedge-owners", "KV_kedge-ledger", "KV_kedge-drift", auditStream.Name, "KV_kedge-installation", keyring.StreamName},
	Continued: []string{events.ClaimsStream, events.OutcomesStream},
}

// Backup writes a copy of the store to a path that holds nothing.
func (p *Platform) Backup(ctx context.Context, release, path string) error {
	claims, err := p.js.Stream(ctx, events.ClaimsStream)
	if err != nil {
		return err
	}
	return backup.Take(ctx, p.js, backupPlan, backup.Summary{Release: release, Taken: p.Now().UTC(), Waiting: claims.CachedInfo().State.Msgs}, path)
}
