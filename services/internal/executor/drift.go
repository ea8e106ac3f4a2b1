package executor

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/kedge/kedge/events"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/mask"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/platform"
)

// maxEarlierDrifts bounds the state of a resource whose drift is left for good.
const maxEarlierDrifts = 16

// noteDrift records what a read shows that someone else has changed.
func (r *run) noteDrift(ctx context.Context, noticed lifecycle.Noticed) error {
	r.State.Note(noticed)
	r.differences, r.State.Differing = noticed.Differences, changedFields(noticed.Differences)
	r.noteCheck(ctx, noticed.Differences)
	open, audit := r.State.Drift, r.cause()
	toUndo := slices.ContainsFunc(noticed.Changes, func(change drift.Change) bool { return !change.Undeclared || r.stands(change.Field) })
	switch {
	case toUndo && open != nil && open.Status == drift.Open && (audit == nil || open.Actor == "" || open.Actor == audit.Actor):
		open.Add(noticed.Changes)
		r.State.DriftedAt = r.pass.Now()
		r.addEvent(open)
	case toUndo:
		return r.openDrift(ctx, noticed.Changes)
	case len(noticed.Changes) > 0:
		record := r.newDrift(ctx, noticed.Changes)
		record.Status = drift.Recorded
		return r.publishDrift(ctx, *record)
	case open != nil && open.Status == drift.Open && len(drift.Among(noticed.Differences, open.Fields)) > 0:
		r.addEvent(open)
	case open == nil && !r.deleting && len(r.drifted(noticed.Differences)) > 0:
		// These fields were ignored when they moved, and are no longer.
		r.State.Drift = r.blankDrift(ctx)
		r.State.Drift.Add(r.drifted(noticed.Differences))
	}
	return nil
}

func (r *run) stands(field string) bool {
	return slices.ContainsFunc(r.leftovers(), func(left leftover) bool { return left.Field == field })
}

// drifted returns the changes that undo someone else's, rather than carry out an edit.
func (r *run) drifted(changes []drift.Change) []drift.Change {
	open := r.State.Drift
	return slices.DeleteFunc(slices.Clone(changes), func(change drift.Change) bool {
		recorded := open != nil && open.Status == drift.Open && len(drift.Among(open.Fields, []drift.Change{change})) > 0
		return !recorded && !r.stands(change.Field)
	})
}

// addEvent gives the open record the event in hand: as its cause, or as one more of the same.
func (r *run) addEvent(open *drift.Record) {
	switch audit := r.cause(); {
	case audit == nil:
	case open.EventID == "":
		r.cameLate(open.ID, *audit)
	default:
		open.Repeats++
		r.State.Trail.Use(audit.ID, open.ID)
	}
}

// openDrift starts a record. It is published after the repair, which should not wait for two
// synced writes. One that is still open is closed along with it.
func (r *run) openDrift(ctx context.Context, changes []drift.Change) error {
	if earlier := r.State.Drift; earlier != nil {
		if err := r.publishDrift(ctx, *earlier); err != nil {
			return err
		}
		r.State.EarlierDrifts = append(r.State.EarlierDrifts[max(len(r.State.EarlierDrifts)+1-maxEarlierDrifts, 0):], earlier.ID)
	}
	r.State.Drift = r.newDrift(ctx, changes)
	return nil
}

// newDrift returns the record of changes that have just been found.
func (r *run) newDrift(ctx context.Context, changes []drift.Change) *drift.Record {
	record := r.blankDrift(ctx)
	record.Add(changes)
	if audit := r.cause(); audit != nil {
		record.FoundBy = drift.ByEvent
		blame(record, *audit)
		r.State.Trail.Use(audit.ID, record.ID)
	} else {
		r.State.Trail.Await(drift.Unexplained{Record: record.ID, After: r.State.DriftedAt, Found: record.DetectedAt})
	}
	declared := slices.ContainsFunc(changes, func(change drift.Change) bool { return !change.Undeclared })
	if declared && r.pace.swept && r.pace.audit == nil && len(r.hint.audits) == 0 {
		r.owed = append(r.owed, drift.Unreported{Record: record.ID, Object: r.Record.Key.String(), Found: record.DetectedAt})
	}
	r.State.DriftedAt = record.DetectedAt
	return record
}

