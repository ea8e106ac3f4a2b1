package executor

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/executors/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

const (
	// maxSteps ends a pass that is getting nowhere, such as in a fight with another controller.
	maxSteps = 6
	// auditPrecision is how much earlier than its call an audit event may be dated.
	auditPrecision = time.Second
)

// errLookAgain means that a step has changed something, and the next needs a fresh read.
var errLookAgain = errors.New("look again")

// drive reads and acts until the resource is at rest, is gone, or has to be waited for.
func (r *run) drive(ctx context.Context) error {
	r.alerted = r.hint.audit != nil && r.hint.audit.Time.Add(auditPrecision).After(r.State.Write.At)
	for range maxSteps {
		found, err := r.look(ctx)
		if err != nil {
			return err
		}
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
		Now: r.pass.Now(), Kind: r.Kind, Policies: r.policies, State: r.State.State, Deleting: r.deleting,
		Want: r.Resource().Want, Owner: r.Owner, Found: found, PasswordChanged: r.passwordChanged(), Alerted: r.alerted,
	}
}

// step plans and takes one step.
func (r *run) step(ctx context.Context, found *observation) error {
	facts := r.facts(found)
	step := lifecycle.Plan(facts)
	if found != nil && r.State.ID != "" && !facts.Replaced() {
		if err := r.noteDrift(ctx, facts, step); err != nil {
			return err
		}
		r.observe(found, facts.Want)
		if r.State.Drift != nil {
			step = facts.RepairFirst(step, r.State.Drift.Fields)
		}
	}
	trace.SpanFromContext(ctx).AddEvent("plan", trace.WithAttributes(
		attribute.String("kedge.action", string(step.Action)), attribute.StringSlice("kedge.fields", changedFields(step.Changes))))
	if r.options.ObserveOnly && slices.Contains([]lifecycle.Action{lifecycle.Create, lifecycle.Update, lifecycle.Delete}, step.Action) {
		would := strings.TrimSpace(string(step.Action) + " " + strings.Join(changedFields(step.Changes), ", "))
		return r.stall(&control.Setback{Reason: object.ReasonPaused, Message: "paused by --observe-only; kedge would " + would, Stalled: true})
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
		return r.mutate(ctx, step, found)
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
		r.State.Converged(r.Kind, r.Declared())
	}
	r.State.Fresh = false
	if err := r.settleTwins(ctx); err != nil {
		return err
	}
	return r.closeDrift(ctx)
}

func (r *run) bind(ctx context.Context, found *observation, ours bool) error {
	if err := r.own(ctx, found.ID); err != nil {
		return err
	}
	if r.State.Intent.Token == "" {
		if ours {
			if err := r.recallPassword(ctx); err != nil {
				return err
			}
		}
		r.passwordInForce()
	}
	r.State.Bind(found.ID, ours)
	return r.step(ctx, found)
}

// forget lets go of a resource that has vanished. The next pass resolves references afresh, since
// what it lived in may have vanished with it, and then makes it again.
func (r *run) forget(ctx context.Context, step lifecycle.Step) error {
	if r.State.Seen {
		if err := r.recordDrift(ctx, step.Changes, r.policies.Create); err != nil {
			return err
		}
	}
	if err := r.hideExternalName(); err != nil {
		return err
	}
	if r.State.Seen {
		r.State.Vanished = managed.Vanishing{Record: r.newDrift(ctx).ID, At: r.pass.Now()}
	}
	r.State.Unbind()
	r.State.Twins = nil
	object.Set(r.Record.Object, map[string]any{}, "status", "atProvider")
	r.pace = pace{due: r.pass.Now()}
	return control.Updating("the resource was deleted from the cloud")
}

func (r *run) create(ctx context.Context) error {
	id := r.State.Named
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
	if err := r.generatePassword(ctx); err != nil {
		return err
	}
	r.passwordInForce()
	r.State.Intend(strings.ToLower(rand.Text()), id)
	r.State.Declaring(r.Kind, r.Declared())
	r.markRepairSent()
	if err := r.save(ctx); err != nil {
		return err
	}

	resource := r.Resource()
	resource.ID, resource.Password = id, r.password
	created, err := r.Kind.Create(ctx, r.client, resource)
	switch {
	case err == nil:
		r.State.CreateSucceeded(created, r.pass.Now())
	case executors.AsError(err).Class == executors.Unknown:
		r.State.Doubt(r.pass.Now())
	default:
		r.State.CreateRefused()
	}
	return r.sent(ctx, lifecycle.Create, err)
}

// mutate sends an update or a delete.
func (r *run) mutate(ctx context.Context, step lifecycle.Step, found *observation) error {
	if err := r.own(ctx, r.State.ID); err != nil {
		return err
	}
	if r.deleting {
		if err := r.passBrake(ctx, &r.State.Deletion, "deletion"); err != nil {
			return err
		}
	}
	r.State.Declaring(r.Kind, r.Declared())
	r.State.Sending(step)
	r.markRepairSent()
	if err := r.save(ctx); err != nil {
		return err
	}

	resource := r.Resource()
	resource.Password = r.password
	var err error
	if step.Action == lifecycle.Delete {
		err = r.Kind.Delete(ctx, r.client, resource, found.State)
	} else {
		err = r.update(ctx, resource, found.State, step.Changes)
	}
	if err == nil {
		r.State.Sent(step, r.pass.Now())
	}
	return r.sent(ctx, step.Action, err)
}

// update tries both the tags and the other fields, so that a fault in one does not hold up the other.
func (r *run) update(ctx context.Context, resource executors.Resource[executors.Fields], have executors.Fields, changes []drift.Change) error {
	fields, set := map[string]bool{}, map[string]string{}
	var remove []string
	for _, change := range changes {
		tag, isTag := change.Tag()
		switch value, wanted := change.Declared.(string); {
		case !isTag:
			fields[change.TopField()] = true
		case wanted:
			set[tag] = value
		default:
			remove = append(remove, tag)
		}
	}
	var updateErr, tagErr error
	if len(fields) > 0 {
		updateErr = r.Kind.Update(ctx, r.client, resource, have, slices.Sorted(maps.Keys(fields)))
	}
	if updateErr == nil && r.Kind.Password != nil && fields[r.Kind.Password.Field] {
		r.passwordInForce()
	}
	if len(set)+len(remove) > 0 {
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
