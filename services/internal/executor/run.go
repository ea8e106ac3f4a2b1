package executor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/kedge/kedge/executors"
	"github.com/kedge/kedge/internal/digest"
	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/internal/store"
	"github.com/kedge/kedge/schemas"
	"github.com/kedge/kedge/services/internal/admission"
	"github.com/kedge/kedge/services/internal/cloud"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

// recordTimeout is how long the outcome of a call gets to reach the store, even while stopping.
const recordTimeout = 10 * time.Second

type observation = executors.Observation[executors.Fields]

// run is one pass over one managed resource. Its methods return a *control.Setback for what the
// object should show, and any other error for a fault of the store.
type run struct {
	*Service
	managed.Subject
	pass *control.Pass
	hint hint
	pace pace
	// unavailable is why the bridge cannot serve the Kind, which then has no calls.
	unavailable error
	// stored is the state as the store last had it.
	stored json.RawMessage

	policies lifecycle.Policies
	// restraint is as it was at decidedAt. All that follows from it goes by that one time.
	restraint lifecycle.Restraint
	decidedAt time.Time
	deleting  bool
	// observeOnly is by the flag, or since the store is restoring.
	observeOnly, restoring bool
	password               string
	secrets                map[schemas.SecretKeyRef]string
	borrowed               borrowed
	// unswept says that the resource was not at rest before this pass, so sweeps have left it out.
	unswept bool
	// partsNow stands for the objects that declare parts of the resource.
	partsNow string
	// queued says that the pass has ended in a wait for its turn.
	queued bool
	// caveat is shown if nothing worse happens. It does not hold up the work.
	caveat *control.Setback

	// These are set once the pass has reached the cloud account.
	session *cloud.Session
	scope   store.Scope
	client  any
	// alerted says that an audit event has reported someone else's change since our last write.
	alerted bool
	// moved says that a read has found something new, and differences are what the latest one found.
	moved       bool
	differences []drift.Change
	// abandoned are the reverts that the pass has given up on.
	abandoned []drift.Change

	// late and owed are left for followUp.
	late []lateEvent
	owed []drift.Unreported
}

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

// callFailed turns a failed call into what the object shows, and decides when to try again.
func (r *run) callFailed(doing string, err error) error {
	r.pace = r.pace.afterError(r.pass.Now(), doing, r.redacted(err))
	return r.pace.setback
}

// save writes the record if it has changed.
func (r *run) save(ctx context.Context) error {
	if r.Record.Object != nil {
		r.link()
		if err := r.showExternalName(); err != nil {
			return err
		}
	}
	if err := r.Record.SetState(r.State); err != nil {
		return err
	}
	if err := r.pass.Objects.Put(ctx, r.Record); err != nil {
		return err
	}
	r.stored = r.Record.State
	return nil
}

// saveOutcome is save for what a call came to, which must not be lost to a user's edit that was
// made meanwhile. After such an edit it returns store.ErrConflict, so that the pass starts again.
func (r *run) saveOutcome(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()
	conflict := r.save(ctx)
	if !errors.Is(conflict, store.ErrConflict) {
		return conflict
	}
	return cmp.Or(store.Retry(ctx, func() error {
		edited, err := r.pass.Objects.Get(ctx, r.Record.Key)
		if err != nil || admission.TornDown(edited) || edited.Object.GetUID() != r.Record.Object.GetUID() || !bytes.Equal(edited.State, r.stored) {
			return err
		}
		edited.State = r.Record.State
		edited.Uses, edited.Aliases, edited.Mentions, edited.Scope = r.Record.Uses, r.Record.Aliases, r.Record.Mentions, r.Record.Scope
		return r.pass.Objects.Put(ctx, edited)
	}), conflict)
}
