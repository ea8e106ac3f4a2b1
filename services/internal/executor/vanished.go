package executor

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/managed"
)

const dataIsGone = "its data is gone, and whatever kedge makes in its place is empty"

// forget lets go of a resource that has vanished. The next pass resolves references afresh, since
// what it lived in may have vanished with it, and then makes it again.
func (r *run) forget(ctx context.Context, step lifecycle.Step) error {
	if r.State.Seen {
		if err := r.recordVanishing(ctx, step); err != nil {
			return err
		}
	}
	if err := r.hideExternalName(); err != nil {
		return err
	}
	r.State.Unbind()
	r.State.Twins = nil
	object.Set(r.Record.Object, map[string]any{}, "status", "atProvider")
	r.pace = pace{due: r.pass.Now()}
	return control.Updating("the resource was deleted from the cloud")
}

func (r *run) recordVanishing(ctx context.Context, step lifecycle.Step) error {
	if err := r.openDrift(ctx, step.Changes); err != nil {
		return err
	}
	restored, err := r.mayPredateRestore(ctx)
	if err != nil {
		return err
	}
	record := r.State.Drift
	r.State.Vanished = managed.Vanishing{Record: record.ID, At: record.DetectedAt, Restored: restored}
	if record.DataLost = r.Kind.HoldsData; record.DataLost {
		r.State.Loss = managed.Loss{Record: record.ID, At: record.DetectedAt, ExternalName: record.ExternalName}
		r.pass.Log.Error("a resource was deleted from the cloud: "+dataIsGone, "object", r.Record.Key.String(), "id", record.ExternalName, "actor", record.Actor)
	}
	return nil
}

func (r *run) vanished() bool { return r.State.Vanished.Happened() && r.State.ID == "" }

// released reports whether a person has answered the disappearance that a record tells of. An
// answer names its record, so it does not cover the next one.
func (r *run) released(record string) bool {
	return object.Annotation(r.Record.Object, object.ReleaseAnnotation) == record
}

// awaitRecreation returns a setback while a vanished resource is to be left so. It is looked for
// now and then, since someone may restore it.
func (r *run) awaitRecreation() error {
	if !r.vanished() {
		return nil
	}
	left := r.leftovers()[0]
	if isDue(left) {
		return nil
	}
	message := "the resource was deleted from the cloud and is not made again, since " + r.explain(left.Reprieve)
	message += "; " + r.howToRestore()
	switch {
	case !left.Until.IsZero():
		message += ", or a new one is made when that ends"
	case left.Reason != lifecycle.Forbidden:
		message += fmt.Sprintf(", or run `kedge release %s --recreate` to have a new one made", commandArguments(r.Record.Key))
	}
	r.pace = r.pace.fail(r.pass.Now(), refusals, 0, message)
	r.pace.setback.Reason = object.ReasonPaused
	return r.pace.setback
}

// howToRestore names the field that gives the resource its name, if the spec has one. Left as it
// is, that would differ from a resource restored under another name, and could not be put right.
func (r *run) howToRestore() string {
	advice := "restore it and name it in the annotation " + object.ExternalNameAnnotation
	if r.Kind.ID == nil {
		return advice
	}
	const other = "another-name"
	for _, field := range r.Kind.Schema.Fields {
		renamed := r.Resource()
		if _, declared := renamed.Want[field.Name].(string); !declared {
			continue
		}
		renamed.Want = maps.Clone(renamed.Want)
		if renamed.Want[field.Name] = other; r.Kind.ID(renamed) == other {
			return advice + " and in spec.forProvider." + field.Name
		}
	}
	return advice
}

// showLoss keeps a loss of data in view until it is acknowledged, and says what a release would answer.
func (r *run) showLoss() {
	var message, awaiting string
	if r.released(r.State.Loss.Record) {
		r.State.Loss = managed.Loss{}
	}
	if loss := r.State.Loss; loss.Record != "" {
		awaiting, message = loss.Record, fmt.Sprintf("%q was found deleted from the cloud at %s: %s", loss.ExternalName, loss.At.UTC().Format(time.RFC3339), dataIsGone)
		if !r.vanished() {
			message += fmt.Sprintf("; acknowledge this with `kedge release %s`", commandArguments(r.Record.Key))
		}
	}
	if r.vanished() && !r.released(r.State.Vanished.Record) {
		awaiting = r.State.Vanished.Record
	}
	r.showWhile(object.DataLost, object.ReasonVanished, message)
	if r.inDoubt() {
		awaiting = r.State.Intent.Token
	}
	if delete(object.Map(r.Record.Object, "status"), object.AwaitingReleaseField); awaiting != "" {
		object.Set(r.Record.Object, awaiting, "status", object.AwaitingReleaseField)
	}
}