// blankDrift derives the record's id from the write that it follows, so that a pass which is run
// again makes the same record.
func (r *run) blankDrift(ctx context.Context) *drift.Record {
	o := r.Record.Object
	record := &drift.Record{
		ID: digest.Of(o.GetUID(), r.Record.Revision), Object: platform.RefTo(o), ExternalName: r.State.ExternalName,
		Status: drift.Open, FoundBy: drift.BySweep, DetectedAt: r.pass.Now(), TraceID: telemetry.TraceID(ctx),
	}
	if labels := o.GetLabels(); labels[object.ClaimNameLabel] != "" {
		record.Claim = labels[object.ClaimNamespaceLabel] + "/" + labels[object.ClaimNameLabel]
	}
	return record
}

func (r *run) markRepairSent() {
	if record := r.State.Drift; record != nil && record.RepairSentAt.IsZero() && !r.deleting {
		record.RepairSentAt = r.pass.Now()
	}
}

// publishOpenDrift publishes the open record, with a status that says whether it is being left.
func (r *run) publishOpenDrift(ctx context.Context) error {
	record := r.State.Drift
	if record == nil {
		return nil
	}
	record.Status = drift.Open
	for _, left := range r.leftovers() {
		switch left.Reason {
		case lifecycle.Held:
			record.Status, record.Hold = drift.Held, r.restraint.Hold
		case lifecycle.AwaitingRelease:
			record.Status = drift.Held
		case lifecycle.Forbidden, lifecycle.ReportOnly:
			record.Status = drift.Recorded
		}
	}
	if r.observeOnly {
		record.Status = drift.Recorded
	}
	return r.publishDrift(ctx, *record)
}

// closeDrift ends the open record, since nothing more will be done about it.
func (r *run) closeDrift(ctx context.Context) error {
	if r.State.Drift == nil {
		return nil
	}
	now := r.pass.Now()
	outcome := func(record *drift.Record) {
		switch sent := r.State.Drift.RepairSentAt; {
		case r.deleting || len(drift.Among(slices.Concat(r.differences, r.abandoned), record.Fields)) > 0:
			record.Status = drift.Recorded
		case sent.IsZero():
			record.Status = drift.Resolved
		default:
			record.Status, record.RepairSentAt, record.RepairedAt = drift.Repaired, sent, now
		}
	}
	for _, id := range r.State.EarlierDrifts {
		if err := r.amendDrift(ctx, id, outcome); err != nil {
			return err
		}
	}
	record := *r.State.Drift
	outcome(&record)
	if err := r.publishDrift(ctx, record); err != nil {
		return err
	}
	r.State.Drift, r.State.EarlierDrifts = nil, nil
	return nil
}

// amendDrift changes a stored record, unless it has aged out.
func (r *run) amendDrift(ctx context.Context, id string, change func(*drift.Record)) error {
	stored, err := r.pass.Drift.Get(ctx, id)
	if err != nil || stored.Revision == 0 {
		return err
	}
	change(&stored.Value)
	return r.publishDrift(ctx, stored.Value)
}

// publishDrift announces a record and then stores it, so a stored one needs no more announcing.
func (r *run) publishDrift(ctx context.Context, record drift.Record) error {
	return store.Retry(ctx, func() error {
		stored, err := r.pass.Drift.Get(ctx, record.ID)
		next := record.Over(stored.Value)
		if err != nil || digest.Of(stored.Value) == digest.Of(next) {
			return err
		}
		if stored.Revision == 0 {
			if err := r.announceDrift(ctx, events.DriftDetected, next); err != nil {
				return err
			}
		}
		if next.Status == drift.Repaired && stored.Value.Status != drift.Repaired {
			if err := r.announceDrift(ctx, events.DriftRepaired, next); err != nil {
				return err
			}
		}
		if _, err = r.pass.Drift.Put(ctx, record.ID, next, stored.Revision); err == nil {
			r.pass.Meters.DriftStored(r.provider.Name, stored.Value, next)
		}
		return err
	})
}

func (r *run) announceDrift(ctx context.Context, outcome events.Type, record drift.Record) error {
	// The stream is not encrypted, and has more readers than the store.
	record.Fields = slices.Clone(record.Fields)
	for i, change := range record.Fields {
		record.Fields[i].Declared, record.Fields[i].Actual = mask.Value(change.Field, change.Declared), mask.Value(change.Field, change.Actual)
	}
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	message := strings.Join(changedFields(record.Fields), ", ")
	r.pass.Log.Info(string(outcome), "object", r.Record.Key.String(), "fields", message, "actor", record.Actor, "trace", record.TraceID)
	if record.DataLost {
		message = "deleted from the cloud: " + dataIsGone
	}
	_, err = r.pass.Announce(ctx, events.Outcome{
		ID: digest.Of(record.ID, outcome), Type: outcome, Cause: record.EventID, Object: record.Object,
		Generation: r.Record.Object.GetGeneration(), Message: message, Drift: encoded,
	})
	return err
}
