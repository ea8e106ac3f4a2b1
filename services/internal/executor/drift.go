package executor

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/executors/lifecycle"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/platform"
)

// noteDrift records what a read shows that someone else has changed.
func (r *run) noteDrift(ctx context.Context, facts lifecycle.Facts, step lifecycle.Step) error {
	behind := slices.DeleteFunc(facts.Drift(r.Observed(), step.Changes), func(change drift.Change) bool {
		// A field that has just entered or left the spec may have been read one time and not the other.
		_, wanted := facts.Want[change.TopField()]
		return wanted != slices.Contains(r.State.Wanted, change.TopField())
	})
	if len(behind) == 0 {
		r.attribute(r.State.Drift)
		if onlyEditsLeft := step.Action == lifecycle.Update || step.Action == lifecycle.Stall; onlyEditsLeft &&
			r.State.Drift != nil && !r.State.Fresh && len(drift.Among(step.Changes, r.State.Drift.Fields)) == 0 {
			return r.closeDrift(ctx)
		}
		return nil
	}
	declared := slices.ContainsFunc(behind, func(change drift.Change) bool { return !change.Undeclared })
	return r.recordDrift(ctx, behind, declared && r.policies.Update)
}

// recordDrift adds changes that will be repaired to the open record, and publishes others at once.
func (r *run) recordDrift(ctx context.Context, changes []drift.Change, repairable bool) error {
	record := r.State.Drift
	if record == nil || !repairable {
		record = r.newDrift(ctx)
	}
	record.Add(changes)
	r.attribute(record)
	if repairable && !r.options.ObserveOnly {
		// It is published after the repair, which should not wait for two synced writes.
		r.State.Drift = record
		return nil
	}
	record.Status = drift.Recorded
	return r.publishDrift(ctx, *record)
}

// newDrift derives the record's id from the write that it follows, so that a pass which is run
// again makes the same record.
func (r *run) newDrift(ctx context.Context) *drift.Record {
	o := r.Record.Object
	record := &drift.Record{
		ID: digest.Of(o.GetUID(), r.Record.Revision), Object: platform.RefTo(o), ExternalName: r.State.ExternalName,
		Status: drift.Open, FoundBy: drift.BySweep, DetectedAt: r.pass.Now(), TraceID: telemetry.TraceID(ctx),
	}
	if labels := o.GetLabels(); labels[object.ClaimNameLabel] != "" {
		record.Claim = labels[object.ClaimNamespaceLabel] + "/" + labels[object.ClaimNameLabel]
	}
	if r.pace.audit != nil {
		record.FoundBy = drift.ByEvent
	}
	return record
}

// attribute gives a record that has no actor the one from the audit event in hand.
func (r *run) attribute(record *drift.Record) {
	if audit := r.pace.audit; record != nil && audit != nil && record.EventID == "" {
		record.Actor, record.Operation, record.EventID, record.ChangedAt = audit.Actor, audit.Operation, audit.ID, audit.Time
	}
}

func (r *run) markRepairSent() {
	if record := r.State.Drift; record != nil && record.RepairSentAt.IsZero() && !r.deleting {
		record.RepairSentAt = r.pass.Now()
	}
}

// closeDrift ends the open record, since the resource is at rest or its object is going.
func (r *run) closeDrift(ctx context.Context) error {
	if r.State.Drift == nil {
		return nil
	}
	record := *r.State.Drift
	switch {
	case r.deleting || !r.policies.Update:
		record.Status = drift.Recorded
	case record.RepairSentAt.IsZero():
		record.Status = drift.Resolved
	default:
		record.Status, record.RepairedAt = drift.Repaired, r.pass.Now()
	}
	if err := r.publishDrift(ctx, record); err != nil {
		return err
	}
	r.State.Drift = nil
	return nil
}

// publishDrift announces a record and then stores it, so a stored one needs no more announcing.
func (r *run) publishDrift(ctx context.Context, record drift.Record) error {
	return store.Retry(ctx, func() error {
		stored, err := r.pass.Drift.Get(ctx, record.ID)
		if err != nil || stored.Revision != 0 && (stored.Value.Status != drift.Open || digest.Of(stored.Value) == digest.Of(record)) {
			return err
		}
		if stored.Revision == 0 {
			if err := r.announceDrift(ctx, events.DriftDetected, record); err != nil {
				return err
			}
		}
		if record.Status == drift.Repaired {
			if err := r.announceDrift(ctx, events.DriftRepaired, record); err != nil {
				return err
			}
		}
		_, err = r.pass.Drift.Put(ctx, record.ID, record, stored.Revision)
		return err
	})
}

func (r *run) announceDrift(ctx context.Context, outcome events.Type, record drift.Record) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	fields := strings.Join(changedFields(record.Fields), ", ")
	r.pass.Log.Info(string(outcome), "object", r.Record.Key.String(), "fields", fields, "actor", record.Actor, "trace", record.TraceID)
	_, err = r.pass.Announce(ctx, events.Outcome{
		ID: digest.Of(record.ID, outcome), Type: outcome, Cause: record.EventID, Object: record.Object,
		Generation: r.Record.Object.GetGeneration(), Message: fields, Drift: encoded,
	})
	return err
}
