package executor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.opentelemetry.io/otel/attribute"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/telemetry"
	"github.com/kedge/kedge/services/internal/control"
)

// maxSteps ends a pass that is getting nowhere, such as in a fight with another controller.
const maxSteps = 6

// errLookAgain means that a step has changed something, and the next needs a fresh read.
var errLookAgain = errors.New("look again")

// drive reads and acts until the resource is at rest, is gone, or has to be waited for.
func (r *run) drive(ctx context.Context) error {
	for range maxSteps {
		if err := r.awaitOperation(ctx); err != nil {
			return err
		}
		found, err := r.look(ctx)
		if err != nil {
			return err
		}
		if err := r.learnNativeID(ctx, found); err != nil {
			return err
		}
		r.noteDestroyed(found)
		if err := r.step(ctx, found); !errors.Is(err, errLookAgain) {
			return err
		}
	}
	return r.wait("the resource keeps changing")
}

// look returns the object's resource, or the one that a create would collide with.
func (r *run) look(ctx context.Context) (*observation, error) {
	resource := r.Resource()
	if resource.ID == "" && r.Kind.Find != nil {
		return r.lookByOwner(ctx)
	}
	if resource.ID == "" {
		resource.ID = cmp.Or(r.State.Intent.ID, r.Kind.ID(resource))
	}
	found, err := r.Kind.Read(ctx, r.client, resource)
	if err != nil {
		return nil, r.callFailed("read it", err)
	}
	return found, nil
}

func (r *run) facts(found *observation) lifecycle.Facts {
	return lifecycle.Facts{
		Now: r.decidedAt, Kind: r.Kind, Policies: r.policies, Restraint: r.restraint, State: r.State.State, Deleting: r.deleting,
		Want: r.Resource().Want, Owner: r.Owner, Found: found, PasswordChanged: r.passwordChanged(), Alerted: r.alerted,
		Initial: append(r.InitialFields(), r.movedByParts()...), Parted: r.State.Parted,
	}
}

// plan takes in what a look has found, and decides on the next step.
func (r *run) plan(ctx context.Context, found *observation) (lifecycle.Facts, lifecycle.Step, error) {
	// A hold may have come while the cloud was being read.
	r.restrain()
	facts := r.facts(found)
	if found == nil || r.State.ID == "" || facts.Replaced() {
		if found == nil {
			r.noteCheck(ctx, []drift.Change{{Field: drift.Existence, Declared: true, Actual: false}})
		}
		return facts, lifecycle.Plan(facts), nil
	}
	last := r.Observed()
	if r.State.Bridged != r.Kind.Schema.Bridged {
		// The native kind's last read has fewer fields, and the rest have not therefore moved.
		last = found.State
	}
	if err := r.noteDrift(ctx, facts.Notice(last, r.State.Wanted)); err != nil {
		return facts, lifecycle.Step{}, err
	}
	facts.State.Standing = r.State.Standing
	step := lifecycle.Plan(facts)
	name := r.State.ExternalName
	r.observe(found, facts.Want)
	if err := r.followRename(name); err != nil {
		return facts, step, err
	}
	if r.State.Drift == nil || r.State.Fresh || r.deleting || step.Action != lifecycle.Update && step.Action != lifecycle.Stall {
		return facts, step, nil
	}
	repairs := r.drifted(step.Changes)
	switch {
	case len(repairs) == 0 && len(r.leftovers()) == 0:
		// Only edits are left.
		return facts, step, r.closeDrift(ctx)
	case r.observeOnly && step.Action == lifecycle.Update:
		return facts, step, nil
	}
	return facts, facts.RepairFirst(step, repairs), nil
}

