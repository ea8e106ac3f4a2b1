// Package platform opens the JetStream streams and buckets that are all the services share.
package platform

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lease"
	"github.com/kedge/kedge/internal/seal"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/metrics"
)

// How long history is kept.
const (
	OutcomeRetention = 7 * 24 * time.Hour
	DriftRetention   = 30 * 24 * time.Hour
)

// Platform is one process's handle on the shared state.
type Platform struct {
	Installation Installation
	Tracer       trace.Tracer
	Meters       *metrics.Meters
	Now          func() time.Time
	// SyncAlways is the NATS server's setting. It is nil unless that is embedded in this process,
	// since NATS tells it only to its system account and its monitoring port.
	SyncAlways *bool
	// NATS is how teams reach the NATS server, and CallerRate how many requests a second each may make.
	NATS       insight.NATSAccess
	CallerRate int

	Objects *store.Objects
	// Owners says which object owns each cloud id.
	Owners *store.Bucket[Owner]
	Drift  *store.Bucket[drift.Record]
	// Ledger holds providers' own state.
	Ledger *store.Ledger
	// Marks says how each scope's sweeps are going, and Evidence how each place's feed is.
	Marks    *store.Bucket[drift.Mark]
	Evidence *store.Bucket[drift.Evidence]
	// Budgets holds the state of each call budget.
	Budgets *store.Bucket[drift.Balance]
	Claims  jetstream.Stream

	js       jetstream.JetStream
	key      *seal.Key
	leases   *store.Bucket[lease.Table]
	outcomes jetstream.Stream
	hints    jetstream.Stream
	audit    jetstream.Stream
	// spans is nil if NATS has no room for it. Spans then reach only the intakes that are running.
	spans jetstream.Stream
}

// Owner is the object that owns a cloud id.
type Owner struct {
	Key store.Key `json:"key"`
	UID types.UID `json:"uid"`
}

var budgetsBucket = store.BucketConfig{Name: "kedge-budgets", Memory: true, MaxAge: time.Hour}

// Open opens the shared state, making whatever does not exist yet. The key and the installation
// id are checked before anything else is touched.
func Open(ctx context.Context, js jetstream.JetStream, key *seal.Key, installationID string, tracer trace.Tracer) (p *Platform, err error) {
	p = &Platform{Tracer: tracer, Meters: metrics.New(), Now: time.Now, js: js, key: key}
	if p.Installation, err = openInstallation(ctx, js, key, installationID, p.Now()); err != nil {
		return nil, err
	}
	if p.Objects, err = store.OpenObjects(ctx, js, key); err != nil {
		return nil, err
	}
	if p.Owners, err = store.OpenBucket[Owner](ctx, js, key, store.BucketConfig{Name: "kedge-owners"}); err != nil {
		return nil, err
	}
	if p.Ledger, err = store.OpenLedger(ctx, js, key, "kedge-ledger"); err != nil {
		return nil, err
	}
	if p.leases, err = store.OpenBucket[lease.Table](ctx, js, key, store.BucketConfig{Name: "kedge-leases"}); err != nil {
		return nil, err
	}
	if p.Drift, err = store.OpenBucket[drift.Record](ctx, js, key, store.BucketConfig{Name: "kedge-drift", MaxAge: DriftRetention}); err != nil {
		return nil, err
	}
	if p.Marks, err = store.OpenBucket[drift.Mark](ctx, js, key, store.BucketConfig{Name: "kedge-marks"}); err != nil {
		return nil, err
	}
	if p.Evidence, err = store.OpenBucket[drift.Evidence](ctx, js, key, store.BucketConfig{Name: "kedge-feed-marks", MaxAge: OutcomeRetention}); err != nil {
		return nil, err
	}
	if p.Budgets, err = store.OpenBucket[drift.Balance](ctx, js, key, budgetsBucket); err != nil {
		return nil, err
	}
	if p.audit, err = store.OpenStream(ctx, js, auditStream); err != nil {
		return nil, err
	}
	if p.hints, err = store.OpenStream(ctx, js, hintsStream); err != nil {
		return nil, err
	}
	if p.spans, err = store.OpenStream(ctx, js, spansStream); store.Unavailable(err) {
		return nil, err
	}
	if p.Claims, err = store.OpenStream(ctx, js, jetstream.StreamConfig{
		Name: events.ClaimsStream, Subjects: []string{events.AllClaims}, Retention: jetstream.WorkQueuePolicy,
	}); err != nil {
		return nil, err
	}
	p.outcomes, err = store.OpenStream(ctx, js, jetstream.StreamConfig{
		Name: events.OutcomesStream, Subjects: []string{events.AllOutcomes}, MaxAge: OutcomeRetention,
	})
	return p, err
}

// RestoreMemoryStreams makes again the streams that a restart of the NATS server loses.
func (p *Platform) RestoreMemoryStreams(ctx context.Context) error {
	if _, err := store.OpenBucket[drift.Balance](ctx, p.js, p.key, budgetsBucket); err != nil {
		return err
	}
	_, err := store.OpenStream(ctx, p.js, hintsStream)
	if err == nil && p.spans != nil {
		_, err = store.OpenStream(ctx, p.js, spansStream)
	}
	return err
}

// Key returns the store's key, for a role's own files.
func (p *Platform) Key() *seal.Key { return p.key }
