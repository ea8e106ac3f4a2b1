package executor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/policy"
)

// driftPolicy goes by the record's own labels, which the index may not have yet.
func (r *run) driftPolicy() drift.Policy {
	return r.driftPolicies.For(store.Entry{Summary: store.Summary{Key: r.Record.Key, Labels: r.Record.Object.GetLabels()}})
}

// restrain takes up the policies and the hold as they are now. It costs no read of the store.
func (r *run) restrain() {
	r.decidedAt = r.pass.Now()
	r.restraint = lifecycle.Restraint{Policy: r.driftPolicy(), Hold: r.holds.On(r.Record.Key, r.decidedAt), Bouts: r.State.Bouts}
	if r.hint.repair && r.restraint.Hold == nil {
		r.State.RepairAsked = r.decidedAt
	}
	r.restraint.RepairAsked = r.State.RepairAsked
}

// leftover is a drifted field, and why it is left, if it is.
type leftover struct {
	Field string
	lifecycle.Reprieve
}

// leftovers returns the drift that has yet to be put right, bar the ignored fields.
func (r *run) leftovers() (all []leftover) {
	if restraint := r.restraint; r.vanished() {
		if r.State.Vanished.Restored {
			restraint.Policy.Vanished = drift.Wait
		}
		return []leftover{{drift.Existence, restraint.SparesVanished(r.State.Vanished.At, r.released(r.State.Vanished.Record), r.policies, r.decidedAt)}}
	}
	for _, change := range r.State.Standing {
		if reprieve := r.restraint.Spares(change, r.policies, r.decidedAt); reprieve.Reason != lifecycle.Ignored {
			all = append(all, leftover{change.Field, reprieve})
		}
	}
	return all
}

func isDue(left leftover) bool { return left.Reason == "" }

// driftIsDue reports whether a resource at rest has a change to undo, or a record to close.
func (r *run) driftIsDue() bool {
	left := r.leftovers()
	return slices.ContainsFunc(left, isDue) || len(left) == 0 && r.State.Drift != nil
}

// mayDelete returns a setback while a hold or the brake keeps a deletion from the cloud.
func (r *run) mayDelete(ctx context.Context) error {
	if hold := r.restraint.Hold; hold != nil {
		r.pace = pace{}
		return control.Paused(fmt.Sprintf("a hold %s; the deletion goes ahead when that ends, or after `kedge release %s`", hold, commandArguments(store.Key(hold.Target))))
	}
	// A Usage may have come while the cloud was being read.
	if err := r.awaitUsages(ctx); err != nil {
		r.pace = pace{}
		return err
	}
	if count := r.State.Deletion.Resources; count > 1 {
		return r.passBrake(ctx, &r.State.Deletion, fmt.Sprintf("deletion, which takes %d resources with it", count))
	}
	return r.passBrake(ctx, &r.State.Deletion, "deletion")
}

// commandArguments names an object as kedge's commands take it.
func commandArguments(key store.Key) string {
	arguments := strings.ToLower(key.GroupKind().String()) + " " + key.Name
	if key.Namespace != "" {
		arguments += " -n " + key.Namespace
	}
	return arguments
}

// countRepairs notes the drifted fields that the cloud has just accepted a repair of.
func (r *run) countRepairs(fields []string) {
	var actor string
	if r.State.Drift != nil {
		actor = r.State.Drift.Actor
	}
	now := r.pass.Now()
	fights := len(r.State.Bouts.Fights(now))
	for _, field := range fields {
		r.State.Bouts = r.State.Bouts.Repaired(field, actor, now)
	}
	if len(r.State.Bouts.Fights(now)) > fights {
		r.pass.Log.Warn("something keeps undoing a repair, so repairs are slowed", "object", r.Record.Key.String(), "fields", fields, "actor", actor)
	}
}

// explain says why a drift is left.
func (r *run) explain(reprieve lifecycle.Reprieve) string {
	switch reprieve.Reason {
	case lifecycle.Forbidden:
		return "spec.managementPolicies does not allow a repair"
	case lifecycle.ReportOnly:
		return "a DriftPolicy says only to report it"
	case lifecycle.AwaitingRelease:
		if r.State.Vanished.Restored {
			return "that may have been meant, after the backup that the store was restored from"
		}
		return "a DriftPolicy says to wait"
	case lifecycle.Held:
		return "it is held " + r.restraint.Hold.String()
	case lifecycle.GracePeriod:
		return "its grace period lasts until " + reprieve.Until.UTC().Format(time.RFC3339)
	case lifecycle.Fight:
		return "its repairs are slowed by a fight"
	default:
		return "its repair has yet to succeed"
	}
}

// showRestraint sets the conditions that tell of drift, holds and fights. It returns a setback
// while a fight keeps the resource from being as declared.
func (r *run) showRestraint() (fighting *control.Setback) {
	var reason, held string
	var drifted, contested []string
	left := r.leftovers()
	for _, one := range left {
		if !isDue(one) && !r.deleting {
			reason, drifted = string(one.Reason), append(drifted, one.Field+" is not as declared, and "+r.explain(one.Reprieve))
		}
	}
	if r.restraint.Hold != nil {
		held = r.restraint.Hold.String()
	}
	for _, fight := range r.State.Bouts.Fights(r.decidedAt) {
		actor := fight.Actor
		if actor == "" {
			actor = "someone whom no audit event has named"
		}
		message := fmt.Sprintf("kedge is in a fight over %s with %s, and has slowed its repairs; stop the other side, or list the field under a DriftPolicy's ignoreFields", fight.Field, actor)
		contested = append(contested, message)
		if slices.ContainsFunc(left, func(one leftover) bool { return one.Field == fight.Field && one.Reason == lifecycle.Fight }) {
			fighting = control.Failed("%s", message)
		}
	}
	r.showWhile(object.Drifted, reason, strings.Join(drifted, "; "))
	r.showWhile(object.Held, string(lifecycle.Held), held)
	r.showWhile(object.Contested, string(lifecycle.Fight), strings.Join(contested, "; "))
	return fighting
}

// showWhile sets a condition that is present only while there is something to say.
func (r *run) showWhile(conditionType, reason, message string) {
	if message == "" {
		object.RemoveCondition(r.Record.Object, conditionType)
		return
	}
	condition := object.True(conditionType, reason)
	condition.Message = message
	object.SetConditions(r.Record.Object, r.pass.Now(), condition)
}

// awaitRestraint has the object woken when any of its restraints may end. A resource that is at
// rest and as declared does not watch the policies, so a change of one costs it nothing.
func (r *run) awaitRestraint() {
	wakeAt := func(at time.Time) {
		if !at.IsZero() {
			r.pass.WakeAfter(at.Sub(r.pass.Now()))
		}
	}
	if r.restraint.Hold != nil {
		wakeAt(r.restraint.Hold.Until)
	}
	for _, left := range r.leftovers() {
		wakeAt(left.Until)
	}
	for _, fight := range r.State.Bouts.Fights(r.decidedAt) {
		wakeAt(fight.Ends())
	}
	if len(r.State.Standing) > 0 || r.State.AtRest == "" {
		r.pass.Select(policy.Kind, nil)
		if digest.Of(r.driftPolicy()) != digest.Of(r.restraint.Policy) {
			r.pass.WakeAfter(0)
		}
	}
}
