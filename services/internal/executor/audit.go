package executor

import (
	"cmp"
	"context"
	"errors"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/services/internal/platform"
)

// lateEvent is an audit event that came after its drift was recorded.
type lateEvent struct {
	record string
	audit  platform.Audit
}

// sortEvents matches the hint's events to the drifts already recorded, and returns the earliest of
// those that may tell of a new one.
func (r *run) sortEvents() (news *platform.Audit) {
	for _, audit := range r.hint.audits {
		switch record := r.State.Trail.RecordOf(audit.Time); {
		case r.State.Trail.Spent(audit.ID):
		case record != "":
			r.cameLate(record, audit)
		case audit.Time.IsZero() || !drift.Predates(audit.Time, r.State.DriftedAt):
			r.alerted = r.alerted || !drift.Predates(audit.Time, r.State.Write.At)
			if news == nil {
				news = &audit
			}
		}
	}
	return news
}

func (r *run) cameLate(record string, audit platform.Audit) {
	r.State.Trail.Use(audit.ID, record)
	r.late = append(r.late, lateEvent{record, audit})
	if open := r.State.Drift; open != nil && open.ID == record {
		blame(open, audit)
	}
	for i, bout := range r.State.Bouts {
		if bout.Actor == "" && !bout.Last.Before(audit.Time) {
			r.State.Bouts[i].Actor = audit.Actor
		}
	}
}

// cause returns the event in hand, unless a record has accounted for it.
func (r *run) cause() *platform.Audit {
	if audit := r.pace.audit; audit != nil && !r.State.Trail.Spent(audit.ID) {
		return audit
	}
	return nil
}

func blame(record *drift.Record, audit platform.Audit) {
	if record.EventID == "" {
		record.Actor, record.Operation, record.EventID, record.ChangedAt = audit.Actor, audit.Operation, audit.ID, audit.Time
	}
}

// paceAtRest has the resource read again if an event told of a change that no read has shown.
func (r *run) paceAtRest() pace {
	if audit := r.cause(); audit != nil && !r.moved {
		return r.pace.reread(r.pass.Now(), audit.Time.Add(drift.AuditPrecision+lifecycle.Consistency(r.Kind)))
	}
	return pace{}
}

// followUp makes the writes that no repair should wait for. Losing one costs a record its actor,
// or the feed one piece of evidence, so a failure is only logged.
func (r *run) followUp(ctx context.Context, saved bool) {
	if !saved {
		// The pass will be run again, and may give its records other ids.
		r.owed = nil
	}
	if len(r.late)+len(r.owed) == 0 {
		return
	}
	var failure error
	for _, late := range r.late {
		failure = errors.Join(failure, r.amendDrift(ctx, late.record, func(record *drift.Record) { blame(record, late.audit) }))
	}
	if scope := cmp.Or(r.scope, r.Record.Scope); scope.Account != "" {
		failure = errors.Join(failure, r.pass.UpdateEvidence(ctx, platform.PlaceOf(r.provider, scope), func(evidence *drift.Evidence) {
			for _, owed := range r.owed {
				evidence.Owe(owed)
			}
			for _, late := range r.late {
				evidence.Settle(late.record)
			}
		}))
	}
	if failure != nil {
		r.pass.Log.Warn("cannot match audit events to their drift", "object", r.Record.Key.String(), "error", failure)
	}
}
