package executor

import (
	"context"
	"strings"
	"time"

	"github.com/kedge/kedge/internal/drift"
	"github.com/kedge/kedge/internal/insight"
	"github.com/kedge/kedge/internal/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/control"
	"github.com/kedge/kedge/services/internal/policy"
)

// restoreShadow is how long after a resume a resource that is found missing may still have been
// deleted before it. It is several times the longest wait for a sweep.
const restoreShadow = time.Hour

func (r *run) noteRestoration() {
	r.unswept = r.State.AtRest == ""
	if r.restoring = policy.Restoring(r.pass.Index); r.restoring {
		if r.pass.Watch(policy.RestorationKey); !policy.Restoring(r.pass.Index) {
			r.restoring = false // it was resumed just before it was watched for
		}
	}
	r.observeOnly = r.options.ObserveOnly || r.restoring
}

// mayPredateRestore reports whether a disappearance may be from between a backup and its resumption,
// when the resource could have been deleted on purpose.
func (r *run) mayPredateRestore(ctx context.Context) (bool, error) {
	if !r.pass.Index.Get(policy.RestorationKey).Exists() {
		return false, nil
	}
	latest, err := policy.Restoration(ctx, r.pass.Objects)
	return inShadowOf(latest, r.State.RestedAt, r.unswept, r.pass.Now()), err
}

// inShadowOf has no end for a resource that sweeps have been leaving out, such as one that is paused
// or whose restored credentials no longer work.
func inShadowOf(latest insight.Restoration, restedAt time.Time, unswept bool, now time.Time) bool {
	return latest.Paused() || restedAt.Before(latest.Restored) && (unswept || now.Sub(latest.Resumed) < restoreShadow)
}

// withhold shows a step in place of taking it.
func (r *run) withhold(step lifecycle.Step) error {
	would := &drift.Write{Action: string(step.Action), Fields: step.Changes}
	message := strings.TrimSpace(would.Action + " " + strings.Join(changedFields(step.Changes), ", "))
	switch {
	case step.Action == lifecycle.Create:
		would.Fields = r.declaredValues()
	case r.deleting:
		// An update here lifts a guard, and the delete follows it.
		would.Action = string(lifecycle.Delete)
	}
	why := "paused by --observe-only"
	if r.restoring {
		why = "paused since the restore, until `kedge resume`"
	}
	setback := r.stall(&control.Setback{Reason: object.ReasonPaused, Message: why + "; kedge would " + message, Stalled: true})
	r.pace.withheld = would
	return setback
}

func (r *run) declaredValues() []drift.Change {
	return drift.Diff(r.Kind.Schema.Fields, r.Declared(), nil)
}

// showWithheld also tells of a create or a delete that waits for another object, since that one
// will never come or go while nothing is written.
func (r *run) showWithheld(setback *control.Setback) {
	would := r.pace.withheld
	if r.observeOnly && setback != nil && setback.Reason == object.ReasonWaiting {
		switch {
		case r.deleting:
			would = &drift.Write{Action: string(lifecycle.Delete), Behind: setback.Message}
		case !r.State.Bound() && r.policies.Create && (!r.vanished() || r.driftIsDue()):
			would = &drift.Write{Action: string(lifecycle.Create), Fields: r.declaredValues(), Behind: setback.Message}
		}
	}
	if delete(object.Map(r.Record.Object, "status"), drift.WouldWriteField); would != nil {
		object.Set(r.Record.Object, object.Encode(*would), "status", drift.WouldWriteField)
	}
}