// step plans and takes one step.
func (r *run) step(ctx context.Context, found *observation) error {
	_, span := telemetry.Child(ctx, "diff")
	facts, step, err := r.plan(ctx, found)
	span.SetAttributes(attribute.String("kedge.action", string(step.Action)), attribute.StringSlice("kedge.fields", changedFields(step.Changes)))
	if span.End(); err != nil {
		return err
	}
	if step.Action == lifecycle.Create {
		if err := r.awaitRecreation(); err != nil {
			return err
		}
	}
	if r.observeOnly && slices.Contains([]lifecycle.Action{lifecycle.Create, lifecycle.Update, lifecycle.Delete}, step.Action) {
		return r.withhold(step)
	}
	switch step.Action {
	case lifecycle.Rest:
		return r.rest(ctx, step)
	case lifecycle.Wait:
		return r.wait(step.Message)
	case lifecycle.Fail:
		return r.fail(ctx, step, found)
	case lifecycle.Stall:
		return r.stall(control.Stalled("%s", step.Message))
	case lifecycle.Doubt:
		r.State.Doubt(facts.Now)
		return r.step(ctx, found)
	case lifecycle.Recover, lifecycle.Adopt:
		return r.bind(ctx, found, step.Action == lifecycle.Recover)
	case lifecycle.Forget:
		return r.forget(ctx, step)
	case lifecycle.Create:
		return r.create(ctx)
	case lifecycle.Update, lifecycle.Delete:
		return r.mutate(ctx, step, facts)
	case lifecycle.Release:
		return r.release(ctx)
	}
	return fmt.Errorf("the planner asked for an unknown action %q", step.Action)
}

func changedFields(changes []drift.Change) []string {
	fields := make([]string, len(changes))
	for i, change := range changes {
		fields[i] = change.Field
	}
	return fields
}

func (r *run) wait(message string) error {
	if !r.pace.futile {
		r.pace.failures = 0
	}
	now := r.pass.Now()
	r.pace = r.pace.poll(now, 0, message)
	if settled := r.State.Write.At.Add(lifecycle.Consistency(r.Kind)); settled.After(now) && settled.Before(r.pace.due) {
		r.pace.due = settled
	}
	return r.pace.setback
}

func (r *run) stall(setback *control.Setback) error {
	r.pace = r.pace.stall(setback)
	return setback
}

func (r *run) fail(ctx context.Context, step lifecycle.Step, found *observation) error {
	if found != nil && r.State.ID == "" {
		if err := r.checkUnowned(ctx, found.ID); err != nil {
			return err
		}
	}
	if r.inDoubt() {
		step.Message += r.doubtAdvice()
	}
	if r.State.Write.Digest != "" && r.abandonReverts(step) {
		return errLookAgain
	}
	// A write that came to nothing is sent again after the backoff.
	r.pace.futile, r.State.Write.Digest = r.State.Write.Digest != "", ""
	r.pace = r.pace.fail(r.pass.Now(), refusals, 0, step.Message)
	return r.pace.setback
}

func (r *run) rest(ctx context.Context, step lifecycle.Step) error {
	if err := r.own(ctx, r.State.ID); err != nil {
		return err
	}
	if len(step.Changes) == 0 {
		r.State.Converged(r.Kind, r.Enforced())
		// What was wanted only to empty it is no longer, and the next read should find nothing to write.
		r.State.Wanted = slices.Sorted(maps.Keys(r.Resource().Want))
	}
	r.State.Fresh = false
	if err := r.settleTwins(ctx); err != nil || len(r.leftovers()) > 0 {
		return err
	}
	return r.closeDrift(ctx)
}

func (r *run) bind(ctx context.Context, found *observation, ours bool) error {
	if !ours && r.namesAnother(found) {
		return r.stall(control.Stalled("%q already exists, and the annotation %s says %.200q, so it is left alone; remove the annotation and choose another name, or make it %q to adopt it",
			found.ID, object.ExternalNameAnnotation, r.State.Named, found.ExternalName))
	}
	if err := r.own(ctx, found.ID); err != nil {
		return err
	}
	switch {
	case !ours:
		r.passwordAtAdoption()
	case r.State.Intent.Token == "":
		if err := r.recallPassword(ctx); err != nil {
			return err
		}
		r.passwordInForce()
	}
	if r.State.Bind(found.ID, ours); ours && r.password == "" && !r.deleting {
		// A lost password that the spec has kedge generate is replaced now, while an operator is
		// looking, and not by whichever pass comes next.
		if err := r.readPassword(ctx); err != nil {
			return err
		}
	}
	return r.step(ctx, found)
}
