package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/services/internal/control"
)

func (r *run) create(ctx context.Context) error {
	id := r.Resource().ID
	if id == "" && r.Kind.ID != nil {
		id = r.Kind.ID(r.Resource())
	}
	if r.State.Intent.Token != "" && r.State.Intent.ID != id {
		// The look was for the name of an earlier attempt, which made nothing.
		r.State.Intent = lifecycle.Intent{}
		return errLookAgain
	}
	if r.State.Vanished.Happened() {
		if err := r.passBrake(ctx, &r.State.Vanished.Recreation, "re-creation"); err != nil {
			return err
		}
	}
	if err := r.own(ctx, id); err != nil {
		return err
	}
	if err := r.awaitTurn(); err != nil {
		return err
	}
	if err := r.generatePassword(ctx); err != nil {
		return err
	}
	r.passwordAtCreation()
	r.State.Intend(strings.ToLower(rand.Text()), id)
	r.State.Declaring(r.Kind, r.Enforced())
	r.State.Bridged = r.Kind.Schema.Bridged
	r.markRepairSent()
	if err := r.save(ctx); err != nil {
		return err
	}

	resource := r.Resource()
	resource.ID, resource.Password, resource.Await = id, r.password, r.awaiting(lifecycle.Create)
	created, err := r.Kind.Create(ctx, r.client, resource)
	switch {
	case err == nil:
		if r.vanished() {
			r.countRepairs([]string{drift.Existence})
		}
		r.State.CreateSucceeded(created, r.pass.Now())
	case executors.AsError(err).Class == executors.Unknown:
		r.State.Doubt(r.pass.Now())
	default:
		r.State.CreateRefused()
	}
	r.noteWrite(ctx, lifecycle.Create, nil, err)
	return r.sent(ctx, lifecycle.Create, err)
}

// mutate sends an update or a delete.
func (r *run) mutate(ctx context.Context, step lifecycle.Step, facts lifecycle.Facts) error {
	if err := r.own(ctx, r.State.ID); err != nil {
		return err
	}
	if err := r.mayMutate(ctx, facts.Found); err != nil {
		return err
	}
	if err := r.awaitTurn(); err != nil {
		return err
	}
	r.State.Declaring(r.Kind, r.Enforced())
	r.State.Sending(step)
	repairs := changedFields(r.drifted(step.Changes))
	if len(repairs) > 0 {
		r.markRepairSent()
	}
	if err := r.save(ctx); err != nil {
		return err
	}

	resource := r.Resource()
	resource.Want, resource.Password, resource.Await = facts.Target(step), r.password, r.awaiting(step.Action)
	var err error
	if step.Action == lifecycle.Delete {
		err = r.Kind.Delete(ctx, r.client, resource, facts.Found.State)
	} else {
		err = r.update(ctx, resource, facts.Found.State, step.Changes)
	}
	if r.noteWrite(ctx, step.Action, step.Changes, err); err == nil {
		r.State.Sent(step, r.pass.Now())
		r.countRepairs(repairs)
	} else if class := executors.AsError(err).Class; (class == executors.Refused || class == executors.Invalid) && r.abandonReverts(step) {
		return cmp.Or(r.saveOutcome(ctx), errLookAgain)
	}
	result := r.sent(ctx, step.Action, err)
	if refusal, shown := errors.AsType[*control.Setback](result); shown && step.Message != "" {
		refusal.Message += "; " + step.Message
	}
	return result
}

func (r *run) mayMutate(ctx context.Context, found *observation) error {
	if r.deleting {
		return r.mayDelete(ctx)
	}
	return r.passBrakeWithUpdate(ctx, found)
}

// abandonReverts gives up on a step's undeclared fields, which the cloud will not put back, and
// reports whether it had any. Nobody declared them, so they must not keep the object failing.
func (r *run) abandonReverts(step lifecycle.Step) bool {
	reverts := slices.DeleteFunc(slices.Clone(step.Changes), func(change drift.Change) bool { return !change.Undeclared })
	if len(reverts) == 0 {
		return false
	}
	fields := changedFields(reverts)
	r.State.Standing = slices.DeleteFunc(slices.Clone(r.State.Standing), func(known lifecycle.Standing) bool { return slices.Contains(fields, known.Field) })
	r.abandoned = append(r.abandoned, reverts...)
	r.pass.Log.Warn("the cloud will not revert an undeclared change, so it is left", "object", r.Record.Key.String(), "fields", fields)
	return true
}

// update tries both the tags and the other fields, so that a fault in one does not hold up the other.
func (r *run) update(ctx context.Context, resource executors.Resource[executors.Fields], have executors.Fields, changes []drift.Change) error {
	fields, set := map[string]bool{}, map[string]string{}
	var remove []string
	for _, change := range changes {
		tag, isTag := change.Tag()
		switch value, wanted := change.Declared.(string); {
		case !isTag || r.Kind.Tag == nil:
			fields[change.TopField()] = true
		case wanted:
			set[tag] = value
		default:
			remove = append(remove, tag)
		}
	}
	var updateErr, tagErr error
	if resource.Differing = changedFields(changes); len(fields) > 0 {
		updateErr = r.Kind.Update(ctx, r.client, resource, have, slices.Sorted(maps.Keys(fields)))
	}
	if updateErr == nil && r.Kind.Password != nil && fields[drift.Change{Field: r.Kind.Password.Field}.TopField()] {
		r.passwordInForce()
	}
	// Tags wait their turn behind an operation, and the next read finds them still to do.
	if len(set)+len(remove) > 0 && r.State.Operation.Handle == "" {
		tagErr = r.Kind.Tag(ctx, r.client, resource, have, set, remove)
	}
	return cmp.Or(updateErr, tagErr)
}

// sent records what a mutation came to.
func (r *run) sent(ctx context.Context, action lifecycle.Action, failure error) error {
	r.alerted = false
	if err := r.saveOutcome(ctx); err != nil {
		return err
	}
	if failure != nil {
		return r.callFailed(string(action)+" it", failure)
	}
	r.pace.polls = 0
	r.pass.Log.Info("sent "+string(action), "object", r.Record.Key.String(), "id", r.State.ID, "fields", r.State.Write.Fields)
	return errLookAgain
}
