package executor

import (
	"strings"

	"github.com/kedge/kedge/drift"
	"github.com/kedge/kedge/executors/lifecycle"
	"github.com/kedge/kedge/internal/object"
	"github.com/kedge/kedge/services/internal/control"
)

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
	setback := r.stall(&control.Setback{Reason: object.ReasonPaused, Message: "paused by --observe-only; kedge would " + message, Stalled: true})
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
	if r.options.ObserveOnly && setback != nil && setback.Reason == object.ReasonWaiting {
		switch {
		case r.deleting:
			would = &drift.Write{Action: string(lifecycle.Delete), Behind: setback.Message}
		case !r.State.Bound() && r.policies.Create:
			would = &drift.Write{Action: string(lifecycle.Create), Fields: r.declaredValues(), Behind: setback.Message}
		}
	}
	if delete(object.Map(r.Record.Object, "status"), drift.WouldWriteField); would != nil {
		object.Set(r.Record.Object, object.Encode(*would), "status", drift.WouldWriteField)
	}
}
