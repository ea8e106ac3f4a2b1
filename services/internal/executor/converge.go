package executor

import (
	"cmp"
	"context"
	"time"

	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/platform"
)

// converge gathers the inputs, and goes to the cloud if they or a hint call for it.
func (r *run) converge(ctx context.Context) error {
	earlier := r.pace
	r.pace, r.policies, r.deleting = pace{}, r.Policies(), object.Deleting(r.Record.Object)
	if check := r.State.Check; check.Answered && !r.hint.asked.After(check.Asked) {
		// Hints are replayed after a restart, and a repair must not be asked for twice.
		r.hint.asked, r.hint.repair = time.Time{}, false
	}
	r.noteRestoration()
	r.noteRequests()
	r.restrain()
	r.settleDoubt()
	news := r.sortEvents()
	switch {
	case object.Paused(r.Record.Object):
		return control.Paused("the annotation " + object.PausedAnnotation)
	case r.policies.Paused:
		return control.Paused("an empty spec.managementPolicies")
	case r.deleting && (!r.policies.Delete || !r.State.Bound()):
		if err := r.awaitUsages(ctx); err != nil {
			return err
		}
		return r.release(ctx)
	case r.unavailable != nil:
		return r.awaitProvider()
	}
	if err := r.gather(ctx); err != nil {
		return err
	}
	config := r.configKey()
	inputs := r.inputs(config)
	wasAtRest, revision := r.State.AtRest == inputs, r.Record.Revision
	if wasAtRest && !r.hint.given() && !r.driftIsDue() && !r.renewalIsDue() && !r.partsMoved() {
		if earlier.rereads == 0 {
			return nil
		}
		if r.pass.Now().Before(earlier.due) {
			r.pace = earlier
			return nil
		}
	}
	r.State.AtRest = ""
	if err := r.tryCloud(ctx, config, earlier, news); err != nil {
		return err
	}
	if r.deleting {
		r.pace = pace{}
		return nil
	}
	r.pace, r.State.AtRest = r.paceAtRest(), r.inputs(config)
	if !wasAtRest || r.moved || r.Record.Revision != revision {
		r.State.RestedAt = r.pass.Now()
	}
	return nil
}

// tryCloud drives the resource, unless an earlier attempt with the same inputs still holds it back.
func (r *run) tryCloud(ctx context.Context, config store.Key, earlier pace, news *platform.Audit) error {
	if fence := r.fence(); !fence.Admits(config) && (!r.deleting || config != r.Record.Scope.Config) {
		return fence.Refusal(config)
	}
	session, err := r.sessions.Watch(ctx, r.pass, config)
	if err != nil {
		return err
	}
	r.pace = pace{inputs: r.attempt(config, session), audit: news}
	switch {
	case news != nil:
	case earlier.rereads > 0:
		r.pace.audit, r.pace.rereads = earlier.audit, earlier.rereads
	case earlier.inputs == r.pace.inputs:
		if r.pace = earlier; earlier.holdsBack(r.pass.Now()) && !r.hint.given() {
			return earlier.setback
		}
		r.pace.withheld = nil
	}
	r.pace.swept = r.pace.swept || r.hint.swept
	if err := r.checkFields(); err != nil {
		return err
	}
	if err := r.enter(session, config); err != nil {
		return err
	}
	if err := r.checkFence(ctx); err != nil {
		return err
	}
	if err := r.checkWhole(ctx); err != nil {
		return err
	}
	if err := r.drive(ctx); err != nil {
		if r.pace.rereads = 0; r.pace.setback != nil {
			// What the attempt itself did, such as making up a password, is no reason for another.
			r.pace.inputs = r.attempt(config, session)
		}
		return err
	}
	return nil
}

// inputs stands for all in the store that decides what the cloud should hold.
func (r *run) inputs(config store.Key) string {
	inputs := []any{r.Declared(), r.State.Links, r.policies, r.State.Named, r.password, config, r.deleting}
	// It is left out where there is none, so that digests stored without it still hold.
	if len(r.State.Parted) > 0 {
		inputs = append(inputs, r.State.Parted)
	}
	if r.Kind.Schema.Bridged {
		inputs = append(inputs, r.State.Intent.Token != "", "bridged")
	}
	if len(r.secrets) > 0 {
		inputs = append(inputs, r.secretsDigest())
	}
	return digest.Of(append(inputs, r.borrowed.inOrder...)...)
}

// attempt stands for all that decides how a try at the cloud would go.
func (r *run) attempt(config store.Key, session *cloud.Session) string {
	return digest.Of(r.inputs(config), session.Stamp(), r.restraint.Policy, r.restraint.Hold, r.leftovers(), r.restoring)
}

// gather reads what the resource depends on in the store.
func (r *run) gather(ctx context.Context) error {
	if r.deleting {
		// Whatever is wrong with the spec's references must not keep the resource from going.
		if err := r.awaitUsages(ctx); err != nil {
			return err
		}
		return r.awaitDependents(ctx)
	}
	if named := object.Annotation(r.Record.Object, object.ExternalNameAnnotation); !r.State.Rename(named) {
		return control.Stalled("the annotation %s now says %q, but this object made %q and would leave it behind; undo the edit, or declare a new object",
			object.ExternalNameAnnotation, named, cmp.Or(r.State.ExternalName, r.State.ID, r.State.Intent.ID, "a resource"))
	}
	r.HandOver()
	r.noteParts()
	if err := r.resolveReferences(ctx); err != nil {
		return err
	}
	if err := r.readSecrets(ctx); err != nil {
		return err
	}
	if err := r.readInputs(ctx); err != nil {
		return err
	}
	return r.readPassword(ctx)
}
